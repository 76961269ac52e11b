"""The settings of weights and memory, for the kinds that breed by mutation: `es`, `ga` and those like it."""

from collections.abc import Sequence
from dataclasses import replace

from cgpcore.graph.genome import Network
from cgpcore.runs.goals import goals_of
from cgpcore.runs.settings import Setting, SettingError, Settings
from cgpcore.tasks.custom import FAMILIES
from cgpcore.variation.parameters import CONSTANT_RATE, WEIGHT_RATE

_WEIGHTED = ("weights", True)
_WEIGHTS = Setting("weights", False, "Put a weight on every link.")
_OF_WEIGHTS = (
    Setting("links", 3, "The links that a function of one argument adds up.", low=1, high=32, when=_WEIGHTED),
    Setting("weight_range", [-2.0, 2.0], "Where new weights are drawn.", form="interval", when=_WEIGHTED),
    WEIGHT_RATE,
)
_RECURRENT = Setting(
    "recurrent", 0.0, "The chance that a new link reads a node's value from the step before.", low=0, high=1
)
_WITH_WEIGHTS = {"functions": ["tanh", "sigmoid", "relu"], "max_length": 150}
"""Other defaults. A neuron takes a dozen symbols of a formula."""


def with_networks(of_objective: Sequence[Setting]) -> list[Setting]:
    """An objective's settings, and these. Every problem takes both switches, so that `check_network` can explain."""
    declared = [_RECURRENT, _WEIGHTS]
    if not any(setting.name == "constants" for setting in of_objective):
        return [*of_objective, *declared]
    declared += _OF_WEIGHTS
    for setting in of_objective:
        if setting.name in _WITH_WEIGHTS:
            other = replace(setting, default=_WITH_WEIGHTS[setting.name], when=_WEIGHTED)
            declared += [replace(setting, when=("weights", False)), other]
        else:
            declared.append(setting)
    return [*declared, CONSTANT_RATE]


def network_of(settings: Settings) -> Network:
    if "weight_range" not in settings:
        return Network(recurrent=settings.get("recurrent", 0.0))
    low, high = settings["weight_range"]
    return Network((low, high), settings["links"], settings["recurrent"])


def check_network(family: str, settings: Settings) -> None:
    if "weights" not in settings:
        return
    if settings["weights"] and family not in FAMILIES.values() and "reuse" in goals_of(settings).names:
        raise SettingError("weights", "on a table, a search cannot follow the reuse of weighted links; use length")
    if settings["weights"] and "weight_range" not in settings:
        raise SettingError("weights", "a circuit's links carry bits, and cannot have weights; leave it out")
    if settings["recurrent"] and family not in FAMILIES.values():
        reason = "the rows of a table are no steps in time; write a problem of your own that gives them in order"
        raise SettingError("recurrent", reason)
    if (settings["weights"] or settings["recurrent"]) and settings.get("reorder") == "dag":
        raise SettingError("reorder", "dag does not work with weights or recurrent links; choose another")
