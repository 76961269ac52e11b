"""The settings of weights and memory, for the kinds that breed by mutation: `es`, `ga` and those like it."""

from collections.abc import Sequence
from dataclasses import replace

from cgpcore.graph.genome import PLAIN, Network
from cgpcore.runs.goals import goals_of
from cgpcore.runs.settings import Setting, SettingError, Settings
from cgpcore.tasks.custom import FAMILIES
from cgpcore.variation.parameters import CONSTANT_RATE, WEIGHT_RATE, WEIGHT_RENEWAL

_WEIGHTED = ("weights", True)
_RECURRENT = Setting(
    "recurrent", 0.0, "The chance that a new link reads a node's value from the step before.", low=0, high=1
)
_WEIGHTS = Setting("weights", False, "Put a weight on every link.")
_ARITY = Setting("arity", 5, "The links that a function of one argument adds up.", low=1, high=32, when=_WEIGHTED)
_WEIGHT_RANGE = Setting("weight_range", [-2.0, 2.0], "The limits of a weight.", form="interval", when=_WEIGHTED)
_WITH_WEIGHTS = {"nodes": 20, "functions": ["tanh", "sigmoid", "relu"], "max_length": 150}
"""Other defaults. With more links, most of a genome is active, and a neuron takes many symbols of a formula."""
_ARITY_ON_A_TABLE = 3


def with_networks(declared: Sequence[Setting]) -> list[Setting]:
    """A kind's settings, and these if it mutates. Circuits take both switches too, so that a check can explain."""
    names = {setting.name for setting in declared if not setting.when}
    if "mutation" not in names:
        return list(declared)
    if "constants" not in names:
        return [*declared, _RECURRENT, _WEIGHTS]
    settings = [_RECURRENT, _WEIGHTS]
    for setting in declared:
        if setting.name in _WITH_WEIGHTS and not setting.when:
            other = replace(setting, default=_WITH_WEIGHTS[setting.name], when=_WEIGHTED)
            settings += [replace(setting, when=("weights", False)), other]
        else:
            settings.append(setting)
    arity = replace(_ARITY, default=_ARITY_ON_A_TABLE) if "max_length" in names else _ARITY
    return [*settings, arity, _WEIGHT_RANGE, WEIGHT_RATE, WEIGHT_RENEWAL, CONSTANT_RATE]


def network_of(settings: Settings) -> Network:
    if "mutation" not in settings:  # A plug-in's search may have settings of these names for its own ends.
        return PLAIN
    if not (settings["weights"] and "constants" in settings):
        return Network(recurrent=settings["recurrent"])
    low, high = settings["weight_range"]
    return Network((low, high), settings["arity"], settings["recurrent"])


def check_network(family: str, settings: Settings) -> None:
    if "mutation" not in settings:
        return
    is_table = family not in FAMILIES.values()
    if settings["weights"] and "constants" not in settings:
        raise SettingError("weights", "a circuit's links carry bits, and cannot have weights; leave it out")
    if settings["weights"] and is_table and "reuse" in goals_of(settings).names:
        raise SettingError("weights", "on a table, a search cannot follow the reuse of weighted links; use length")
    if settings["recurrent"] and is_table:
        reason = "the rows of a table are no steps in time; write a problem of your own that gives them in order"
        raise SettingError("recurrent", reason)
    if (settings["weights"] or settings["recurrent"]) and settings["reorder"] == "dag":
        raise SettingError("reorder", "dag does not work with weights or recurrent links; choose another")
