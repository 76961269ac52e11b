"""`cgplab tune`: search, write the winners as an ordinary experiment, and run it on seeds that tuning never saw."""

import hashlib
import platform
import time
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from cgplab.errors import InputError
from cgplab.execution.campaign import Campaign, Options, campaign_for
from cgplab.execution.running import make_runs
from cgplab.experiment.document import document_text, read_document
from cgplab.experiment.entry import Entry
from cgplab.experiment.experiment import Config, Experiment, read_experiment
from cgplab.outputs import OutputFile
from cgplab.reporting.families import family_named
from cgplab.store.cell import canonical
from cgplab.tuning.grid import GridStudy
from cgplab.tuning.references import indicator_of, references_for
from cgplab.tuning.scores import objective_of
from cgplab.tuning.storage import Storage
from cgplab.tuning.study import TpeStudy
from cgplab.tuning.suite import Suite, suites_of
from cgplab.tuning.trials import TrialKeeper

_MANIFEST_SECONDS = 5.0


def planned_runs(experiment: Experiment) -> list[tuple[Entry, int]]:
    for entry in experiment.entries:
        minimizes = entry.axes and any(cell.params.get("minimize") for cell in entry.cells(()))
        if minimizes and objective_of(entry, experiment.tuning) != "gates":
            raise InputError(
                f"{entry.label}: with minimize every run spends its whole budget, so tuning cannot tell settings "
                "apart; tune without it, or give tuning the objective `gates`"
            )
        indicator_of(entry)
        family = family_named(entry.problem.task.family)
        bounds = [family.bounds(cell.params) for cell in entry.cells(())]
        if name := next((name for name in ("liberty", "lut") if name in entry.axes), None):
            raise InputError(
                f"{entry.label}: {name} says what a circuit is made of, so tuning cannot compare its values; "
                "give each value an entry of its own, or sweep it with `cgplab run`"
            )
        if len(set(map(canonical, bounds))) > 1:
            name = next(name for name in entry.axes if any(name in each for each in bounds))
            raise InputError(
                f"{entry.label}: {name} says which circuits are good enough, so tuning would only pick the loosest; "
                "give each value an entry of its own, or sweep it with `cgplab run`"
            )
    tuning = experiment.tuning
    by_trials = tuning["trials"] * tuning["seeds_per_trial"]
    plan = [
        (e, by_trials if e.ranges else e.grid_size * tuning["grid_seeds"] if e.axes else 0) for e in experiment.entries
    ]
    experiment.check_run_count(sum(runs + len(experiment.seeds) for _, runs in plan))
    return plan


def _tpe_studies(suites: list[Suite], campaign: Campaign, storage: Storage) -> list[TpeStudy]:
    database, place = storage.open() if suites else None, str(campaign.folder.path.resolve())
    driver = f"{platform.node()}-{hashlib.sha256(place.encode()).hexdigest()[:8]}"
    with storage.needed():
        studies = [TpeStudy(suite, campaign, storage, database, driver) for suite in suites]
        for study in studies:
            study.recall_own_trials()
    return studies


def _search(campaign: Campaign, storage: Storage) -> list[dict[str, Any]]:
    suites = suites_of(campaign.experiment, references_for(campaign))
    sampled = _tpe_studies([suite for suite in suites if suite.has_ranges], campaign, storage)
    studies: list[TpeStudy | GridStudy] = [
        *sampled,
        *(GridStudy(suite, campaign) for suite in suites if not suite.has_ranges),
    ]
    campaign.expected -= sum(len(cell.seeds) for study in sampled for cell in study.cells)

    def write_manifest() -> float:
        cells = [cell for study in studies for cell in study.cells]
        unlisted = sum(study.runs_left for study in sampled)
        campaign.write_manifest(cells, unlisted)
        return time.monotonic()

    keeper, written = TrialKeeper(sampled, campaign, storage), write_manifest()
    try:
        while campaign.outstanding or not keeper.finished:
            keeper.step()
            campaign.step()
            if time.monotonic() - written > _MANIFEST_SECONDS:
                written = write_manifest()
    finally:
        write_manifest()
    return [summary for study in studies for summary in study.summaries()]


def _tuned_document(experiment: Experiment, studies: list[dict[str, Any]]) -> dict[str, Any]:
    winners, algorithms = {(study["problem"], study["label"]): study["best"] for study in studies}, []
    for entry in experiment.entries:
        best = winners.get((entry.problem.name, entry.label), {})
        applied = entry.cell({name: axis.values[0] for name, axis in entry.axes.items()} | best, ()).params
        settings = {name: value for name, value in {**entry.fixed, **best}.items() if name in applied}
        own_budget = {} if entry.budget == experiment.document.get("budget") else {"budget": dict(entry.budget)}
        algorithms.append(
            {"label": entry.label, "kind": entry.kind.name, **settings, **own_budget, "only": [entry.problem.name]}
        )
    kept = {key: value for key, value in experiment.document.items() if key != "tuning"}
    return kept | {"name": f"{experiment.name}-tuned", "algorithms": algorithms}


def _holds_winners(path: Path) -> bool:
    try:
        document = read_document(path)
    except InputError:
        return False
    return isinstance(document, dict) and str(document.get("name")).endswith("-tuned") and "algorithms" in document


def tune_and_confirm(experiment: Experiment, options: Options, storage_url: str | None) -> Path:
    experiment = experiment
    expected, storage = sum(runs for _, runs in planned_runs(experiment)), Storage(Path(options.out), storage_url)
    tuned = OutputFile(options.folder(experiment.name).path / "tuned.yaml", "the winners of tuning", _holds_winners)
    with campaign_for(experiment, options) as campaign:
        campaign.expected = expected
        studies = _search(campaign, storage)
        document = _tuned_document(experiment, studies)
        tuned.write(document_text(document).encode())
        for folder in (campaign.folder, campaign.folder.sibling(document["name"])):
            folder.write_json(
                "tuning.json", {"tuning": experiment.name, "confirmed": document["name"], "studies": studies}
            )
        campaign.pause()
        # Inside the first campaign, so that Ray is not started twice.
        confirmed = make_runs(read_experiment(tuned.path), options)
    return confirmed


def tune(
    config: Config,
    out: str | PathLike[str] = "results",
    *,
    storage: str | None = None,
    address: str | None = None,
    workers: int | None = None,
    mlflow: str | None = None,
    set: Sequence[str] = (),
) -> Path:
    """Find each algorithm's best setting, and measure the winners on seeds that tuning never saw.

    Args:
        config: An experiment file, or a dict of what it would hold, with a grid or a range for some settings.
        out: The workspace. Tuning's runs go to `out/NAME`, and the winners' to `out/NAME-tuned`.
        storage: Optuna's database: `postgresql://…`, `sqlite:///FILE` or a journal file. The default is
            `out/optuna.db`.
        address: A Ray cluster to join, as for `run`.
        workers: The most cores to use.
        mlflow: Where to mirror the runs, as for `run`.
        set: Changes to the config, such as `["tuning.trials=20"]`.

    Returns:
        The folder of the winners' runs, for `load` and `report`.

    Raises:
        InputError: The config or an option cannot be used, or every trial had a failed run.

    Example:
        >>> folder = cgplab.tune("configs/tuning.yaml", set=["tuning.trials=20"])
        >>> cgplab.load(folder).groupby("label").params.first()
    """
    return tune_and_confirm(read_experiment(config, set), Options(out, address, workers, mlflow), storage)
