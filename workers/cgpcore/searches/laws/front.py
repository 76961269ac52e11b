"""The best formula of each length for one target, judged on many rows and confirmed on all."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import ZERO, Sum, constant, constant_part, varying_part
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.losses import EXACT, Observed
from cgpcore.formulas.units import Units
from cgpcore.formulas.writing import length
from cgpcore.runs.archive import Archive, Objectives, weakly_dominates
from cgpcore.searches.laws.description_length import Prices, fitted_constants
from cgpcore.searches.laws.extrapolation import Probes
from cgpcore.searches.laws.fitting import Freedom, Judge, Scored, fitted
from cgpcore.searches.laws.simplification import polished, with_round_numbers

JUDGED_ROWS = 10_000
_WORST_ROWS = 50
_NEAT = 4
"""A formula with more fitted constants is probably an approximation, and is polished only if it stays the best."""


@dataclass(frozen=True)
class Rules:
    """What a formula must be like to be returned."""

    functions: Collection[str]
    max_length: int
    intercept: bool
    units: Units | None
    thrift: float
    """What a formula's description weighs against that of the rows. Below 1, accuracy counts for more."""

    def length(self, formula: Sum) -> int:
        return length(formula, self.functions) or 10**6

    def allow(self, formula: Sum) -> bool:
        if self.length(formula) > self.max_length or (constant_part(formula) and not self.intercept):
            return False
        return self.units is None or self.units.allow(formula)


@dataclass
class Standings:
    """All that a front has learnt, and so all of it that a checkpoint holds."""

    entries: list[tuple[int, Scored]] = field(default_factory=list)
    """Lengths and formulas, the shortest first."""
    hard_rows: list[int] = field(default_factory=list)
    """Rows outside the judged ones on which a good formula failed."""
    polished: list[int] = field(default_factory=list)
    """Signatures of the formulas that were polished."""
    loss: float = math.inf
    """That of the best formula, on all rows."""


def _dominates(first: Objectives, second: Objectives) -> bool:
    """By length, description length and misfit. Each length has one formula, that with the shortest description."""
    return bool(first[1] <= second[1]) if first[0] == second[0] else weakly_dominates(first, second)


class FormulaFront:
    def __init__(self, rows: Observed, rules: Rules, seed: int, spend: Callable[[int], None]) -> None:
        self.rows, self.rules, self._spend = rows, rules, spend
        self._probes = Probes(rows, np.random.default_rng(seed))
        self.take_up(Standings())
        mean = constant(rows.best_constant)
        self.fallback = self._scored(mean if rules.allow(mean) else ZERO)
        self.standings.loss = rows.mean_loss(values_of(self.fallback.formula, rows.columns))
        if rules.allow(self.fallback.formula):
            self.standings.entries.append((2, self.fallback))

    def take_up(self, standings: Standings) -> None:
        """The training rows are in random order, so the first are a fair sample. Extreme rows join them."""
        self.standings, rows = standings, self.rows
        if len(rows) > JUDGED_ROWS:
            extremes = [*rows.columns.argmin(axis=1), *rows.columns.argmax(axis=1)]
            rows = rows.rows(np.unique([*range(JUDGED_ROWS), *extremes, *standings.hard_rows]))
        self.judge = Judge(
            rows, Prices.on(rows), self.rules.thrift / len(rows), self._spend, self._probes, self.rules.thrift == 1
        )

    def _scored(self, formula: Sum) -> Scored:
        return self.judge.scored(formula, self.judge.sample.misfit(values_of(formula, self.judge.sample.columns)))

    @property
    def formulas(self) -> list[Scored]:
        return [scored for _, scored in self.standings.entries] or [self.fallback]

    @property
    def best(self) -> Scored:
        """The simplest formula that the rows support: the one with the shortest description."""
        return min(self.formulas, key=lambda scored: scored.cost)

    @property
    def _archive(self) -> Archive[tuple[int, Scored]]:
        return Archive(lambda entry: (entry[0], entry[1].cost, entry[1].misfit), self.standings.entries, _dominates)

    def _earns_place(self, scored: Scored, margin: float) -> bool:
        objectives = self.rules.length(scored.formula), scored.cost + margin, scored.misfit + abs(margin)
        return scored.cost < math.inf and self._archive.admits(objectives)

    def _confirmed(self, scored: Scored) -> bool:
        """Whether it does on all rows as on the judged ones. If not, the rows where it fails are judged from now on."""
        values = values_of(scored.formula, self.rows.columns)
        loss, judged = self.rows.mean_loss(values), self.judge.sample
        holds = loss <= 3 * judged.mean_loss(values_of(scored.formula, judged.columns)) + 100 * self.rows.floor
        if not holds:
            errors: Array = np.nan_to_num(np.abs(self.rows.linearised(values)[0]), nan=np.inf)
            worst = set(np.argpartition(errors, -_WORST_ROWS)[-_WORST_ROWS:].tolist()) - set(self.standings.hard_rows)
            if worst:
                self.standings.hard_rows += sorted(worst)
                self.take_up(self.standings)
                self.standings.entries = [(size, self._scored(each.formula)) for size, each in self.standings.entries]
                return False
        if loss < math.inf:
            self.standings.loss = loss
        return loss < math.inf

    def enter(self, scored: Scored) -> None:
        if not (self.rules.allow(scored.formula) and self._earns_place(scored, 0.0)):
            return
        if (not self.standings.entries or scored.cost < self.best.cost) and not self._confirmed(scored):
            return
        self._archive.add((self.rules.length(scored.formula), scored))

    def take_in(self, formula: Sum) -> None:
        """Enter it as it is, with its constants unchanged."""
        self.enter(self._scored(formula))

    def polish(self, formula: Sum) -> None:
        """Offer it in its simplest form, unless that was done before."""
        self._spend(1)
        if (cost := self._scored(formula).cost) < math.inf and round(cost * 1e7) not in self.standings.polished:
            scored = polished(formula, self.judge, self.rules.allow)
            self.standings.polished += [round(each * 1e7) for each in (cost, scored.cost) if each < math.inf]
            self.enter(scored)

    def offer(self, formula: Sum, is_final: bool = False) -> None:
        """Take it in if it earns a place. The last word of an attempt is fitted to the judged rows before that."""
        judge, rules = self.judge, self.rules
        formula = formula if rules.intercept else varying_part(formula)
        self._spend(1)
        scored = self._scored(formula)
        if not formula.terms or scored.cost == math.inf:
            return
        if is_final and (scored.cost < self.best.cost + 0.3 or not self.standings.entries):
            scored = fitted(formula, judge, Freedom.COEFFICIENTS, steps=3)
            might_win = scored.cost - judge.thrift * judge.prices.of(formula) / 2 < self.best.cost
            is_neat = fitted_constants(formula) <= _NEAT or judge.sample.is_within(scored.misfit, EXACT)
            if (might_win or not self.standings.entries) and is_neat and abs(scored.misfit - self.best.misfit) > 1e-7:
                self.polish(formula)
                return
        if rules.allow(formula) and self._earns_place(scored, 0.5 * judge.thrift + 1e-3):
            self.enter(with_round_numbers(scored.formula, judge, rules.allow))
