"""The experiment file, checked as a whole before anything runs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from cgpcore.runs.settings import nearest
from cgplab.baselines.kind import SKLEARN, time_cap, with_parameters
from cgplab.errors import InputError, reading
from cgplab.experiment import sections
from cgplab.experiment.document import as_list, as_mapping, as_name, as_text, override, read_document, under
from cgplab.experiment.entry import Entry
from cgplab.experiment.environments import modules_beside
from cgplab.experiment.file_patterns import entry_for_each_file
from cgplab.experiment.formula_problems import formula_or_suite
from cgplab.experiment.given_objects import without_objects
from cgplab.experiment.own_problems import own_problems
from cgplab.experiment.plugins import Plugin, catalogue_with, check_compiles
from cgplab.experiment.report_section import parse_report
from cgplab.experiment.space import MAX_CELLS, parse_axis
from cgplab.problems import adders
from cgplab.problems.problem import Problem
from cgplab.store.cell import Cell

KEYS = ("name", "seeds", "budget", "problems", "algorithms", "tuning", "report", "plugins")
ENTRY_KEYS = ("label", "kind", "only", "budget")

Config = str | PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Experiment:
    source: str
    name: str
    seeds: Sequence[int]
    problems: tuple[Problem, ...]
    entries: tuple[Entry, ...]
    plugins: tuple[Plugin, ...]
    tuning: Mapping[str, Any]
    report: Mapping[str, Any]
    document: Mapping[str, Any]
    """The file with `--set` applied and its paths made absolute."""

    def cells(self) -> list[Cell]:
        for entry in self.entries:
            if entry.ranges:
                raise InputError(f"{self.source}: {entry.ranges[0]} of {entry.label!r} is a range; use `cgplab tune`")
        cells = [cell for entry in self.entries for cell in entry.cells(self.seeds)]
        self.check_run_count(len(cells) * len(self.seeds))
        return cells

    def check_run_count(self, runs: int) -> None:
        if runs > sections.MAX_RUNS:
            raise InputError(f"{self.source}: asks for {runs:,} runs, and the limit is {sections.MAX_RUNS:,}")


def _known(name: str, names: Collection[str], what: str) -> str:
    for known in sorted(names, key=lambda known: known != name):
        if known.casefold() == name.casefold():
            return known
    raise InputError(f"{name!r} is no {what}; {nearest(name, names)}")


def _problems_of(given: Any, folder: Path, plugins: tuple[Plugin, ...]) -> tuple[list[Problem], list[Any]]:
    """An entry's problems, and the entries that stand for it once its files are found."""
    if found := own_problems(given, plugins) or formula_or_suite(given):
        return found, [given]
    known = [*catalogue_with(plugins).problems, adders.NAME]
    parsed = [sections.parse_problem(entry, folder, known) for entry in entry_for_each_file(given, folder)]
    return [problem for problem, _ in parsed], [entry for _, entry in parsed]


def _problems(document: dict[str, Any], folder: Path, plugins: tuple[Plugin, ...]) -> dict[str, Problem]:
    problems, resolved = dict[str, Problem](), []
    for i, given in enumerate(as_list(document["problems"])):
        with under(i):
            found, absolute = _problems_of(given, folder, plugins)
            for problem in found:
                if problems.setdefault(problem.name, problem) is not problem:
                    raise InputError(f"two problems are called {problem.name!r}; give one another `name`")
            resolved += absolute
    document["problems"] = resolved
    return problems


def _entries(given: Any, problems: dict[str, Problem], budget: Any, plugins: tuple[Plugin, ...]) -> list[Entry]:
    kinds = catalogue_with(plugins).kinds
    if "kind" not in as_mapping(given):  # Perhaps because it is mistyped.
        settings = {setting.name for kind in kinds.values() for setting in kind.settings(catalogue_with(plugins))}
        as_mapping(given, [*ENTRY_KEYS, *sorted(settings)], ("kind",))
    with under("kind"):
        kind = _known(as_text(given["kind"]), dict.fromkeys(name for name, _ in kinds), "kind of search")
    with under("label"):
        label = as_name(given.get("label", kind))
    with under("only"):
        names = dict.fromkeys([*problems, *(group for problem in problems.values() for group in problem.groups)])
        only = [_known(as_text(name), names, "problem here") for name in as_list(given.get("only", list(problems)))]
    with under("budget"):
        if (budget := given.get("budget", budget)) is None:
            raise InputError("is required, here or at the top of the file")
        budget = sections.parse_budget(budget)
    if kinds.get((kind, SKLEARN.family)) is SKLEARN:
        kinds, budget = {(kind, SKLEARN.family): with_parameters(given, ENTRY_KEYS)}, time_cap(budget)
    fixed, axes = {}, {}
    for name, value in given.items():
        is_mapping = name == "descriptors" and isinstance(value, dict) and not value.keys() & {"grid", "choice"}
        if name not in ENTRY_KEYS and isinstance(value, dict) and not is_mapping:
            with under(name):
                axes[name] = parse_axis(value)
        elif name not in ENTRY_KEYS:
            fixed[name] = value
    entries = []
    for problem in (problem for problem in problems.values() if {problem.name, *problem.groups} & set(only)):
        if (kind, problem.task.family) not in kinds:
            raise InputError(f"{kind} does not run on the {problem.task.family} problem {problem.name}; use `only`")
        entries.append(Entry(problem, label, kinds[kind, problem.task.family], fixed, axes, budget, plugins))
        as_mapping(given, list(dict.fromkeys([*ENTRY_KEYS, *(setting.name for setting in entries[-1].declared)])))
    return entries


def _placed_libraries(value: Any, folder: Path) -> Any:
    """What stands under `liberty`, with absolute paths."""
    if isinstance(value, dict):
        return {key: _placed_libraries(each, folder) for key, each in value.items()}
    if isinstance(value, list):
        return [_placed_libraries(each, folder) for each in value]
    return str(sections.parse_path(value, folder)) if isinstance(value, str) and value != "none" else value


def _algorithms(
    document: dict[str, Any], folder: Path, problems: dict[str, Problem], plugins: tuple[Plugin, ...]
) -> list[Entry]:
    entries, cells = dict[tuple[str, str], Entry](), 0
    for i, given in enumerate(as_list(document["algorithms"])):
        with under(i):
            if "liberty" in as_mapping(given):
                given["liberty"] = _placed_libraries(given["liberty"], folder)
            for entry in _entries(given, problems, document.get("budget"), plugins):
                if entries.setdefault((entry.problem.name, entry.label), entry) is not entry:
                    raise InputError(f"{entry.label!r} is used twice on {entry.problem.name}; change `label` or `only`")
                if (cells := cells + entry.grid_size) > MAX_CELLS:
                    raise InputError(f"brings the problems × settings to {cells:,}, and the limit is {MAX_CELLS:,}")
                entry.check()
    if unused := [name for name in problems if not any(name == problem for problem, _ in entries)]:
        raise InputError(f"none runs on the problem {unused[0]}")
    order = list(problems)
    return sorted(entries.values(), key=lambda entry: order.index(entry.problem.name))


def _parse(document: dict[str, Any], source: Path, captured: Mapping[Path, Plugin]) -> Experiment:
    as_mapping(document, KEYS, ("seeds", "problems", "algorithms"))
    folder = source.parent
    with under("name"):
        name = document["name"] = sections.parse_name(document.get("name", source.stem))
    with under("seeds"):
        seeds = sections.parse_seeds(document["seeds"])
    with under("budget"):
        if "budget" in document:
            sections.parse_budget(document["budget"])
    with under("tuning"):
        tuning = sections.parse_tuning(document.get("tuning", {}))
    with under("plugins"):
        paths = as_list(document["plugins"]) if document.get("plugins") else []
        paths = [sections.parse_path(path, folder) for path in [*paths, *modules_beside(document, folder)]]
        plugins = tuple(captured.get(path) or Plugin.read(path, folder) for path in dict.fromkeys(paths))
        for plugin in plugins:
            check_compiles(plugin)
        catalogue_with(plugins)
        if plugins:
            document["plugins"] = [str(plugin.path) for plugin in plugins]
    with under("problems"):
        problems = _problems(document, folder, plugins)
    with under("algorithms"):
        entries = _algorithms(document, folder, problems, plugins)
    with under("report"):
        report = parse_report(document, folder, entries)
    return Experiment(
        str(source), name, seeds, tuple(problems.values()), tuple(entries), plugins, tuning, report, document
    )


def read_experiment(config: Config, overrides: Sequence[str] = ()) -> Experiment:
    """`config` is a file, or what it would hold, with paths relative to the working folder and objects for names."""
    source = Path("experiment" if isinstance(config, Mapping) else config)
    with reading(source):
        document, captured = (
            without_objects(config) if isinstance(config, Mapping) else (as_mapping(read_document(source)), {})
        )
        for assignment in overrides:
            override(document, assignment)
        return _parse(document, source, captured)
