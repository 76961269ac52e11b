"""`cgplab verify`: make a sample of stored runs again, from their config, and compare."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from cgpcore import __version__
from cgplab.errors import InputError
from cgplab.execution.campaign import Options, campaign_for
from cgplab.experiment.experiment import Experiment
from cgplab.sharing import agreement
from cgplab.sharing.archive import opened
from cgplab.sharing.consent import stored_experiment
from cgplab.sharing.winners import winners_folder
from cgplab.store.cell import Cell
from cgplab.store.folder import Folder
from cgplab.store.runs import read_runs, records_with_ids

UNREPEATABLE = "cannot be repeated"
_FAILED = object()
"""In place of the stop reason of a run that failed."""


@dataclass(frozen=True)
class Rerun:
    cell: Cell
    seed: int
    outcome: str
    """agrees, differs, undecided or `UNREPEATABLE`."""
    cause: str = ""


@dataclass(frozen=True)
class Verification:
    reruns: Sequence[Rerun]
    stored: int
    ended_by_the_clock: int
    """Such runs cannot repeat, and are never sampled."""
    failed: int
    missing: Mapping[tuple[str, str], int]
    """By problem and label, the runs that were asked for and have neither a result nor a failure."""


def sample_of(cell_numbers: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Places in the array, at random, but with no cell a second time until every cell has had a turn."""
    shuffled = np.random.default_rng(seed).permutation(len(cell_numbers))
    by_cell = np.argsort(cell_numbers[shuffled], kind="stable")
    cells = cell_numbers[shuffled][by_cell]
    turns = np.empty(len(cells), dtype=int)
    turns[by_cell] = np.arange(len(cells)) - np.searchsorted(cells, cells)
    return np.sort(shuffled[np.argsort(turns, kind="stable")[:count]])


def _from_config(stored: Cell, seed: int, experiment: Experiment) -> Cell | str:
    """The cell as the config gives it, or why that is not the stored one. The manifest is not taken on trust."""
    for entry in experiment.entries:
        if (entry.problem.name, entry.label) == (stored.problem, stored.label):
            point = {name: stored.params.get(name, axis.values[0]) for name, axis in entry.axes.items()}
            cell = entry.cell(point, (seed,))
            if cell.problem_hash != stored.problem_hash:
                return "the problem's data are not those that the run was made on"
            same_params = all(cell.params.get(name) == value for name, value in stored.params.items())
            same_kind = (cell.kind, cell.family) == (stored.kind, stored.family)
            if cell.run_ids([seed]) != stored.run_ids([seed]) or not (same_params and same_kind):
                return "the config, a plug-in or this version of cgplab no longer gives the run's settings"
            return cell
    return "the config has no such setting"


def _make(experiment: Experiment, cells: Sequence[Cell], options: Options) -> Folder:
    with campaign_for(experiment, options) as campaign:
        for cell in cells:
            campaign.request(cell)
        while campaign.outstanding:
            campaign.step()
    return campaign.folder


def _judge(stored: agreement.Record | None, again: agreement.Record | None, error: str | None) -> tuple[str, str]:
    """A run that failed has no record."""
    if again is None:
        return ("differs", f"the rerun failed: {error}") if stored else ("agrees", "it failed both times")
    if not agreement.is_repeatable(again):
        return "undecided", "this machine ran out of the budget's seconds first"
    if stored is None:
        return "differs", "it is stored as failed, and the rerun has a result"
    if difference := agreement.disagreement(stored, again):
        return "differs", difference
    lacking = agreement.unrecorded(stored, again)
    return "agrees", f"another version made it, and it lacks {', '.join(lacking):.200}" if lacking else ""


def _other_release(run: agreement.Record | None) -> str | None:
    """Its kinds may have had other revisions, and its readers other rules, so that the same config gave other runs."""
    with suppress(TypeError, ValueError, KeyError):
        if run and (release := json.loads(run["versions"])["cgplab"]) != __version__:
            return str(release)
    return None


def _records(folder: Folder, run_ids: Sequence[str]) -> dict[str, agreement.Record]:
    """Of two records with one id the first counts, as it does in the report."""
    return {run["run_id"]: run for run in reversed([*records_with_ids(folder.runs, pa.array(run_ids, pa.string()))])}


def _reruns(
    sampled: Sequence[tuple[Cell, int]], folder: Folder, experiment: Experiment, workers: int | None
) -> Iterator[Rerun]:
    rebuilt = [_from_config(cell, seed, experiment) for cell, seed in sampled]
    run_ids = [cell.run_ids([seed])[0] for cell, seed in sampled]
    with tempfile.TemporaryDirectory(prefix="cgplab-verify-") as scratch:
        cells = [cell for cell in rebuilt if isinstance(cell, Cell)]
        made = _make(experiment, cells, Options(scratch, workers=workers, mlflow="off"))
        stored, again = _records(folder, run_ids), _records(made, run_ids)
        errors = {run_id: failure["error"].strip().splitlines()[-1] for run_id, failure in made.failures().items()}
    for (cell, seed), run_id, cell_or_cause in zip(sampled, run_ids, rebuilt, strict=True):
        if isinstance(cell_or_cause, str) and (release := _other_release(stored.get(run_id))):
            advice = f"cgplab {release!r:.20} made it, and its config now gives another run; use that release"
            yield Rerun(cell, seed, UNREPEATABLE, advice)
        elif isinstance(cell_or_cause, str):
            yield Rerun(cell, seed, "differs", cell_or_cause)
        else:
            yield Rerun(cell, seed, *_judge(stored.get(run_id), again.get(run_id), errors.get(run_id)))


def _asked_for(cells: Sequence[Cell], experiment: Experiment) -> Counter[tuple[str, str]]:
    """The runs of each problem and label. The config counts too, since runs can be struck from the manifest."""
    listed, configured = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for cell in cells:
        listed[cell.problem, cell.label] += len(cell.seeds)
    for entry in experiment.entries:
        if not entry.ranges:
            configured[entry.problem.name, entry.label] = len(entry.cells(())) * len(experiment.seeds)
    return listed | configured


def verify(path: Path, runs: int, seed: int, run_plugins: bool, workers: int | None = None) -> Verification:
    """Rerun `runs` of the runs in a bundle or a folder, which `seed` picks. Nothing at `path` is changed."""
    with opened(path) as folder:
        # The report on a tuned experiment rests on the winners' runs, so those are the ones to check.
        folder = winners_folder(folder) or folder
        cells, experiment = folder.manifest().cells, stored_experiment(folder, has_consent=run_plugins)
        stored = read_runs(folder.runs, ["run_id", "stop_reason"]).to_pydict()
        endings = dict.fromkeys(folder.failures(), _FAILED)
        endings |= dict(zip(reversed(stored["run_id"]), reversed(stored["stop_reason"]), strict=True))
        found, repeatable, failed = Counter[tuple[str, str]](), list[tuple[int, int]](), 0
        for number, cell in enumerate(cells):
            for run_seed, run_id in zip(cell.seeds, cell.run_ids(cell.seeds), strict=True):
                if run_id in endings:
                    found[cell.problem, cell.label] += 1
                    failed += endings[run_id] is _FAILED
                    # A record that blames the clock is not believed if its budget has no seconds.
                    if endings[run_id] != "seconds" or "seconds" not in cell.budget:
                        repeatable.append((number, run_seed))
        missing = _asked_for(cells, experiment) - found
        if not repeatable and not missing:
            raise InputError(f"{path}: has no run that can repeat; a run that the clock ended depends on its machine")
        chosen = [repeatable[i] for i in sample_of(np.array([number for number, _ in repeatable], int), runs, seed)]
        reruns = list(_reruns([(cells[number], run_seed) for number, run_seed in chosen], folder, experiment, workers))
    return Verification(reruns, found.total() - failed, found.total() - len(repeatable), failed, missing)
