"""The settings and limits of the kinds that breed: `ga`, `nsga2` and `map-elites`."""

from dataclasses import replace
from typing import Any

from cgpcore.objectives.objective import Objective
from cgpcore.runs.goals import DESCRIPTORS, FRONT_SIZE, OBJECTIVES
from cgpcore.runs.parts import Parts
from cgpcore.runs.settings import Setting, SettingError, Settings
from cgpcore.searches.evolution.options import (
    LEVELS_BACK,
    NODES,
    START,
    check_reach,
    choosers,
    levels_back,
    mutation_choice,
    operator_choice,
)

_PARENTS = Setting("population", 50, "μ, the parents.", low=1, high=10**6)
_OFFSPRING = Setting("offspring", 50, "λ, the children in a generation.", low=1, high=10**6)
_CROSSOVER_RATE = Setting("crossover_rate", 0.7, "The chance that a child has two parents.", low=0, high=1)


def _of_breeding(objective: type[Objective], parts: Parts) -> list[Setting]:
    reorders = (each for each in parts.reorders.values() if not each.any_direction)
    return [
        *mutation_choice(parts),
        *operator_choice("crossover", "none", "How two parents make a child.", parts.crossovers.values()),
        _CROSSOVER_RATE,
        *operator_choice("reorder", "none", "How a child's nodes move before it is mutated.", reorders),
        LEVELS_BACK,
        START,
        *objective.declared(parts),
    ]


def _of_choosing(parts: Parts, selection: str, survival: str) -> list[Setting]:
    meaning = "Who the next parents are; `auto` is what goes with the selection."
    choice, *own = operator_choice("survival", survival, meaning, parts.survivals.values())
    selections = operator_choice("selection", selection, "Who breeds.", parts.selections.values())
    return [*selections, replace(choice, words=("auto", *choice.words)), *own]


def of_genetic_algorithm(objective: type[Objective], parts: Parts) -> list[Setting]:
    choosing = _of_choosing(parts, "tournament", "auto")
    return [NODES, _PARENTS, _OFFSPRING, *choosing, OBJECTIVES, FRONT_SIZE, *_of_breeding(objective, parts)]


def of_nsga2(objective: type[Objective], parts: Parts) -> list[Setting]:
    objectives, choosing = replace(OBJECTIVES, default=["loss", "active_nodes"]), _of_choosing(parts, "ranked", "nsga2")
    return [objectives, FRONT_SIZE, NODES, _PARENTS, _OFFSPRING, *choosing, *_of_breeding(objective, parts)]


def of_map_elites(objective: type[Objective], parts: Parts) -> list[Setting]:
    first = replace(_PARENTS, default=100, help="The random genomes that it begins with.")
    batch = replace(_OFFSPRING, help="The children in an iteration.")
    return [replace(DESCRIPTORS, default=None), NODES, first, batch, *_of_breeding(objective, parts)]


def _check_breeding(settings: Settings, parts: Parts) -> None:
    crossover = parts.crossovers[settings["crossover"]]
    if levels_back(settings) and not crossover.keeps_reach:
        raise SettingError("levels_back", f"{crossover.name} crossover makes links of any length; leave it out")
    check_reach(settings)


def check_genetic_algorithm(task: Any, settings: Settings, parts: Parts) -> None:
    selection, survival = choosers(settings, parts)
    if survival.name == "comma" and settings["offspring"] < settings["population"]:
        raise SettingError("offspring", "comma selection needs at least as many as the population has")
    if survival.name == "elitist" and settings["population"] < 2:
        needs = "tournaments need" if selection.name == "tournament" else "the elitist survival needs"
        raise SettingError("population", f"{needs} at least 2; for one parent use selection: plus")
    for part in (selection, survival):
        if part.reads_objectives and not settings[OBJECTIVES.name]:
            raise SettingError(OBJECTIVES.name, f"{part.name} needs some, such as [loss, active_nodes]")
    _check_breeding(settings, parts)


def check_map_elites(task: Any, settings: Settings, parts: Parts) -> None:
    if not settings[DESCRIPTORS.name]:
        raise SettingError(DESCRIPTORS.name, f"expected {DESCRIPTORS.expected}")
    _check_breeding(settings, parts)


def reads_cases(settings: Settings, parts: Parts) -> bool:
    return "survival" in settings and any(part.reads_cases for part in choosers(settings, parts))
