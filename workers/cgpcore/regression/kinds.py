"""The kinds that search for a formula, with their settings and limits."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cgpcore.regression.annealing import ANNEALING_SETTINGS, Annealing
from cgpcore.regression.classic import ClassicPopulation
from cgpcore.regression.columns import bytes_needed
from cgpcore.regression.es import FormulaStrategy
from cgpcore.regression.gomea import GomeaPopulation
from cgpcore.regression.schedule import LARGEST_AUTOMATIC, Breed, InterleavedPopulations, SinglePopulation
from cgpcore.regression.search import regression_settings
from cgpcore.search import Kind, Search
from cgpcore.settings import Setting, SettingError, Settings
from cgpcore.tasks import Dataset
from cgpcore.variation.strategy import check_operators, strategy_settings

if TYPE_CHECKING:
    from cgpcore.catalogue import Catalogue

MAX_GRID_NODES = 1024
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
    Setting(
        "levels_back",
        "all",
        "The columns that an arc may reach back.",
        form="int",
        low=1,
        high=MAX_GRID_NODES,
        words=("all",),
    ),
    _POPULATION,
    Setting("initialization", "uniform", "`capped` draws only nodes within `max_length`.", words=("uniform", "capped")),
)
_TRUNCATE = Setting(
    "truncate", "none", "The subsets that an individual meets.", form="int", low=1, high=10**6, words=("none",)
)
_MIX_CONSTANTS = Setting("mix_constants", True, "Give each constant a subset of its own.", when=("constants", True))
_HEIGHT = Setting("height", 4, "The height of the tree.", low=1, high=9)
_TOURNAMENT = Setting("tournament", 4, "The individuals in a tournament.", low=1, high=1000)


def _shape(settings: Settings) -> tuple[int, int, int] | int:
    if "height" in settings:
        return int(settings["height"])
    reach = settings["levels_back"]
    return settings["rows"], settings["columns"], settings["columns"] if reach == "all" else reach


def _population_bytes(settings: Settings) -> int:
    shape = _shape(settings)
    genes = 2 ** (shape + 1) if isinstance(shape, int) else 3 * shape[0] * shape[1]
    constants = settings.get("constant_count", genes) if settings["constants"] else 0
    size = 3 * LARGEST_AUTOMATIC if settings["population"] == "auto" else settings["population"]
    return int(size * (6 * genes + 16 * constants + 24))


def _data_bytes(task: Any, settings: Settings) -> int:
    return int(2 * task.rows.x.nbytes + bytes_needed(task.training_size, len(task.features), settings["max_length"]))


def _check_size(task: Dataset, settings: Settings, catalogue: "Catalogue") -> None:
    if (nodes := settings.get("rows", 1) * settings.get("columns", 1)) > MAX_GRID_NODES:
        raise SettingError("columns", f"rows × columns is {nodes:,}, and the limit is {MAX_GRID_NODES:,}")
    if (needed := _population_bytes(settings)) > MAX_POPULATION_BYTES:
        limit = MAX_POPULATION_BYTES >> 30
        raise SettingError(
            "population", f"would need {needed / 2**30:.0f} GB with this genome, and the limit is {limit} GB"
        )


def _generational(name: str, breed: Breed, settings: Callable[["Catalogue"], list[Setting]]) -> Kind:
    def start(task: Dataset, settings: Settings, seed: int, catalogue: "Catalogue") -> Search:
        search = InterleavedPopulations if settings["population"] == "auto" else SinglePopulation
        return search(task, settings, seed, catalogue, _shape(settings), breed)

    def memory(task: Any, settings: Settings) -> int:
        return _data_bytes(task, settings) + _population_bytes(settings)

    return Kind(name, Dataset.family, settings, start, _check_size, memory)


KINDS = (
    _generational("cgp-gomea", GomeaPopulation, lambda c: [*_GRID, _TRUNCATE, *regression_settings(c), _MIX_CONSTANTS]),
    _generational("gp-gomea", GomeaPopulation, lambda c: [_HEIGHT, _POPULATION, *regression_settings(c, trees=True)]),
    _generational("cgp-classic", ClassicPopulation, lambda c: [*_GRID, _TOURNAMENT, *regression_settings(c)]),
    Kind(
        "cgp-anneal",
        Dataset.family,
        lambda c: [*ANNEALING_SETTINGS, *regression_settings(c)],
        Annealing,
        memory=_data_bytes,
    ),
    Kind(
        "es",
        Dataset.family,
        lambda c: [*strategy_settings(c), *regression_settings(c)],
        FormulaStrategy,
        lambda task, settings, catalogue: check_operators(settings, catalogue),
        _data_bytes,
    ),
)
