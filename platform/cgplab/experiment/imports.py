"""The Python modules that a config chooses, apart from its plug-ins."""

from collections.abc import Iterator
from typing import Any


def chosen_modules(value: Any) -> Iterator[str]:
    """Those of its estimators, and of its environments of the form `module:Env-v0`. The config may be unchecked."""
    if isinstance(value, list):
        yield from (module for item in value for module in chosen_modules(item))
    elif isinstance(value, dict):
        if "estimator" in value:
            yield str(value["estimator"]).replace(":", ".").rpartition(".")[0] or str(value["estimator"])
        if ":" in str(value.get("gymnasium")):
            yield str(value["gymnasium"]).partition(":")[0]
        yield from chosen_modules([value.get("problems"), value.get("algorithms")])
