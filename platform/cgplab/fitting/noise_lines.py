"""What `fit` says of the noise and the evidence, from `extra["uncertainty"]`."""

from collections.abc import Iterator, Mapping
from typing import Any

from cgpcore.tasks.dataset import Dataset
from cgplab.models.export.names import printable
from cgplab.reporting.notation import counted

_OUTLIERS_LISTED = 20


def _size(stored: Mapping[str, Any], task: Dataset) -> str:
    if stored["scatter"] is None:
        return "unknown, since no rows are to spare"
    if stored["relative"]:
        return f"relative, with a standard deviation of {100 * stored['scatter']:.3g}% of the value"
    if task.weights is None:
        return f"constant, with a standard deviation of {stored['scatter']:.3g}"
    return f"as weighted, with a typical standard deviation of {stored['scatter']:.3g}"


def _sentences(stored: Mapping[str, Any], task: Dataset) -> Iterator[str]:
    if outliers := stored["outliers"]:
        listed = ", ".join(map(str, outliers[:_OUTLIERS_LISTED])) + ", …" * (len(outliers) > _OUTLIERS_LISTED)
        yield f"The fit passes over {counted(len(outliers), 'outlier')} ({task.row_word} {listed})."
    if chi := stored.get("chi_squared"):
        value, degrees = chi["value"], chi["degrees_of_freedom"]
        if value is not None and degrees > 0:
            yield f"χ² is {value:.4g} on {counted(degrees, 'degree')} of freedom, or {value / degrees:.3g} for each."
        yield (
            "The scatter exceeds the stated sigmas, so the errors follow the scatter."
            if chi["scaled"]
            else "The errors follow the stated sigmas."
        )
    cause = {"replicates": "replicates", "serial": "neighbouring rows"}.get(stored["dependence"])
    if cause:
        worth = counted(max(1, round(stored["evidence"])), "independent point")
        yield f"The residuals of {cause} are correlated ({stored['correlation']:.2f}), so the rows count as {worth}."


def noise_lines(extra: Mapping[str, Any], task: Dataset) -> list[str]:
    lines = []
    for name, stored in zip(task.targets or [task.target], extra.get("uncertainty", []), strict=False):
        subject = f"Noise of {printable(name)}" if task.targets else "Noise"
        lines.append(f"{subject}: {_size(stored, task)}" + ", and outliers" * bool(stored["outliers"]))
        lines += [f"  {sentence}" for sentence in _sentences(stored, task)]
    return lines
