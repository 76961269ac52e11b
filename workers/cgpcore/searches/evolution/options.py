"""The settings that several kinds share, and the checks of those that must agree."""

from collections.abc import Iterable
from dataclasses import replace

from cgpcore.graph.genome import Shape
from cgpcore.runs.parts import Parts
from cgpcore.runs.settings import Setting, SettingError, Settings
from cgpcore.selection.candidates import Selection, Survival
from cgpcore.variation.operators import Operator

NODES = Setting("nodes", 100, "The nodes in the genome.", low=1, high=100_000)
LEVELS_BACK = Setting(
    "levels_back", "all", "The nodes that a link may reach back.", form="int", low=1, high=100_000, words=("all",)
)
START = Setting("start", "random", "A graph to start from, written as a run stores its `expression`.", form="text")
RECORD = Setting("record", [], "Quantities to store over the run.", form="names")


def levels_back(settings: Settings) -> int | None:
    return None if settings["levels_back"] == "all" else int(settings["levels_back"])


def grid(settings: Settings) -> Shape:
    return Shape(settings["rows"] * settings["columns"], settings["rows"], levels_back(settings))


def choosers(settings: Settings, parts: Parts) -> tuple[Selection, Survival]:
    selection = parts.selections[settings["selection"]]
    return selection, parts.survivals[selection.survival if settings["survival"] == "auto" else settings["survival"]]


def operator_choice(role: str, default: str, meaning: str, operators: Iterable[Operator]) -> list[Setting]:
    """The setting that picks an operator, and those of each operator."""
    operators = list(operators)
    own = [replace(setting, when=(role, each.name)) for each in operators for setting in each.settings]
    return [Setting(role, default, meaning, words=tuple(each.name for each in operators)), *own]


def mutation_choice(parts: Parts, family: str | None = None) -> list[Setting]:
    usable = (each for each in parts.mutations.values() if not each.own_search or each.own_search.family == family)
    return operator_choice("mutation", "single", "How a child is made.", usable)


def check_reach(settings: Settings) -> None:
    if levels_back(settings) and settings["reorder"] != "none":
        raise SettingError("levels_back", "reordering moves nodes out of each other's reach; leave one of the two out")
