"""The `report` section of the experiment file: what the report compares, and what it shows beside our runs."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from cgpcore.runs.settings import is_number, nearest
from cgplab.analysis.indicators import Indicator
from cgplab.errors import InputError
from cgplab.experiment.document import as_list, as_mapping, as_name, as_text, under
from cgplab.experiment.entry import Entry
from cgplab.experiment.outside_results import read_baselines
from cgplab.experiment.published import read_published
from cgplab.experiment.sections import parse_path
from cgplab.reporting.families import MEASURE_NAMES

REPORT_KEYS = ("measure", "better", "control", "split_by", "labels", "reference", "published", "baselines")
_OWN_PROBLEMS = "custom"


def _one_of(given: Any, names: Collection[str], what: str) -> str:
    """The name as it is spelled among `names`, whatever the case of its letters."""
    name = as_text(given)
    if found := [known for known in names if known.casefold() == name.casefold()]:
        return name if name in found else found[0]
    raise InputError(f"{name!r} is no {what}; {nearest(name, names)}")


def _measure(given: Any, entries: Sequence[Entry]) -> str:
    """A user's problem may record a value under any name, which only its runs can confirm."""
    name = as_name(given)
    if name.casefold() not in MEASURE_NAMES and any(
        entry.problem.task.family.startswith(_OWN_PROBLEMS) for entry in entries
    ):
        return name
    return _one_of(name, MEASURE_NAMES, "measure")


def _reference(given: Any, entries: Sequence[Entry]) -> dict[str, Any]:
    """A value for each score. Under a problem's name stand those for it alone."""
    indicators = (Indicator.of(cell.params) for entry in entries for cell in entry.cells(()))
    if not (scores := list(dict.fromkeys(name for each in indicators if each for name in each.names))):
        raise InputError("applies only to algorithms with `objectives` or `descriptors`")
    problems = [entry.problem.name for entry in entries]

    def checked(values: Any, keys: Sequence[str]) -> dict[str, Any]:
        reference = {}
        for key, value in as_mapping(values, keys).items():
            with under(key):
                if not (is_number(value) if key in scores else isinstance(value, dict)):
                    raise InputError(
                        f"expected {'a number' if key in scores else 'a value for each score'}, not {value!r:.60}"
                    )
                reference[key] = float(value) if key in scores else checked(value, scores)
        return reference

    return checked(given, [*scores, *problems])


def _baselines(paths: Sequence[Path], entries: Sequence[Entry]) -> list[dict[str, Any]]:
    problems = list(dict.fromkeys(entry.problem.name for entry in entries))
    taken, baselines = {(entry.problem.name, entry.label) for entry in entries}, []
    for path in paths:
        for baseline in read_baselines(path, problems):
            if (key := (baseline["problem"], baseline["label"])) in taken:
                raise InputError(f"{path}: the label {key[1]!r} is already used on {key[0]}; give it another")
            taken.add(key)
            baselines.append(baseline)
    return baselines


def parse_report(document: dict[str, Any], folder: Path, entries: Sequence[Entry]) -> dict[str, Any]:
    """The section as the manifest keeps it, with its files' contents. Their paths in `document` become absolute."""
    given, report = as_mapping(document.get("report", {}), REPORT_KEYS), dict[str, Any]()
    if "published" in given:
        with under("published"):
            path = parse_path(given["published"], folder)
            report["published"] = read_published(path)
            document["report"] = document["report"] | {"published": str(path)}
    if "baselines" in given:
        with under("baselines"):
            paths = [parse_path(path, folder) for path in as_list(given["baselines"])]
            report["baselines"] = _baselines(paths, entries)
            document["report"] = document["report"] | {"baselines": list(map(str, paths))}
    labels = {entry.label for entry in entries} | {baseline["label"] for baseline in report.get("baselines", ())}
    settings = {setting.name for entry in entries for setting in entry.declared}
    parsers = {
        "measure": lambda value: _measure(value, entries),
        "reference": lambda value: _reference(value, entries),
        "better": lambda value: _one_of(value, ("higher", "lower"), "direction"),
        "control": lambda value: _one_of(value, labels, "label here"),
        "split_by": lambda value: [_one_of(name, settings, "setting here") for name in as_list(value)],
        "labels": lambda value: [_one_of(name, labels, "label here") for name in as_list(value)],
    }
    for key in [key for key in parsers if key in given]:
        with under(key):
            report[key] = parsers[key](given[key])
    if report.get("better") == "higher" and report.get("measure", "loss") in (
        "iterations",
        "evaluations",
        "seconds",
        "loss",
    ):
        with under("better"):
            raise InputError(
                "needs a `measure` that is a score or a value of your own; less is always better of the rest"
            )
    return report
