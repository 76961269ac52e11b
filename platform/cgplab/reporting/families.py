"""All that the report and the commands' summaries do differently for circuits, formulas and users' own problems."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cgplab.reporting.measures import (
    ACTIVE_NODES,
    ARCHIVE_MEASURES,
    AREA,
    DELAY,
    DEPTH,
    EFFORTS,
    EVALUATIONS,
    GATES,
    ITERATIONS,
    LENGTH,
    LOSS,
    LUTS,
    REUSE,
    TEST_R2,
    TEST_SCORE,
    TRAIN_R2,
    Measure,
    recorded_value,
    size_and_speed,
)
from cgplab.reporting.notation import counted, number, r_squared
from cgplab.reporting.results import SettingRuns
from cgplab.store.cell import Cell

_MOST_PRINTED = 5
_ERRORS = recorded_value("worst_error"), recorded_value("mean_error"), recorded_value("worst_relative_error")
_BOUNDED = dict(
    zip(
        ("max_error", "mean_error", "max_relative_error", "max_depth", "max_delay"),
        (*_ERRORS, DEPTH, DELAY),
        strict=True,
    )
)
"""The settings that say which circuits are solutions, and what each of them limits."""
_COUNTED_WORK = {"cgp-laws": "passes over a sample of the rows", "drift": "moves"}


def present(measures: Iterable[Measure], settings: Sequence[SettingRuns]) -> list[Measure]:
    """The measures of which some run has a value."""
    return [measure for measure in measures if any(map(measure.is_in, settings))]


def counted_work(cell: Cell) -> str:
    """What the setting's evaluations are a count of."""
    return _COUNTED_WORK.get(cell.kind, "candidates")


def count_alike(settings: Iterable[SettingRuns]) -> bool:
    """Whether their iterations and evaluations are counts of one sort. Nothing is known of results from a file."""
    return len({counted_work(each.cell) for each in settings if each.cell.budget and each.has("evaluations")}) < 2


class ProblemFamily:
    """Users' own problems, of which nothing is known but their loss and the values that they record."""

    name = "custom"
    """The stem of its table's files."""
    plural = "your own problems"
    table_title = "Loss and recorded values"
    loss_title = "Loss"
    loss_spans_decades = False
    """Whether the loss belongs on a logarithmic axis."""
    aims_to_solve = False
    """Whether a run without a solution has failed, so that its effort is a lower bound and not just a cost."""
    may_be_unsolvable = True
    """Whether only its runs can tell if a problem has such a thing as a solution."""
    size = ACTIVE_NODES
    score: Measure = TEST_SCORE
    """What `measure: score` stands for."""
    own_measures: Sequence[Measure] = (TEST_SCORE, replace(GATES, needs_solution=False))
    """A measure that stands here can be named in `report.measure`, and is then ranked, tested, tabled and drawn."""
    training_measure = LOSS
    """How well a run did on what it was given, on one scale for all settings."""

    def measures(self, settings: Sequence[SettingRuns]) -> dict[str, Measure]:
        """Everything by which these settings can be ranked, by its name."""
        recorded = {name: recorded_value(name) for setting in settings for name in setting.recorded}
        known = present([*EFFORTS, LOSS, ACTIVE_NODES, *self.own_measures, *ARCHIVE_MEASURES], settings)
        aliases = {"score": self.score} if self.score in known else {}
        return aliases | recorded | {measure.name: measure for measure in known}

    def default_measure(self, settings: Sequence[SettingRuns], tuned_for: str | None = None) -> Measure:
        """Runs end when they are solved, so their losses then say nothing, and what counts is how soon."""
        effort = {each.name: each for each in EFFORTS}.get(tuned_for or "", EVALUATIONS)
        return effort if any(setting.solved.any() for setting in settings) else LOSS

    def shortfall(self, setting: SettingRuns) -> np.ndarray:
        """How far each run is from a solution, which orders the unsolved ones. Lower is better."""
        return -self.training_measure.scores(setting)

    def aim(self, params: Sequence[Mapping[str, Any]]) -> Measure:
        """What these settings minimise, if they start from a solution."""
        return GATES

    def bounded_speed(self, params: Mapping[str, Any]) -> Measure | None:
        """The depth or the delay, if a setting gives a number as its bound."""
        return None

    def loss_name(self, params: Mapping[str, Any]) -> str:
        """Only losses of one name can be compared."""
        return ""

    def bounds(self, params: Mapping[str, Any]) -> dict[str, float]:
        """The limits that a setting's solutions must keep. Under other limits a setting solves another task."""
        return {}

    def competes_under(self, baseline: SettingRuns, bounds: Mapping[str, float]) -> bool:
        """Whether results from a file belong with the settings that have these bounds."""
        return True

    def tabled(self, settings: Sequence[SettingRuns]) -> list[Measure]:
        """What a table says of the solutions."""
        measures = self.measures(settings)
        names = dict.fromkeys(name for setting in settings for name in setting.recorded)
        return list(dict.fromkeys([LOSS, *(measures[name] for name in names), ACTIVE_NODES]))

    def printed(self, settings: Sequence[SettingRuns]) -> list[Measure]:
        """What `cgplab run` prints of one problem's settings, besides the seconds."""
        effort = [EVALUATIONS] if any(setting.solved.any() for setting in settings) else []
        return [*effort, *self.tabled(settings)][:_MOST_PRINTED]

    def starts_solved(self, setting: SettingRuns) -> bool:
        """Whether its search begins with a solution and only shrinks it, so that it has no time to a solution."""
        return False

    def companions(self, measure: Measure) -> Sequence[Measure]:
        """What a sweep draws together when `measure` decides, itself included."""
        return [measure]

    def describe_best(self, run: Mapping[str, Any], extra: Mapping[str, Any]) -> str:
        test = f", test score {number(extra['test_score'])}" if extra.get("test_score") is not None else ""
        size = counted(run["active_nodes"], "active node")
        return f"A program with a loss of {number(run['loss'])}{test}, {size}"


class CircuitFamily(ProblemFamily):
    name = "boolean"
    plural = "circuits"
    table_title = "Size of the circuits"
    loss_title = "Share of bits wrong"
    aims_to_solve = True
    may_be_unsolvable = False
    size = GATES
    score = LOSS
    own_measures = (GATES, AREA, LUTS, DEPTH, DELAY, *_ERRORS)

    def default_measure(self, settings: Sequence[SettingRuns], tuned_for: str | None = None) -> Measure:
        """Generations are the papers' measure, but they compare only settings whose generations are of one size."""
        if tuned_for and tuned_for != ITERATIONS.name:
            return {measure.name: measure for measure in (*EFFORTS, *self.own_measures)}.get(tuned_for, LOSS)
        if any(map(self.starts_solved, settings)):
            return self.aim([setting.cell.params for setting in settings])
        cells = [setting.cell for setting in settings]
        generations = {(cell.kind, cell.params.get("offspring"), cell.params.get("population")) for cell in cells}
        return ITERATIONS if len(generations) == 1 else EVALUATIONS

    def aim(self, params: Sequence[Mapping[str, Any]]) -> Measure:
        """Size or speed in what all of the settings build with, and else in gates."""
        size, speed = sizes.pop() if len(sizes := set(map(size_and_speed, params))) == 1 else (GATES, DEPTH)
        return speed if all(each.get("objective") in (DEPTH.name, DELAY.name) for each in params) else size

    def bounded_speed(self, params: Mapping[str, Any]) -> Measure | None:
        return size_and_speed(params)[1] if self.bounds(params).keys() & {"max_depth", "max_delay"} else None

    def shortfall(self, setting: SettingRuns) -> np.ndarray:
        speed = self.bounded_speed(setting.cell.params)
        return setting[speed.name] if speed else super().shortfall(setting)

    def bounds(self, params: Mapping[str, Any]) -> dict[str, float]:
        limits = {name: params[name] for name in _BOUNDED if isinstance(params.get(name), int | float)}
        if 0 in limits.values():  # An error of at most 0 asks for an exact circuit, as no bound does.
            return {name: limit for name, limit in limits.items() if _BOUNDED[name] not in _ERRORS}
        return limits

    def competes_under(self, baseline: SettingRuns, bounds: Mapping[str, float]) -> bool:
        """It must show that it keeps each of them. Without a column of errors, its circuits count as exact."""
        limits = {_BOUNDED[name]: limit for name, limit in bounds.items()}
        if not limits.keys() & set(_ERRORS) and any((baseline[error.name] > 0).any() for error in _ERRORS):
            return False
        return bool(baseline.failures) or all(
            baseline.has(measure.name) and not (baseline[measure.name] > limit).any()
            for measure, limit in limits.items()
        )

    def starts_solved(self, setting: SettingRuns) -> bool:
        return setting.has(GATES.name)

    def _sizes(self, settings: Sequence[SettingRuns]) -> list[Measure]:
        """Gates and depth if a search tried to lower them, and the errors that it was allowed in return."""
        shrunk = any(self.starts_solved(setting) or setting.has("iterations_to_solve") for setting in settings)
        sizes = {each for setting in settings for each in size_and_speed(setting.cell.params)}
        return present([each for each in self.own_measures if each in (*sizes, *_ERRORS)], settings) if shrunk else []

    def tabled(self, settings: Sequence[SettingRuns]) -> list[Measure]:
        return self._sizes(settings) or [ACTIVE_NODES]

    def printed(self, settings: Sequence[SettingRuns]) -> list[Measure]:
        efforts = {ITERATIONS: [ITERATIONS], EVALUATIONS: [ITERATIONS, EVALUATIONS]}.get(
            self.default_measure(settings), []
        )
        return [*efforts, *self._sizes(settings)]

    def describe_best(self, run: Mapping[str, Any], extra: Mapping[str, Any]) -> str:
        size = counted(extra.get("gates", run["active_nodes"]), "gate")
        size += f", depth {extra['depth']}" if "depth" in extra else ""
        if "luts" in extra:
            size = f"{counted(extra['luts'], 'LUT')}, depth {extra.get('depth')}"
        elif "area" in extra and "delay" in extra:
            size = f"area {number(extra['area'])}, delay {number(extra['delay'])} ps"
        if extra.get("worst_error"):
            errors = f"up to {number(extra['worst_error'])}, and by {number(extra.get('mean_error'))} on average"
            kind = f"An inexact circuit, wrong by {errors}"
        else:
            kind = f"A wrong circuit, with a loss of {number(run['loss'])}" if run["loss"] else "A correct circuit"
        return f"{kind}: {size}" + ("" if run["solved"] or run["loss"] else ", which is over the limit")


class FormulaFamily(ProblemFamily):
    name = "regression"
    plural = "formulas"
    table_title = "Accuracy and size of the formulas"
    loss_title = "Training loss"
    loss_spans_decades = True
    may_be_unsolvable = False
    size = LENGTH
    score = TEST_R2
    own_measures = (TRAIN_R2, TEST_R2, LENGTH, REUSE)
    training_measure = TRAIN_R2

    def default_measure(self, settings: Sequence[SettingRuns], tuned_for: str | None = None) -> Measure:
        return TEST_R2 if present([TEST_R2], settings) else TRAIN_R2

    def loss_name(self, params: Mapping[str, Any]) -> str:
        return str(params.get("loss", "squared"))

    def tabled(self, settings: Sequence[SettingRuns]) -> list[Measure]:
        return list(self.own_measures)

    def printed(self, settings: Sequence[SettingRuns]) -> list[Measure]:
        return [TRAIN_R2, TEST_R2]

    def companions(self, measure: Measure) -> Sequence[Measure]:
        return [TRAIN_R2, TEST_R2] if measure == TEST_R2 else [measure]

    def describe_best(self, run: Mapping[str, Any], extra: Mapping[str, Any]) -> str:
        text = f"A formula of length {run['length']}"
        for measure in (TRAIN_R2, TEST_R2):
            if (value := run[measure.name]) is not None:
                text += f", {measure.title} {r_squared(value if np.isfinite(value) else -np.inf)}"
        return text


_CIRCUITS, _OTHERS = CircuitFamily(), ProblemFamily()
_FAMILIES = {"boolean": _CIRCUITS, "netlist": _CIRCUITS, "regression": FormulaFamily()}


MEASURE_NAMES = tuple(
    dict.fromkeys(
        [*(measure.name for measure in (*EFFORTS, LOSS)), "score", ACTIVE_NODES.name]
        + [measure.name for measure in ARCHIVE_MEASURES]
        + [measure.name for family in (*_FAMILIES.values(), _OTHERS) for measure in family.own_measures]
    )
)
"""What `report.measure` takes, besides the values of a user's own problem."""


def family_named(name: str) -> ProblemFamily:
    """`name` is a task's family."""
    return _FAMILIES.get(name, _OTHERS)


def family_of(setting: SettingRuns) -> ProblemFamily:
    return family_named(setting.cell.family)
