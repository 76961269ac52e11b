"""`cgplab run`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from cgplab.execution.campaign import Options, campaign_for
from cgplab.experiment.experiment import Config, Experiment, read_experiment


def make_runs(experiment: Experiment, options: Options) -> Path:
    cells = experiment.cells()
    with campaign_for(experiment, options) as campaign:
        campaign.write_manifest(cells)
        for cell in cells:
            campaign.request(cell)
        while campaign.outstanding:
            campaign.step()
    return campaign.folder.path


def run(
    config: Config,
    out: str | PathLike[str] = "results",
    *,
    address: str | None = None,
    workers: int | None = None,
    mlflow: str | None = None,
    set: Sequence[str] = (),
) -> Path:
    """Make the experiment's runs that are not stored yet.

    Args:
        config: An experiment file, or a dict of what it would hold.
        out: The workspace. The runs go to `out/NAME`, where NAME is the experiment's name.
        address: A Ray cluster to join, as `HOST:PORT` or `auto`. Without one, the runs are made here.
        workers: The most cores to use. The default is all of them.
        mlflow: A server or a database in which to mirror the runs, or `off`. The default is `out/mlflow.db`.
        set: Changes to the config, such as `["seeds=5", "budget.seconds=2"]`.

    Returns:
        The experiment's folder, for `load` and `report`. A run that fails raises nothing, and is listed in the
        folder's `failures.json`.

    Raises:
        InputError: The config or an option cannot be used.

    Example:
        >>> config = {"seeds": 10, "budget": {"iterations": 10_000}, "problems": ["parity3"]}
        >>> folder = cgplab.run(config | {"algorithms": [{"kind": "es"}]})
    """
    return make_runs(read_experiment(config, set), Options(out, address, workers, mlflow))
