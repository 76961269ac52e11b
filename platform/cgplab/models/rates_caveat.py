"""What every export of rates says, so that nobody takes them for the states' values."""

from collections.abc import Mapping
from typing import Any

from cgplab.errors import InputError
from cgplab.models.export.names import printable


def rates_caveat(extra: Mapping[str, Any]) -> str | None:
    """None unless the model holds rates. Those that the user wrote are given as written, with their constants."""
    if "rates" not in extra:
        return None
    try:
        outputs, written = extra["outputs"], extra["rates"].get("form")
        text = f"This gives rates of change, {', '.join(outputs)}. Integrate over the time to get the values."
        if written:
            text += f" Fitted as {'; '.join(f'{name} = {rate}' for name, rate in zip(outputs, written, strict=True))}"
            text += "".join(f", {each['name']} = {each['value']:.6g}" for each in extra["constants"]) + "."
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError("the model is damaged: it does not say what its rates are of") from None
    return printable(text)
