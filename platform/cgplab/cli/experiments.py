"""The commands that work on experiments."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from cgplab.errors import say, without_password
from cgplab.execution.pool import start_worker_early

SOME_RUNS_FAILED = 1

ConfigFile = Annotated[Path, Argument(metavar="CONFIG", help="The experiment file.")]
Results = Annotated[Path, Argument(metavar="RESULTS", help="The experiment's folder, results/NAME.")]
Out = Annotated[Path, Option(metavar="DIR", help="The workspace.")]
Address = Annotated[str | None, Option(metavar="HOST:PORT", help="A Ray cluster to join, or auto. Also RAY_ADDRESS.")]
Workers = Annotated[int | None, Option(metavar="N", help="The most cores to use.  [default: all]")]
Overrides = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="As in budget.seconds=5 or algorithms.LABEL.nodes=200.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Check the file and count the runs; make and write nothing.")]
Mlflow = Annotated[
    str | None,
    Option(metavar="URI", help="Where to mirror runs, or off. Also MLFLOW_TRACKING_URI.  [default: DIR/mlflow.db]"),
]
Storage = Annotated[
    str | None,
    Option(
        metavar="URL",
        help="postgresql://…, sqlite:///FILE or a journal file. Also CGPLAB_STORAGE.  [default: DIR/optuna.db]",
    ),
]


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("Interrupted. Finished runs are stored; the same command goes on from here.")
        raise


def init() -> None:
    """Write the bundled experiment files to configs/."""
    from cgplab.experiment.bundled import write_bundled

    for path, written in write_bundled(Path("configs")):
        print(f"{'wrote' if written else 'kept '} {path}")
    print("Next: cgplab run configs/quickstart.yaml")


def run(
    config: ConfigFile,
    out: Out = Path("results"),
    address: Address = None,
    workers: Workers = None,
    overrides: Overrides = None,
    dry_run: DryRun = False,
    mlflow: Mlflow = None,
) -> None:
    """Make the experiment's runs that are not stored yet."""
    start_worker_early(unless=dry_run or bool(address))
    from cgplab.cli import summaries
    from cgplab.execution.campaign import Options
    from cgplab.execution.running import make_runs
    from cgplab.experiment.experiment import read_experiment

    experiment, options = read_experiment(config, overrides or ()), Options(out, address, workers, mlflow)
    if dry_run:
        summaries.print_plan(experiment.cells(), options.folder(experiment.name))
        return
    with _resumable():
        folder = make_runs(experiment, options)
    if summaries.print_results(folder):
        raise Exit(SOME_RUNS_FAILED)


def tune(
    config: ConfigFile,
    out: Out = Path("results"),
    storage: Storage = None,
    address: Address = None,
    workers: Workers = None,
    overrides: Overrides = None,
    dry_run: DryRun = False,
    mlflow: Mlflow = None,
) -> None:
    """Find each algorithm's best setting, and measure it on new seeds."""
    start_worker_early(unless=dry_run or bool(address))
    from cgplab.cli import summaries
    from cgplab.execution.campaign import Options
    from cgplab.experiment.experiment import read_experiment
    from cgplab.tuning.tuner import tune_and_confirm

    experiment, options = read_experiment(config, overrides or ()), Options(out, address, workers, mlflow)
    if dry_run:
        summaries.print_tuning_plan(experiment)
        return
    with _resumable():
        confirmed = tune_and_confirm(experiment, options, storage)
    summaries.print_winners(confirmed)
    if summaries.print_failures(options.folder(experiment.name).path) + summaries.print_results(confirmed):
        raise Exit(SOME_RUNS_FAILED)


def status(results: Results) -> None:
    """Count done, failed and missing runs, and estimate the time left."""
    from cgplab.cli import summaries

    summaries.print_status(results)


def report(
    results: Results,
    engine: Annotated[
        str, Option(metavar="NAME", help="What fits the Bayesian models: builtin or cmpbayes.")
    ] = "builtin",
) -> None:
    """Write tables, statistics and figures to RESULTS/report/."""
    from cgplab.reporting.pool import DrawingPool, dedicate_process

    # The pool comes first, so that its child loads the libraries while this process does.
    with DrawingPool() as pool:
        dedicate_process()
        from cgplab.reporting.page import write_report

        print(write_report(results, engine, pool))


def ui(
    out: Out = Path("results"),
    storage: Storage = None,
    mlflow: Mlflow = None,
    port: Annotated[int, Option(min=1, max=65535, help="MLflow's port; if it is taken, a free one is used.")] = 5000,
    optuna_port: Annotated[int, Option(min=1, max=65535, help="The dashboard's port, likewise.")] = 8080,
) -> None:
    """Serve the MLflow UI and the Optuna dashboard on this machine only."""
    from cgplab.ui import serve

    serve(out, mlflow, storage, port, optuna_port)


def sync(results: Results, mlflow: Mlflow = None) -> None:
    """Bring MLflow level with Parquet."""
    from cgplab.store import mirror
    from cgplab.store.folder import Folder

    print(without_password(f"MLflow at {mirror.sync(Folder(results), mlflow)} has every run of {results}."))
