"""Each algorithm on each family of problems, with its settings and limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from cgpcore.expressions.expression import ExpressionError
from cgpcore.graph.seeding import write_expression
from cgpcore.objectives.circuits.objective import CircuitObjective
from cgpcore.objectives.custom.objective import CustomCircuits, CustomFormulas
from cgpcore.objectives.formulas.objective import FormulaObjective
from cgpcore.objectives.networks import check_network, network_of, with_networks
from cgpcore.objectives.objective import Frame, Objective
from cgpcore.runs import goals
from cgpcore.runs.parts import Kind, Parts
from cgpcore.runs.search import Search
from cgpcore.runs.settings import Setting, SettingError, Settings, nearest
from cgpcore.searches.evolution import options
from cgpcore.searches.evolution.annealing import ANNEALING_SETTINGS, Annealing
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.classic import Classic
from cgpcore.searches.evolution.es import EvolutionStrategy
from cgpcore.searches.evolution.fronts import check_goals
from cgpcore.searches.evolution.ga import GeneticAlgorithm
from cgpcore.searches.evolution.genetic_kinds import (
    check_genetic_algorithm,
    check_map_elites,
    of_genetic_algorithm,
    of_map_elites,
    of_nsga2,
    reads_cases,
)
from cgpcore.searches.evolution.gomea import GridGomea, TreeGomea
from cgpcore.searches.evolution.map_elites import MapElites
from cgpcore.searches.evolution.options import LEVELS_BACK, NODES, RECORD, START, operator_choice
from cgpcore.searches.evolution.schedule import LARGEST_AUTOMATIC
from cgpcore.searches.evolution.stepped import COUNT, Step, SteppedSearch
from cgpcore.selection.parents import TOURNAMENT

OBJECTIVES: tuple[type[Objective], ...] = (CircuitObjective, FormulaObjective, CustomCircuits, CustomFormulas)
_WITH_CONSTANTS = FormulaObjective, CustomFormulas

MAX_GRID_NODES, MAX_TREE_PLACES = 1024, 4096
MAX_POPULATION_BYTES = 8 * 2**30

_POPULATION = Setting(
    "population",
    1000,
    "The individuals; `auto` interleaves ever larger populations.",
    low=2,
    high=10**6,
    words=("auto",),
)
_GRID = (
    Setting("rows", 8, "The rows of the grid.", low=1, high=MAX_GRID_NODES),
    Setting("columns", 8, "The columns of the grid.", low=1, high=MAX_GRID_NODES),
    replace(LEVELS_BACK, help="The columns that an arc may reach back.", high=MAX_GRID_NODES),
    _POPULATION,
)
_INITIALIZATION = Setting(
    "initialization", "uniform", "`capped` draws only nodes within `max_length`.", words=("uniform", "capped")
)
_TRUNCATE = Setting(
    "truncate",
    "none",
    "How many of the linkage tree's subsets are mixed into an individual in each generation.",
    form="int",
    low=1,
    high=10**6,
    words=("none",),
)
_MIX_CONSTANTS = Setting("mix_constants", True, "Give each constant a subset of its own.", when=("constants", True))
_HEIGHT = Setting("height", 4, "The height of the tree.", low=1, high=9)
_CLUSTERS = Setting("clusters", 5, "With objectives, the parts that the population is split into.", low=1, high=100)

Declare = Callable[[type[Objective], Parts], Sequence[Setting]]


def _of_strategy(objective: type[Objective], parts: Parts) -> list[Setting]:
    return [
        NODES,
        Setting("offspring", 4, "λ, the children in an iteration.", low=1, high=1000),
        *options.mutation_choice(parts, objective.family),
        *operator_choice("reorder", "none", "How nodes move before each iteration.", parts.reorders.values()),
        LEVELS_BACK,
        START,
        *objective.declared(parts),
    ]


def _of_grid(own: Setting, objective: type[Objective], parts: Parts) -> list[Setting]:
    capped = [_INITIALIZATION] * objective.limits_length
    return [*_GRID, *capped, own, START, *objective.declared(parts)]


def _of_grid_gomea(objective: type[Objective], parts: Parts) -> list[Setting]:
    declared = _of_grid(_TRUNCATE, objective, parts)
    of_constants = [_MIX_CONSTANTS] * any(setting.name == "constants" for setting in declared)
    return [*declared, *of_constants, goals.OBJECTIVES, goals.FRONT_SIZE, _CLUSTERS]


def _of_tree_gomea(objective: type[Objective], parts: Parts) -> list[Setting]:
    return [_HEIGHT, _POPULATION, *objective.declared(parts, trees=True)]


def _of_annealing(objective: type[Objective], parts: Parts) -> list[Setting]:
    size = [] if objective.limits_length else [replace(NODES, help="The most nodes in a graph.")]
    return [*ANNEALING_SETTINGS, *size, START, *objective.declared(parts)]


def _check_strategy(task: Any, settings: Settings, parts: Parts) -> None:
    mutation, reorder = parts.mutations[settings["mutation"]], parts.reorders[settings["reorder"]]
    if reorder.any_direction and not mutation.any_direction:
        raise SettingError("reorder", f"dag works with single or point mutation, not with {settings['mutation']}")
    options.check_reach(settings)
    if mutation.own_search:
        mutation.own_search.check(task, settings, parts)


def _check_grid(task: Any, settings: Settings, parts: Parts) -> None:
    if (nodes := settings["rows"] * settings["columns"]) > MAX_GRID_NODES:
        raise SettingError("columns", f"rows × columns is {nodes:,}, and the limit is {MAX_GRID_NODES:,}")


def _population_bytes(settings: Settings) -> int:
    """Of parents, children and what linkage learning keeps of them, with two sources a node and one output."""
    if "population" not in settings:
        return 0
    size = 3 * LARGEST_AUTOMATIC if settings["population"] == "auto" else settings["population"]
    return int(max(size, settings.get("offspring", 0))) * _individual_bytes(settings)


def _individual_bytes(settings: Settings) -> int:
    nodes = settings.get("nodes") or settings.get("rows", 0) * settings.get("columns", 0)
    genes = 3 * nodes or 2 ** (settings.get("height", 0) + 1)
    constants = settings.get("constant_count", genes) if settings.get("constants") else 0
    weights = nodes * network.links if (network := network_of(settings)).weight_range else 0
    return int(6 * genes + 16 * constants + 20 * weights + 24)


def _archive_bytes(settings: Settings) -> int:
    return goals.goals_of(settings).capacity * _individual_bytes(settings)


def _case_bytes(objective: type[Objective], task: Any, settings: Settings) -> int:
    return int(8 * objective.rows_of(task) * (2 * settings["population"] + settings["offspring"]))


def _check_bytes(name: str, needed: int, cause: str) -> None:
    if needed > MAX_POPULATION_BYTES:
        limit = f"the limit is {MAX_POPULATION_BYTES >> 30} GB"
        raise SettingError(name, f"would need {needed / 2**30:.0f} GB with {cause}, and {limit}")


@dataclass(frozen=True)
class Algorithm:
    name: str
    search: type[GraphSearch]
    declare: Declare
    check_own: Callable[[Any, Settings, Parts], None] = lambda task, settings, parts: None
    has_population: bool = False
    revised: tuple[type[Objective], ...] = ()
    """The objectives on which its kind has the revision 2."""

    def kinds(self) -> list[Kind]:
        """One for each family of problems."""
        roles = self._settings, self._start, self._check, self._memory
        return [
            Kind(self.name, each.family, *(partial(role, each) for role in roles), revision=1 + (each in self.revised))  # type: ignore[arg-type, misc]
            for each in OBJECTIVES
        ]

    def _settings(self, objective: type[Objective], parts: Parts) -> list[Setting]:
        return [*with_networks(self.declare(objective, parts)), RECORD]

    def _start(self, objective: type[Objective], task: Any, settings: Settings, seed: int, parts: Parts) -> Search:
        mutation = parts.mutations.get(settings.get("mutation", ""))
        start = mutation.own_search.start if mutation and mutation.own_search else partial(self.search, objective)
        return start(task, settings, seed, parts)

    def _memory(self, objective: type[Objective], task: Any, settings: Settings) -> int:
        has_cases = self.has_population and "lexicase" in settings.get("selection", "")
        own = _archive_bytes(settings) + (_population_bytes(settings) if self.has_population else 0)
        return objective.memory(task, settings) + own + (_case_bytes(objective, task, settings) if has_cases else 0)

    def _check(self, objective: type[Objective], task: Any, settings: Settings, parts: Parts) -> None:
        if demands := getattr(task, "demands", None):
            raise SettingError("kind", f"{self.name} cannot fit a table with {demands[0]}; use cgp-laws")
        self.check_own(task, settings, parts)
        check_network(objective.family, settings)
        frame = objective.frame_for(task, settings, parts)
        if (places := self.search.shape(settings, parts, frame).tree_size) > MAX_TREE_PLACES:
            raise SettingError("height", f"gives trees of {places:,} places, and the limit is {MAX_TREE_PLACES:,}")
        _check_bytes("population", _population_bytes(settings) if self.has_population else 0, "this genome")
        check_goals(objective, task, settings, parts)
        _check_bytes(goals.goals_of(settings).setting, _archive_bytes(settings), "this genome")
        if self.search is GeneticAlgorithm and reads_cases(settings, parts):
            if "cases" not in (objective.score_names(task) or ["cases"]):
                raise SettingError("selection", "needs the problem to return 'cases', an array of errors")
            _check_bytes("population", _case_bytes(objective, task, settings), "this many cases")
        for name in settings[RECORD.name]:
            if name not in parts.quantities and not (objective.reports_values or self.search.reports_values):
                raise SettingError("record", f"{name!r} is unknown; {nearest(name, parts.quantities)}")
        if START in self.declare(objective, parts):
            self._check_start(objective, frame, settings, parts)

    def _check_start(self, objective: type[Objective], frame: Frame, settings: Settings, parts: Parts) -> None:
        if (text := settings[START.name]) == START.default:
            return
        shape = self.search.shape(settings, parts, frame)
        genome = frame.genome(replace(shape, nodes=shape.nodes - self.search.spare_nodes))
        try:
            write_expression(genome, objective.starting_point(text, frame, settings), frame.functions)
        except ExpressionError as error:
            raise SettingError("start", str(error).removeprefix("the stored expression is damaged: ")) from None


def stepped_algorithm(name: str, step: Step, own: tuple[Setting, ...]) -> Algorithm:
    """A plug-in's search. It has neither the fitting of constants nor the minimising that the built-in ones do."""

    def declare(objective: type[Objective], parts: Parts) -> list[Setting]:
        of_objective = (
            each for each in objective.declared(parts) if each.name not in ("optimize_constants", "minimize")
        )
        names, of_archive = {each.name for each in own}, [goals.OBJECTIVES, goals.DESCRIPTORS, goals.FRONT_SIZE]
        return [NODES, *of_objective, COUNT, *(each for each in of_archive if each.name not in names), *own]

    return Algorithm(name, type(name, (SteppedSearch,), {"step": step}), declare)


ALGORITHMS = (
    Algorithm("es", EvolutionStrategy, _of_strategy, _check_strategy, revised=_WITH_CONSTANTS),
    Algorithm(
        "ga",
        GeneticAlgorithm,
        of_genetic_algorithm,
        check_genetic_algorithm,
        has_population=True,
        revised=_WITH_CONSTANTS,
    ),
    Algorithm("nsga2", GeneticAlgorithm, of_nsga2, check_genetic_algorithm, has_population=True),
    Algorithm("map-elites", MapElites, of_map_elites, check_map_elites),
    Algorithm("cgp-gomea", GridGomea, _of_grid_gomea, _check_grid, has_population=True),
    Algorithm("gp-gomea", TreeGomea, _of_tree_gomea, has_population=True),
    Algorithm("cgp-classic", Classic, partial(_of_grid, TOURNAMENT), _check_grid, has_population=True),
    Algorithm("cgp-anneal", Annealing, _of_annealing),
)
