"""`cgplab report`: from an experiment's stored runs to index.html and the files beside it."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from cgplab.analysis.engines import Engine, engine_named
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.figures import archives, overall, posteriors, progress, solutions, sweeps
from cgplab.reporting.findings import findings_of
from cgplab.reporting.notation import counted
from cgplab.reporting.notebook import ReportPath
from cgplab.reporting.output import Output, Picture, ReportFolder
from cgplab.reporting.pool import DrawingPool, Job
from cgplab.reporting.provenance import caveats, provenance, unmet_requests
from cgplab.reporting.results import Results, read_results
from cgplab.reporting.summary import summary_of
from cgplab.reporting.tables.beside import published_table, tuning_table
from cgplab.reporting.tables.checks import check_tables, doubts_of
from cgplab.reporting.tables.differences import differences_table
from cgplab.reporting.tables.effects import effect_tables
from cgplab.reporting.tables.main import main_tables
from cgplab.reporting.tables.overall import overall_tables
from cgplab.reporting.tables.table import ReportTable
from cgplab.reporting.verdict import verdict_across, verdict_on
from cgplab.sharing.archive import opened

_FIGURES = (
    posteriors.intervals,
    archives.attainment_surfaces,
    archives.archive_maps,
    archives.measures_over_the_run,
    progress.solved_against_effort,
    progress.convergence,
    progress.histories,
    progress.active_nodes,
    sweeps.sweeps,
    solutions.front,
    solutions.solutions,
)
_SUITE_FIGURES = (overall.critical_difference, overall.runtime_distribution)
_CHECKS = (posteriors.traces, posteriors.predictive_check)


def _galleries(output: Output, subjects: Sequence[tuple[str, list[Job]]]) -> list[tuple[str, list[Picture]]]:
    return [
        (title, output.add_plots(title, (plot for job in jobs for plot in job.plots or ()))) for title, jobs in subjects
    ]


def _tables(results: Results, comparisons: Sequence[Comparison]) -> Iterator[ReportTable]:
    yield from main_tables(comparisons)
    yield from (published_table(results, comparisons), tuning_table(results))
    yield from effect_tables(comparisons)
    yield differences_table(comparisons)


def _output_for(results: Results, fitter: Engine, pool: DrawingPool) -> Output:
    figures, check_figures = [], []

    def draw(comparison: Comparison) -> None:
        jobs = pool.submit([*_FIGURES, *_CHECKS], comparison)
        figures.append((comparison.title, jobs[: len(_FIGURES)]))
        check_figures.append((comparison.title, jobs[len(_FIGURES) :]))

    findings = findings_of(results, fitter, draw)
    comparisons, suites = findings.comparisons, findings.suites
    suite_figures = [(suite.title, pool.submit(_SUITE_FIGURES, suite)) for suite in suites]
    trials = [(study["problem"], pool.submit([sweeps.trials], study)) for study in results.studies]
    tables, suite_tables, checks = (
        list(filter(len, found))
        for found in (_tables(results, comparisons), overall_tables(suites), check_tables(comparisons))
    )
    output = Output()
    output.add_text("summary.csv", summary_of(results, comparisons))
    output.add_tables(suite_tables + tables + checks)
    pool.finish()
    templates = Environment(loader=PackageLoader("cgplab.reporting"), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("index.html").render(
        results=results,
        size=f"{counted(sum(map(len, results.settings)), 'run')} on "
        + counted(len({each.problem for each in comparisons}), "problem"),
        caveats=[*caveats(results), *unmet_requests(results, comparisons)],
        doubts=[(table.name, doubt) for table in checks for doubt in doubts_of(table)],
        verdicts=[*map(verdict_across, suites), *map(verdict_on, comparisons)],
        suite_tables=suite_tables,
        suite_figures=_galleries(output, suite_figures),
        tables=tables,
        figures=_galleries(output, figures),
        trials=[picture for _, pictures in _galleries(output, trials) for picture in pictures],
        checks=checks,
        check_figures=_galleries(output, check_figures),
        provenance=provenance(results) | {"Statistics engine": fitter.name},
    )
    output.add_text("index.html", page)
    return output


def write_report(path: Path, engine: str, pool: DrawingPool) -> Path:
    fitter = engine_named(engine)
    with opened(path) as folder:
        results = read_results(folder)
        destination = ReportFolder(path.with_name(f"{path.stem}-report") if path.is_file() else path / "report")
        output = _output_for(results, fitter, pool)
    destination.write(output)
    return ReportPath(destination.page)


def report(path: str | PathLike[str], engine: str = "builtin") -> Path:
    """Write the report on an experiment: a web page, with its tables and figures as files beside it.

    The report reads stored runs and starts none. The `report` section of the experiment file says what it compares.

    Args:
        path: The experiment's folder, `results/NAME`, as `run` and `tune` return it, or a bundle of it.
        engine: What fits the Bayesian models: "builtin", or "cmpbayes" if that library is installed.

    Returns:
        The path of the page, `results/NAME/report/index.html`. For `NAME.zip` it is `NAME-report/index.html`.
        A notebook shows it as the page itself.

    Raises:
        InputError: If the folder holds no experiment, a file in it is damaged, or the report cannot be written
            without replacing a file that no report made.

    Example:
        >>> page = cgplab.report("results/quickstart")
        >>> summary = pandas.read_csv(page.parent / "summary.csv")
    """
    with DrawingPool() as pool:
        return write_report(Path(path), engine, pool)
