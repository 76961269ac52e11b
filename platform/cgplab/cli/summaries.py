"""What the commands print about an experiment."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cgplab.errors import say
from cgplab.progress import duration
from cgplab.reporting.baselines import NUMERIC_COLUMNS
from cgplab.reporting.groups import SettingGroup, groups_of
from cgplab.reporting.measures import Measure
from cgplab.reporting.results import SettingRuns, read_results
from cgplab.reporting.winners import score_text
from cgplab.store.cell import Cell, shown
from cgplab.store.folder import Folder
from cgplab.store.status import cell_statuses, core_seconds_left

if TYPE_CHECKING:
    from cgplab.experiment.experiment import Experiment

_MOST_LINES = 200
_MOST_ERRORS = 5
_SUMMARISED = ("seed", "solved", *NUMERIC_COLUMNS, "extra")
_SECONDS_OF_A_RUN = Measure("seconds", "seconds", terminal_format=".3f")


def _print_table(head: Sequence[str], rows: Sequence[Sequence[Any]], names: int = 2) -> None:
    """The first columns hold names and go to the left, the others to the right."""
    lines = [
        [f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in [head, *rows[:_MOST_LINES]]
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(f"{cell:{'<' if i < names else '>'}{widths[i]}}" for i, cell in enumerate(line)).rstrip())
    print(f"… and {len(rows) - _MOST_LINES:,} more\n" if len(rows) > _MOST_LINES else "")


def _median(setting: SettingRuns, measure: Measure) -> str:
    """Where unsolved runs reach the middle of the order, an effort's median is known only to exceed what was spent."""
    if not measure.is_in(setting):
        return "-"
    median = measure.median(setting)
    if measure.is_effort and np.isinf(median):
        return f">{np.median(measure.values(setting)):{measure.terminal_format}}"
    return "-" if measure.needs_solution and np.isinf(median) else format(median, measure.terminal_format)


def _failures(errors: Sequence[Mapping[str, Any]]) -> int:
    causes = Counter((e["problem"], e["label"], e["error"].strip().splitlines()[-1]) for e in errors)
    sys.stdout.flush()
    for (problem, label, cause), count in causes.most_common(_MOST_ERRORS):
        say(f"{count:,} of {label}'s runs on {problem} failed: {cause}")
    return len(errors)


def print_failures(path: Path) -> int:
    return _failures([error for status in cell_statuses(Folder(path)) for error in status.errors])


def _rows(group: SettingGroup, measures: Sequence[Measure]) -> Iterator[list[Any]]:
    shared = Counter(group.places.values())
    for setting in group.settings:
        place = group.places.get(setting) if len(group.places) > 1 else None
        yield [
            *(", ".join(filter(None, [group.problem, group.division])), group.title_of(setting)),
            *(len(setting), int(setting.solved.sum()), *(_median(setting, measure) for measure in measures)),
            f"{'=' * (shared[place] > 1)}{place}" if place else "-",
            _median(setting, _SECONDS_OF_A_RUN),
        ]


def _print_groups(groups: Iterable[SettingGroup]) -> None:
    """Problems share a table if the same values describe them. The places are the report's."""
    tables: dict[tuple[Measure, ...], list[list[Any]]] = {}
    for group in groups:
        measures = group.archive_measures or group.family.printed(group.settings)
        if group.measure.name not in (measure.name for measure in [*measures, _SECONDS_OF_A_RUN]):
            measures.append(group.measure)
        tables.setdefault(tuple(measures), []).extend(_rows(group, measures))
    for columns, rows in tables.items():
        headings = [f"median {measure.name.replace('_r2', ' R²')}" for measure in columns]
        _print_table(["problem", "setting", "runs", "solved", *headings, "place", "median seconds"], rows)


def print_results(path: Path) -> int:
    """Returns the number of failed runs."""
    folder = Folder(path)
    cells = folder.manifest().cells
    # Only a run's curve tells when it was solved, if it went on to shrink its circuit.
    curve = ["curve"] if any(cell.params.get("minimize") for cell in cells) else []
    results = read_results(folder, [*_SUMMARISED, *curve])
    settings = results.settings
    _print_groups(groups_of(results))
    print(f"{sum(map(len, settings)):,} runs are in {path}. Next: cgplab report {path}")
    return _failures([failure for setting in settings for failure in setting.failures])


def print_status(path: Path) -> None:
    folder = Folder(path)
    manifest = folder.manifest()
    statuses, counts = cell_statuses(folder, manifest), dict[tuple[str, str], Any]()
    for status in statuses:
        key = status.cell.problem, status.cell.label
        counts[key] = counts.get(key, 0) + np.array([len(status.runs), len(status.errors), status.missing])
    _print_table(
        ["problem", "label", "done", "failed", "missing"], [[*key, *row.tolist()] for key, row in counts.items()]
    )
    done, failed, missing = sum(counts.values(), np.zeros(3, int)).tolist()
    summary = f"{done} done, {failed} failed, {missing} missing."
    if unlisted := manifest.unlisted:
        summary += f" Trials that have not begun need up to {unlisted} more."
    if missing or unlisted:
        cores = max(1, (folder.read_json("driver.json") or {}).get("cores", 1))
        left = core_seconds_left(statuses, unlisted)
        summary += f" Time left on {cores} cores: {duration(left and left / cores)}."
    print(summary + (" Its driver is running." if folder.is_driven() else ""))
    _failures([error for status in statuses for error in status.errors])


def print_plan(cells: Sequence[Cell], folder: Folder) -> None:
    from cgplab.store.ledger import Ledger

    ledger = Ledger(folder, core=None)
    rows: list[list[Any]] = [
        [cell.problem, cell.title, len(cell.seeds), len(ledger.look_up(cell)[0])] for cell in cells
    ]
    _print_table(["problem", "setting", "runs", "to make"], rows)
    print(f"{sum(row[2] for row in rows)} runs, {sum(row[3] for row in rows)} of them to make.")


def print_tuning_plan(experiment: "Experiment") -> None:
    from cgplab.tuning.tuner import planned_runs

    rows = [[e.problem.name, e.label, ", ".join(e.axes) or "-", runs] for e, runs in planned_runs(experiment)]
    _print_table(["problem", "label", "tunes", "runs"], rows, names=3)
    print(f"Each winner is then measured on {len(experiment.seeds)} new seeds.")


def print_winners(path: Path) -> None:
    rows = [
        [
            s["problem"],
            s["label"],
            " ".join(f"{k}={shown(v)}" for k, v in s["best"].items()),
            score_text(s),
        ]
        for s in Folder(path).read_json("tuning.json")["studies"]
    ]
    _print_table(["problem", "label", "best setting", "mean in tuning"], rows, names=3)
