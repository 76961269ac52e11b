"""The settings that several kinds share, and the checks of those that must agree."""

from collections.abc import Iterable
from dataclasses import replace

from cgpcore.graph.genome import Shape
from cgpcore.runs.settings import Setting, Settings
from cgpcore.variation.operators import Operator

NODES = Setting("nodes", 100, "The nodes in the genome.", low=1, high=100_000)
LEVELS_BACK = Setting(
    "levels_back", "all", "The nodes that a link may reach back.", form="int", low=1, high=100_000, words=("all",)
)
START = Setting("start", "random", "A graph to start from, written as a run stores its `expression`.", form="text")
RECORD = Setting("record", [], "Quantities to store over the run.", form="names")
TOURNAMENT = Setting("tournament", 4, "The individuals in a tournament.", low=1, high=1000)


def levels_back(settings: Settings) -> int | None:
    return None if settings["levels_back"] == "all" else int(settings["levels_back"])


def grid(settings: Settings) -> Shape:
    return Shape(settings["rows"] * settings["columns"], settings["rows"], levels_back(settings))


def operator_choice(role: str, default: str, meaning: str, operators: Iterable[Operator]) -> list[Setting]:
    """The setting that picks an operator, and those of each operator."""
    operators = list(operators)
    own = [replace(setting, when=(role, each.name)) for each in operators for setting in each.settings]
    return [Setting(role, default, meaning, words=tuple(each.name for each in operators)), *own]
