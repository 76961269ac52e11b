"""One target's Pareto front over length, description length and NLL: scored on many rows, and confirmed on all."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import ZERO, Sum, constant, constant_part, is_constant, varying_part
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.losses import EXACT, Sample
from cgpcore.formulas.units import Units
from cgpcore.formulas.writing import length
from cgpcore.runs.archive import Archive, Objectives, weakly_dominates
from cgpcore.searches.laws.cancelling import without_cancelling
from cgpcore.searches.laws.description_length import CodeLengths, fitted_constants
from cgpcore.searches.laws.evidence import Evidence
from cgpcore.searches.laws.extrapolation import ExtrapolationCheck
from cgpcore.searches.laws.fitting import Free, MDLScorer, Scored, fitted
from cgpcore.searches.laws.periodicity import has_only_true_sines
from cgpcore.searches.laws.simplification import Allowed, round_reading, simplified, with_round_numbers

SCORED_ROWS = 10_000
_WORST_ROWS, _REWEIGHTINGS = 50, 4
_FEW_CONSTANTS = 4
"""A formula with more fitted constants is probably an approximation, and is simplified only if it stays the best."""


@dataclass(frozen=True)
class Constraints:
    """What a formula must be like to be returned."""

    functions: Collection[str]
    max_length: int
    intercept: bool
    units: Units | None
    parsimony: float
    """What a formula's description weighs against that of the rows. Below 1, accuracy counts for more."""

    def length(self, formula: Sum) -> int:
        return length(formula, self.functions) or 10**6

    def rank(self, formula: Sum) -> int:
        """Its place on the front. A constant is as long as a line, but comes first, so that the front can hold both."""
        return 1 if is_constant(formula) else self.length(formula)

    def allow(self, formula: Sum) -> bool:
        if self.length(formula) > self.max_length or (constant_part(formula) and not self.intercept):
            return False
        return self.units is None or self.units.allow(formula)


@dataclass
class FrontState:
    """What a checkpoint holds of a `FormulaFront`."""

    entries: list[tuple[int, Scored]] = field(default_factory=list)
    """Ranks and formulas, the shortest first."""
    hard_rows: list[int] = field(default_factory=list)
    """Rows outside the scored ones on which a good formula failed."""
    simplified: list[int] = field(default_factory=list)
    """Signatures of the formulas that were simplified."""
    loss: float = math.inf
    """That of the best formula, on all rows."""
    guide: Sum | None = None
    """The formula whose noise model weights the rows of the current attempt, if any."""
    has_reopened: bool = False
    """Whether the opening attempts were begun again because of outliers."""
    starts: list[Scored | None] = field(default_factory=list)
    """The user's starts as they were fitted, with None for one that is undefined whatever its constants."""


def _dominates(first: Objectives, second: Objectives) -> bool:
    """By length, description length and NLL. Each length has one formula, that with the shortest description."""
    return bool(first[1] <= second[1]) if first[0] == second[0] else weakly_dominates(first, second)


class FormulaFront:
    def __init__(self, rows: Sample, constraints: Constraints, seed: int, spend: Callable[[int], None]) -> None:
        self.rows, self.constraints, self._spend = rows, constraints, spend
        self.takes_any_sine = False
        """Whether a sine may enter although the rows show no periods, as when the user's start has one."""
        self._extrapolation = ExtrapolationCheck(rows, np.random.default_rng(seed))
        self.restore(FrontState())
        mean = constant(rows.best_constant)
        self.fallback = self._scored(mean if constraints.allow(mean) else ZERO)
        self.state.loss = rows.mean_loss(values_of(self.fallback.formula, rows.columns))
        if constraints.allow(self.fallback.formula):
            self.state.entries.append((constraints.rank(self.fallback.formula), self.fallback))

    def restore(self, state: FrontState) -> None:
        """The training rows are in random order, so the first are a fair sample. Extreme rows join them."""
        self.state, rows = state, self.rows
        self.hard_places: Array = np.zeros(0, np.intp)
        """Where the hard rows are among the scored ones."""
        if len(rows) > SCORED_ROWS:
            extremes = [*rows.columns.argmin(axis=1), *rows.columns.argmax(axis=1)]
            scored = np.unique([*range(SCORED_ROWS), *extremes, *state.hard_rows])
            rows, self.hard_places = rows.rows(scored), np.searchsorted(scored, state.hard_rows)
        nats, parsimony = CodeLengths.on(rows), self.constraints.parsimony
        self._evidence = Evidence(rows if parsimony == 1 else replace(rows, chooses_noise=False))
        self.scorer = MDLScorer(rows, nats, parsimony / len(rows), self._spend, self._extrapolation, self._evidence)

    @property
    def ranges(self) -> list[list[float]]:
        """Each feature's least and greatest value."""
        return [[float(column.min()), float(column.max())] for column in self.rows.columns]

    def _sample_for(self, formula: Sum) -> Sample:
        """The scored rows, weighted by the noise model of this formula's residuals."""
        sample = self._evidence.sample_for(values_of(formula, self.scorer.sample.columns))
        return self.scorer.sample if sample is self._evidence.sample else sample

    @property
    def has_outliers(self) -> bool:
        """Whether the best formula passes over some rows."""
        return not is_constant(self.best.formula) and not self._sample_for(self.best.formula).weights.all()

    @property
    def searched_sample(self) -> Sample:
        return self.scorer.sample if self.state.guide is None else self._sample_for(self.state.guide)

    def _under_its_noise(self, formula: Sum) -> tuple[Sum, MDLScorer]:
        """Fitted by iteratively reweighted least squares, and a scorer that goes on so. Plain noise needs no fit.

        A plain fit can hide the noise, as when outliers have drawn it to them, so the best formula's is tried then.
        """
        scorer, plain = self.scorer, self.scorer.sample
        if (sample := self._sample_for(formula)) is plain:
            sample = self._sample_for(self.best.formula)
        for _ in range(_REWEIGHTINGS):
            if sample is plain:
                break
            formula, before = fitted(formula, replace(scorer, sample=sample, evidence=None), steps=4).formula, sample
            if np.allclose((sample := self._sample_for(formula)).weights, before.weights, rtol=0.02, atol=0):
                break
        redundancy = self._evidence.redundancy(values_of(formula, plain.columns))
        return formula, replace(scorer, sample=sample, redundancy=redundancy)

    def _tidied(self, formula: Sum, tidy: Callable[[Sum, MDLScorer, Allowed], Scored]) -> Scored:
        """Under its own noise model, and without functions that cancel, unless it is exact only with them."""
        opened = without_cancelling(formula, self.scorer.sample.columns)
        scored = self._scored(tidy(*self._under_its_noise(opened), self.constraints.allow).formula)
        if opened != formula and not self.scorer.is_exact(scored.nll):
            folded = self._scored(tidy(formula, self.scorer, self.constraints.allow).formula)
            return folded if self.scorer.is_exact(folded.nll) else scored
        return scored

    def round_reading(self, formula: Sum) -> Sum | None:
        """It costs no evaluations, and does not enter the front."""
        if self.rows.loss == "logistic":
            return None
        values = values_of(formula, self.scorer.sample.columns)
        noise: dict[str, Any] = {"sample": self._sample_for(formula), "redundancy": self._evidence.redundancy(values)}
        rounded = round_reading(formula, replace(self.scorer, spend=lambda _: None, **noise))
        return rounded if rounded and length(rounded, self.constraints.functions) else None

    def _scored(self, formula: Sum) -> Scored:
        return self.scorer.scored(formula, self.scorer.sample.nll(values_of(formula, self.scorer.sample.columns)))

    @property
    def formulas(self) -> list[Scored]:
        return [scored for _, scored in self.state.entries] or [self.fallback]

    @property
    def best(self) -> Scored:
        """The simplest formula that the rows support: the one with the shortest description."""
        return min(self.formulas, key=lambda scored: scored.cost)

    @property
    def _archive(self) -> Archive[tuple[int, Scored]]:
        return Archive(lambda entry: (entry[0], entry[1].cost, entry[1].nll), self.state.entries, _dominates)

    def _is_admitted(self, scored: Scored, margin: float) -> bool:
        objectives = self.constraints.rank(scored.formula), scored.cost + margin, scored.nll + abs(margin)
        return scored.cost < math.inf and self._archive.admits(objectives)

    def _confirmed(self, scored: Scored) -> bool:
        """Whether it does on all rows as on the scored ones. If not, the rows where it fails are scored from now on."""
        values = values_of(scored.formula, self.rows.columns)
        loss, sample = self.rows.mean_loss(values), self.scorer.sample
        holds = loss <= 3 * sample.mean_loss(values_of(scored.formula, sample.columns)) + 100 * self.rows.floor
        if not holds:
            errors: Array = np.nan_to_num(np.abs(self.rows.linearised(values)[0]), nan=np.inf)
            worst = set(np.argpartition(errors, -_WORST_ROWS)[-_WORST_ROWS:].tolist()) - set(self.state.hard_rows)
            if worst:
                self.state.hard_rows += sorted(worst)
                self.restore(self.state)
                self.state.entries = [(size, self._scored(each.formula)) for size, each in self.state.entries]
                return False
        if loss < math.inf:
            self.state.loss = loss
        return loss < math.inf

    def enter(self, scored: Scored, is_given: bool = False) -> None:
        if not (self.constraints.allow(scored.formula) and self._is_admitted(scored, 0.0)):
            return
        if not (is_given or self.takes_any_sine or has_only_true_sines(scored, self.scorer.sample)):
            return
        if (not self.state.entries or scored.cost < self.best.cost) and not self._confirmed(scored):
            return
        self._archive.add((self.constraints.rank(scored.formula), scored))

    def take_in(self, formula: Sum) -> None:
        """Enter it as it is, with its constants unchanged."""
        self.enter(self._scored(formula), is_given=True)

    def simplify(self, formula: Sum) -> None:
        """Offer it in its simplest form, unless that was done before."""
        self._spend(1)
        if (cost := self._scored(formula).cost) < math.inf and round(cost * 1e7) not in self.state.simplified:
            scored = self._tidied(formula, simplified)
            self.state.simplified += [round(each * 1e7) for each in (cost, scored.cost) if each < math.inf]
            self.enter(scored)

    def offer_start(self, fits: Sequence[Sum]) -> None:
        """The user's next start, if it could be fitted. It is kept to be shown, whether or not it earns a place."""
        self.state.starts.append(self._scored(fits[0]) if fits else None)
        for formula in fits:
            self.offer(formula, is_final=True)

    def offer(self, formula: Sum, is_final: bool = False) -> None:
        """Take it in if it earns a place. An attempt's final formula is fitted to the scored rows before that."""
        scorer, constraints = self.scorer, self.constraints
        formula = formula if constraints.intercept else varying_part(formula)
        self._spend(1)
        scored = self._scored(formula)
        if not formula.terms or scored.cost == math.inf:
            return
        if is_final and (scored.cost < self.best.cost + 0.3 or not self.state.entries):
            refitted = fitted(formula, scorer, Free.COEFFICIENTS, steps=3)
            scored = min(refitted, scored, key=lambda each: each.cost)  # Plain squares may not suit its noise.
            might_win = scored.cost - scorer.parsimony * scorer.nats.of(formula) / 2 < self.best.cost
            is_compact = fitted_constants(formula) <= _FEW_CONSTANTS or scorer.sample.is_within(scored.nll, EXACT)
            if (might_win or not self.state.entries) and is_compact and abs(scored.nll - self.best.nll) > 1e-7:
                self.simplify(formula)
                return
        if constraints.allow(formula) and self._is_admitted(scored, 0.5 * scorer.parsimony + 1e-3):
            self.enter(self._tidied(scored.formula, with_round_numbers))
