"""The commands that pass results on."""

import secrets
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from cgplab.cli.experiments import Results, Workers
from cgplab.errors import say
from cgplab.quiet import in_an_empty_folder

SOME_RUNS_DIFFER = 1


def merge(
    sources: Annotated[list[Path], Argument(metavar="RESULTS...", help="One experiment's folders, as results/NAME.")],
    out: Annotated[Path, Option(metavar="DIR", help="The workspace, in which the joined folder is DIR/NAME.")],
) -> None:
    """Join an experiment's results from several machines."""
    from cgplab.sharing import merging

    for merged in merging.merge(sources, out):
        repeated = f" {merged.repeated:,} repeated records were left out." if merged.repeated else ""
        print(f"{merged.runs:,} runs are in {merged.path}.{repeated} Next: cgplab report {merged.path}")
        if not merged.config_is_whole:
            say(f"The folders have different settings, and {merged.path / 'experiment.yaml'} names only one folder's.")
        for kept in merged.set_aside:
            say(f"A file that the other folder's has replaced is kept as {kept}.")


def bundle(
    results: Results,
    out: Annotated[Path | None, Option(metavar="FILE", help="The archive to write.  [default: NAME.zip]")] = None,
    whole_tables: Annotated[
        bool, Option("--whole-tables", help="Pack tables as they are, with the columns that no run used.")
    ] = False,
    old_runs: Annotated[bool, Option("--old-runs", help="Also pack the runs and plug-ins of earlier configs.")] = False,
    hosts: Annotated[bool, Option("--hosts", help="Keep the names of the machines that made the runs.")] = False,
) -> None:
    """Write one archive with an experiment's config, plug-ins, data and runs."""
    from cgplab.sharing import bundling

    print(bundling.bundle(results, out, bundling.Additions(whole_tables, old_runs, hosts), tell=print))


def verify(
    path: Annotated[Path, Argument(metavar="BUNDLE", help="A bundle, or a folder of results.")],
    runs: Annotated[int, Option(min=1, metavar="N", help="How many runs to make again.")] = 10,
    seed: Annotated[int | None, Option(min=0, metavar="N", help="Picks the sample.  [default: at random]")] = None,
    run_plugins: Annotated[
        bool, Option("--run-plugins", help="Allow the plug-ins, imports and outside files that the config names.")
    ] = False,
    workers: Workers = None,
) -> None:
    """Make a sample of the stored runs again, and say whether they agree."""
    seed, path = secrets.randbelow(10**6) if seed is None else seed, path.absolute()
    with nullcontext() if run_plugins else in_an_empty_folder():
        from cgplab.sharing import verifying

        result = verifying.verify(path, runs, seed, run_plugins, workers)
    for rerun in result.reruns:
        cause = f": {rerun.cause}" if rerun.cause else ""
        print(f"{rerun.cell.problem}, {rerun.cell.title}, seed {rerun.seed} {rerun.outcome}{cause}")
    outcomes = Counter(rerun.outcome for rerun in result.reruns)
    print(f"{outcomes['agrees']} of {len(result.reruns)} reruns agree, from {result.stored:,} runs with --seed {seed}.")
    if result.ended_by_the_clock:
        print(f"The clock ended {result.ended_by_the_clock:,} of the stored runs, so they cannot be checked.")
    if result.failed:
        print(f"{result.failed:,} more runs are stored as failed.")
    if result.missing:
        print(f"{sum(result.missing.values()):,} runs are missing, so the results are not those of the whole config:")
        for (problem, label), count in result.missing.items():
            print(f"  {count:,} of {problem}, {label}")
    if outcomes["differs"] or outcomes[verifying.UNREPEATABLE] or result.missing:
        raise Exit(SOME_RUNS_DIFFER)
