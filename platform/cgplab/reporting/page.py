"""`cgplab report`: from an experiment's stored runs to index.html and the files beside it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from cgplab.analysis.engines import engine_named
from cgplab.reporting.comparison import Comparison, compare
from cgplab.reporting.figures import posteriors, progress, solutions, sweeps
from cgplab.reporting.figures.canvas import Plot, styled
from cgplab.reporting.notation import counted
from cgplab.reporting.output import Output, Picture
from cgplab.reporting.provenance import caveats, provenance
from cgplab.reporting.results import read_results
from cgplab.reporting.summary import summary_of
from cgplab.reporting.tables.beside import published_table, tuning_table
from cgplab.reporting.tables.checks import check_tables
from cgplab.reporting.tables.papers import paper_tables
from cgplab.reporting.verdict import verdict_on
from cgplab.store.folder import Folder

_Drawer = Callable[[Comparison], Iterator[Plot]]

_FIGURES: Sequence[_Drawer] = (
    posteriors.intervals,
    progress.solved_against_effort,
    progress.convergence,
    progress.active_nodes,
    sweeps.sweeps,
    solutions.front,
    solutions.solution,
)
_CHECKS: Sequence[_Drawer] = (posteriors.traces, posteriors.predictive_check)


def _galleries(
    output: Output, comparisons: Sequence[Comparison], drawers: Sequence[_Drawer]
) -> list[tuple[str, list[Picture]]]:
    return [
        (each.title, output.add_plots(each.title, chain.from_iterable(draw(each) for draw in drawers)))
        for each in comparisons
    ]


def report(path: str | PathLike[str], engine: str = "builtin") -> Path:
    """Write the report on the experiment in `results/NAME` to its folder `report`, and return the path of index.html.

    `engine` fits the Bayesian models: "builtin", or "cmpbayes" if that library is installed.
    """
    folder, fitter = Folder(path), engine_named(engine)
    results = read_results(folder)
    comparisons = compare(results, fitter)
    tables = [*paper_tables(comparisons), published_table(results, comparisons), tuning_table(results)]
    tables, checks = list(filter(len, tables)), list(filter(len, check_tables(comparisons)))
    output = Output()
    output.add_text("summary.csv", summary_of(results, comparisons))
    output.add_tables(tables + checks)
    with styled():
        figures, check_figures = (_galleries(output, comparisons, drawers) for drawers in (_FIGURES, _CHECKS))
        trials = [
            each for study in results.studies for each in output.add_plots(study["problem"], sweeps.trials(study))
        ]
    templates = Environment(loader=PackageLoader("cgplab.reporting"), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("index.html").render(
        results=results,
        size=f"{counted(sum(map(len, results.settings)), 'run')} on "
        + counted(len({each.problem for each in comparisons}), "problem"),
        caveats=list(caveats(results)),
        verdicts=[verdict_on(each) for each in comparisons],
        tables=tables,
        figures=figures,
        trials=trials,
        checks=checks,
        check_figures=check_figures,
        provenance=provenance(results) | {"Statistics engine": fitter.name},
    )
    output.add_text("index.html", page)
    output.write(folder.path / "report")
    return folder.path / "report" / "index.html"
