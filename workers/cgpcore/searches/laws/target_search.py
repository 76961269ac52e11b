"""The search for one target's law: attempt after attempt, each of which offers what it finds to the front."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cgpcore.expressions.expression import Expression
from cgpcore.formulas.algebra import Feature, Sum, Term, alone, features_in, is_constant, parts, varying_part
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.losses import EXACT, PRECISE, Observed
from cgpcore.formulas.writing import length
from cgpcore.searches.laws.best_first import Pursuit, Trail
from cgpcore.searches.laws.description_length import Prices, fitted_constants
from cgpcore.searches.laws.fitting import fitted
from cgpcore.searches.laws.front import FormulaFront
from cgpcore.searches.laws.library import MOST_COMBINED, Functions
from cgpcore.searches.laws.linear_starts import rational_relations, straight_lines
from cgpcore.searches.laws.plans import OPENING_ATTEMPTS, Plan, next_plan
from cgpcore.searches.laws.starts import guesses

Annealer = Callable[[Observed, Sequence[Sum], Sum | None, int], list[Sum]]
"""The front of a brief annealing, given a sample, the formulas that are its inputs, a start and a seed."""

_SLACK = 10
"""The symbols by which a formula may be too long while it grows, since a new part often makes old ones needless."""
_BLOCKS, _FEW_ROWS = 8, 20


@dataclass
class Course:
    """How far a hunt has come, and so all of it that a checkpoint holds beside the front."""

    attempt: int = 0
    stale: int = 0
    """The attempts since the best formula last changed much."""
    plan: Plan | None = None
    blocks: list[Sum] = field(default_factory=list)
    trail: Trail = field(default_factory=Trail)
    cost_before: float = 0.0
    has_lines: bool = False


def building_blocks(formulas: Sequence[Sum]) -> list[Sum]:
    """Their subgraphs, without intercepts and slopes."""
    found = [alone(part) for formula in formulas for part in parts(formula) if not isinstance(part, Feature)]
    found += [Sum((Term(1.0, term.factors),)) for formula in formulas for term in formula.terms]
    return [block for block in dict.fromkeys([*map(varying_part, formulas), *found]) if not is_constant(block)]


@dataclass
class Hunt:
    front: FormulaFront
    functions: Functions
    starts: Sequence[Expression]
    annealing: float
    anneal: Annealer
    seed: Sequence[int]
    course: Course = field(default_factory=Course)
    _pursuit: Pursuit | None = None

    @property
    def is_exact(self) -> bool:
        return self.front.judge.sample.is_within(self.front.best.misfit, EXACT)

    @property
    def is_over(self) -> bool:
        """An exact formula may be a long approximation, or not the shortest, so a few more attempts follow it."""
        best = self.front.best
        if not self.front.judge.sample.is_within(best.misfit, PRECISE):
            return self.is_exact and self.course.stale >= (12 if fitted_constants(best.formula) > 1 else 3)
        is_plain = fitted_constants(best.formula) <= (len(best.formula.terms) == 1) and len(self.front.rows) > _FEW_ROWS
        return (is_plain and self.front.rules.length(best.formula) <= 16) or self.course.stale >= 2

    def _rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([*self.seed, self.course.attempt, purpose])

    def _pursuit_of(self, plan: Plan) -> Pursuit | None:
        """None if the plan's view does not suit these rows."""
        front, rules = self.front, self.front.rules
        sample = front.judge.sample
        if plan.rows < len(sample):
            hard = np.arange(len(sample) - len(front.standings.hard_rows), len(sample))[-plan.rows // 4 :]
            sample = sample.rows(np.union1d(self._rng(1).choice(len(sample), plan.rows, replace=False), hard))
        if plan.relative and sample.loss in ("squared", "absolute"):
            sizes = np.abs(sample.y) / (np.abs(sample.y).max() + 1e-300)
            sample = sample.reweighted((sizes + np.median(sizes) + 1e-100) ** -2.0)
        if (seen := plan.view.of(sample)) is None:
            return None
        features = plan.features or seen.features[:MOST_COMBINED]
        prices, probes = Prices.on(seen), front.judge.probes if plan.view.is_plain else None
        judge = replace(
            front.judge,
            sample=seen,
            prices=prices,
            thrift=max(plan.thrift, rules.thrift * plan.boldness / len(seen)),
            probes=probes,
            heeds_scaling=False,
        )
        longest = rules.max_length + (0 if plan.start in ("best", "near") and self.course.attempt % 2 else _SLACK)

        def allowed(formula: Sum) -> bool:
            if plan.view.is_plain and not rules.intercept and varying_part(formula) not in (formula, Sum(())):
                return False
            return (length(formula, rules.functions) or longest + 1) <= longest

        seed, blocks = [*self.seed, self.course.attempt], [] if plan.view.columns else self.course.blocks
        return Pursuit(
            judge,
            features,
            self.functions,
            allowed,
            rules.length,
            rules.max_length,
            plan.is_empirical,
            blocks,
            seed,
            self.course.trail,
        )

    def _annealed(self, pursuit: Pursuit, plan: Plan) -> list[Sum]:
        """From the best formula, or from nothing with building blocks as further inputs."""
        sample, rng, best = pursuit.judge.sample, self._rng(2), self.front.best.formula
        start = best if plan.view.is_plain and not is_constant(best) and rng.random() < 0.5 else None
        features = sorted({*pursuit.features, *(features_in(start) if start else ())})
        blocks = [each for each in pursuit.blocks if np.isfinite(values_of(each, sample.columns)).all()]
        return self.anneal(sample, [*map(alone, features), *blocks[: rng.integers(5)]], start, int(rng.integers(2**32)))

    def _offer_lines(self) -> None:
        front, self.course.has_lines = self.front, True
        if units := front.rules.units:  # No line need be consistent, but this product is.
            front.enter(fitted(units.view(front.rows.features, self._rng(3)).factor, front.judge))
        for line in straight_lines(front.judge, front.rules.intercept):
            front.offer(line, is_final=True)
            if len(features_in(line)) == 1 and is_constant(front.best.formula):
                front.enter(fitted(line, front.judge, steps=4))  # To show how little it explains.

    def _begin(self, others: Sequence[Sum]) -> None:
        course, front, rng = self.course, self.front, self._rng(0)
        opening = course.attempt - bool(self.starts)
        annealing = 0.0 if self.is_exact else self.annealing
        plan = Plan("given", rows=2000) if opening < 0 else next_plan(front, opening, annealing, rng)
        formulas = [front.formulas[i].formula for i in rng.integers(len(front.formulas), size=2)]
        blocks = building_blocks([front.best.formula, *formulas])
        course.blocks = [blocks[i] for i in rng.permutation(len(blocks))[:_BLOCKS]] + building_blocks(others)[:_BLOCKS]
        course.plan, course.trail, course.cost_before = plan, Trail(), front.best.cost
        if (pursuit := self._pursuit_of(plan)) is None:
            return
        self._pursuit = pursuit
        match plan.start:
            case "given":
                for start in self.starts:
                    for formula in pursuit.best_fits(guesses(start, front.rows.features, rng)):
                        front.offer(formula, is_final=True)
                pursuit.start_from([front.best.formula])
            case "power laws":
                pursuit.start_from_power_laws()
            case "sums":
                pursuit.start_from_sums()
            case "constant":
                pursuit.start_from_constant()
            case "relations":
                power = 0.5 if course.attempt >= OPENING_ATTEMPTS and rng.random() < 0.3 else 1.0
                pursuit.start_from(rational_relations(pursuit.judge, pursuit.features, self.functions, power))
            case "annealing":
                pursuit.start_from_best_of(self._annealed(pursuit, plan))
            case "best":
                pursuit.start_from([plan.formula])
            case "near":
                pursuit.start_near(plan.formula, rng)

    def _is_ahead(self) -> bool:
        """Whether the attempt has just made a leap, and so deserves more steps than were planned."""
        trail = self.course.trail
        return len(trail.records) > 1 and trail.idle == 0 and trail.records[-1].cost < trail.records[-2].cost - 1.5

    def _end(self, plan: Plan) -> None:
        course, front, trail = self.course, self.front, self.course.trail
        for rank, scored in enumerate([*reversed(trail.records), *trail.waiting[:2]]):
            front.offer(plan.view.back(scored.formula), is_final=rank == 0)
        course.stale = 0 if front.best.cost < course.cost_before - 0.1 else course.stale + 1
        if course.stale % 3 == 2:
            front.polish(front.best.formula)
        self.end_attempt()

    def end_attempt(self) -> None:
        course = self.course
        course.attempt, course.plan, course.trail, self._pursuit = course.attempt + 1, None, Trail(), None

    def step(self, others: Sequence[Sum]) -> None:
        """Begin an attempt, or take it a step further. `others` are the best formulas for the other targets."""
        course = self.course
        if not course.has_lines:
            self._offer_lines()
            return
        if course.plan is None:
            self._begin(others)
        elif pursuit := self._pursuit or self._pursuit_of(course.plan):
            self._pursuit = pursuit
            pursuit.step()
        plan, trail = course.plan, course.trail
        assert plan
        spent = not trail.waiting or trail.idle >= plan.patience or trail.steps >= plan.steps + 3 * self._is_ahead()
        if spent or self._pursuit is None or self._pursuit.is_precise:
            self._end(plan)
        elif trail.idle == 0 and (course.attempt == 0 or trail.steps % 4 == 3):
            judge = self.front.judge
            self.front.offer(plan.view.back(trail.records[-1].formula))  # The budget may end before the attempt.
            if self.front.judge is not judge:  # More rows are judged now, as they would be after a checkpoint.
                self._pursuit = None
