"""What a report is made from: an experiment's settings, each with its stored runs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from cgplab.analysis.indicators import Indicator, given_reference
from cgplab.errors import InputError, reading
from cgplab.reporting.baselines import baseline_cell, baseline_failures, baseline_runs
from cgplab.store.cell import Cell
from cgplab.store.folder import Folder, Manifest
from cgplab.store.loading import runs_of
from cgplab.store.schema import SCHEMA

_UNUSED = {"problem", "label", "problem_hash", "kind", "params", "budget", "genome", "format_version"}
_REPORTED = tuple(name for name in SCHEMA.names if name not in _UNUSED)


@dataclass(frozen=True, eq=False)
class SettingRuns:
    """The finished runs of one setting on one problem."""

    cell: Cell
    runs: pa.Table
    failures: Sequence[Mapping[str, Any]] = ()
    indicator: Indicator | None = None
    """What measures its fronts or grids, with the reference that it shares with its rivals."""

    def __len__(self) -> int:
        return int(self.runs.num_rows)

    def __getitem__(self, name: str) -> np.ndarray:
        """A column, or else a number in `extra`, as floats with NaN where a run has none."""
        if name in self._filled_columns:
            return np.array(self.runs[name].to_numpy(), dtype=float)
        if name in self._measured:
            return np.array(self._measured[name], dtype=float)
        values = (extra.get(name) for extra in self.extras)
        return np.array([value if isinstance(value, int | float) else np.nan for value in values], dtype=float)

    @cached_property
    def _filled_columns(self) -> set[str]:
        return {name for name in self.runs.column_names if self.runs[name].null_count < len(self)}

    @cached_property
    def points(self) -> list[np.ndarray]:
        """Each run's front or grid, as its indicator reads it."""
        return [self.indicator.points(extra.get("front", ())) for extra in self.extras] if self.indicator else []

    @cached_property
    def _measured(self) -> dict[str, list[float]]:
        if not (self.indicator and self.points):
            return {}
        coverage = (
            {"coverage": [len(each) / self.indicator.cells for each in self.points]} if self.indicator.grid else {}
        )
        return {self.indicator.name: list(map(self.indicator.value, self.points)), **coverage}

    def has(self, name: str) -> bool:
        return name in self._filled_columns or name in self._measured or name in self.recorded

    @cached_property
    def recorded(self) -> list[str]:
        """The names of the numbers in `extra`."""
        names = (name for extra in self.extras for name, value in extra.items() if isinstance(value, int | float))
        return list(dict.fromkeys(names))

    def effort(self, unit: str) -> np.ndarray:
        """The iterations, evaluations or seconds of each run, without those that it spent on shrinking a solution."""
        spent = self[unit]
        for row in np.flatnonzero(self["iterations_to_solve"] >= 0):
            if unit == "iterations":
                spent[row] = self.extras[row]["iterations_to_solve"]
            elif "curve" in self._filled_columns:
                curve = self.runs["curve"][row].as_py() or ()
                spent[row] = next((point[unit] for point in curve if point["loss"] == 0), spent[row])
        return spent

    @cached_property
    def extras(self) -> list[dict[str, Any]]:
        try:
            return [dict(json.loads(extra or "{}")) for extra in self.runs["extra"].to_pylist()]
        except (ValueError, TypeError):
            raise InputError(f"a run of {self.cell.title} on {self.cell.problem} has a damaged `extra`") from None

    @cached_property
    def seeds(self) -> np.ndarray:
        return np.asarray(self.runs["seed"].to_numpy())

    @cached_property
    def solved(self) -> np.ndarray:
        return np.asarray(self["solved"] == 1)

    @property
    def gave_up(self) -> bool:
        """Whether a run converged without a solution, so that no budget would have brought one."""
        return "converged" in self.runs["stop_reason"].filter(~self.solved).to_pylist()

    @property
    def genome_size(self) -> int | None:
        params = self.cell.params
        if "nodes" in params:
            return int(params["nodes"])
        if "rows" in params and "columns" in params:
            return int(params["rows"] * params["columns"])
        return int(2 ** (params["height"] + 1) - 1) if "height" in params else None


@dataclass(frozen=True)
class Results:
    name: str
    options: Mapping[str, Any]
    """The experiment's `report` section."""
    settings: Sequence[SettingRuns]
    studies: Sequence[Mapping[str, Any]]
    """How tuning chose the settings, if it did."""
    config: str
    unlisted: int = 0
    """As in the manifest."""
    baselines: Sequence[SettingRuns] = ()
    """The results from outside that `report.baselines` names."""

    def study_of(self, cell: Cell) -> Mapping[str, Any]:
        """The study that chose the cell's settings; empty if none did, as after an edit of tuned.yaml."""
        for study in self.studies:
            named = (study["problem"], study["label"]) == (cell.problem, cell.label)
            if named and all(cell.params.get(name) == value for name, value in study["best"].items()):
                return study
        return {}


def _config(folder: Folder) -> str:
    with reading(folder.config):
        return folder.config.read_text(encoding="utf-8") if folder.config.is_file() else ""


def _read_settings(folder: Folder, cells: Sequence[Cell], columns: Sequence[str]) -> list[SettingRuns]:
    if not cells:
        return []
    runs = runs_of(folder, cells, columns)
    starts = np.searchsorted(runs["cell"].to_numpy(), np.arange(len(cells) + 1))
    failures, settings = folder.failures(), []
    for cell, start, stop in zip(cells, starts, starts[1:], strict=False):
        own = runs[start:stop].take(np.arange(stop - start))  # A mere slice would be pickled with all the runs.
        absent = cell.run_ids(sorted(set(cell.seeds) - set(own["seed"].to_pylist())))
        settings.append(
            SettingRuns(
                cell, own, [failures[run_id] for run_id in absent if run_id in failures], Indicator.of(cell.params)
            )
        )
    return settings


def _with_references(
    settings: Sequence[SettingRuns], options: Mapping[str, Any], studies: Sequence[Mapping[str, Any]]
) -> list[SettingRuns]:
    """One for each problem and indicator: the config's, else the one that tuning used, else one beyond all runs."""
    seen: dict[tuple[str, Indicator], list[np.ndarray]] = {}
    for each in settings:
        if each.indicator:
            seen.setdefault((each.cell.problem, each.indicator), []).extend(each.points)
    placed = {}
    for (problem, indicator), points in seen.items():
        tuned = (
            each["reference"]
            for each in studies
            if (each["problem"], each.get("subject")) == (problem, indicator.subject)
        )
        placed[problem, indicator] = indicator.placed(points, next(tuned, {}) | given_reference(options, problem))
    return [
        replace(each, indicator=placed[each.cell.problem, each.indicator]) if each.indicator else each
        for each in settings
    ]


def _baselines(options: Mapping[str, Any], settings: Sequence[SettingRuns]) -> Iterator[SettingRuns]:
    for baseline in options.get("baselines") or ():
        if ours := [setting for setting in settings if setting.cell.problem == baseline["problem"]]:
            runs = baseline_runs(baseline, ours[0].runs.schema, [name for each in ours for name in each.recorded])
            failures = baseline_failures(baseline)
            yield SettingRuns(baseline_cell(baseline, ours[0].cell), runs[: 0 if failures else len(runs)], failures)


def read_results(folder: Folder, columns: Sequence[str] = _REPORTED) -> Results:
    """After tuning, the runs are those that confirm the winners, whichever of the two folders is given."""
    tuning, source = folder.read_json("tuning.json"), folder
    if tuning is None or (folder.read_json("manifest.json") or {}).get("name") == tuning["confirmed"]:
        manifest = folder.manifest()
    else:
        source = folder.sibling(tuning["confirmed"])
        manifest = source.manifest() if source.read_json("manifest.json") else Manifest(tuning["confirmed"], [], {})
    studies = tuning["studies"] if tuning else []
    settings = _with_references(_read_settings(source, manifest.cells, columns), manifest.report, studies)
    baselines = list(_baselines(manifest.report, settings))
    return Results(manifest.name, manifest.report, settings, studies, _config(folder), manifest.unlisted, baselines)
