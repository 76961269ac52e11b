"""The search for one target's formula: restarts of a best-first search, each of which offers its finds to the front."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from cgpcore.expressions.expression import Expression
from cgpcore.formulas.algebra import Feature, Sum, Term, alone, features_in, is_constant, parts, varying_part
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.losses import EXACT, PRECISE, Sample
from cgpcore.searches.laws.best_first import Beam, BestFirstSearch
from cgpcore.searches.laws.description_length import CodeLengths, fitted_constants
from cgpcore.searches.laws.fitting import MDLScorer, fitted
from cgpcore.searches.laws.front import FormulaFront
from cgpcore.searches.laws.library import MOST_COMBINED, Functions
from cgpcore.searches.laws.linear_starts import linear_fits, power_laws, rational_relations
from cgpcore.searches.laws.periodicity import SINES
from cgpcore.searches.laws.plans import OPENING_ATTEMPTS, Plan, next_plan, plan_for_shapes
from cgpcore.searches.laws.projection import ShapeFitter
from cgpcore.searches.laws.shape_search import ShapeBeam, ShapeSearch
from cgpcore.searches.laws.starts import guesses

Annealer = Callable[[Sample, Sequence[Sum], Sum | None, int], list[Sum]]
"""The front of a brief annealing, given a sample, the formulas that are its inputs, a start and a seed."""

_SLACK = 10
"""The symbols by which a formula may be too long while it grows, since a new part often makes old ones needless."""
_BLOCKS, _FEW_ROWS = 8, 20
_STEPS = ("tanh", "atan", "erf")


@dataclass
class TargetState:
    """What a checkpoint holds of a `TargetSearch`, beside its front."""

    attempt: int = 0
    stale: int = 0
    """The attempts since the best formula last changed much."""
    plan: Plan | None = None
    blocks: list[Sum] = field(default_factory=list)
    beam: Beam = field(default_factory=Beam)
    cost_before: float = 0.0
    has_linear_fits: bool = False
    shapes: ShapeBeam = field(default_factory=ShapeBeam)
    shape_attempts: int = 0
    """Attempts at sums of shapes come between the others, and are counted apart."""
    shapes_due: int = 0
    shapes_failed: int = 0


def building_blocks(formulas: Sequence[Sum]) -> list[Sum]:
    """Their subgraphs, without intercepts and slopes."""
    found = [alone(part) for formula in formulas for part in parts(formula) if not isinstance(part, Feature)]
    found += [Sum((Term(1.0, term.factors),)) for formula in formulas for term in formula.terms]
    return [block for block in dict.fromkeys([*map(varying_part, formulas), *found]) if not is_constant(block)]


@dataclass
class TargetSearch:
    front: FormulaFront
    functions: Functions
    starts: Sequence[Expression]
    annealing: float
    anneal: Annealer
    seed: Sequence[int]
    state: TargetState = field(default_factory=TargetState)
    _search: BestFirstSearch | None = None
    _shapes: ShapeSearch | None = None

    def __post_init__(self) -> None:
        self.front.takes_any_sine = any(each.name in SINES for start in self.starts for each in start.functions())

    @property
    def is_exact(self) -> bool:
        return self.front.scorer.sample.is_within(self.front.best.nll, EXACT)

    @property
    def is_over(self) -> bool:
        """An exact formula may be a long approximation, or not the shortest, so a few more attempts follow it."""
        best = self.front.best
        if not self.front.scorer.sample.is_within(best.nll, PRECISE):
            return self.is_exact and self.state.stale >= (12 if fitted_constants(best.formula) > 1 else 3)
        is_plain = fitted_constants(best.formula) <= (len(best.formula.terms) == 1) and len(self.front.rows) > _FEW_ROWS
        return (is_plain and self.front.constraints.length(best.formula) <= 16) or self.state.stale >= 2

    def _rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([*self.seed, self.state.attempt, purpose])

    def _functions_now(self) -> Functions:
        """Few laws have these steps, which enter as shapes too, so every other attempt does without them."""
        if "exp" not in self.functions or self.state.attempt % 2:
            return self.functions
        return {name: function for name, function in self.functions.items() if name not in _STEPS}

    def _search_for(self, plan: Plan) -> BestFirstSearch | None:
        """None if the plan's transform does not suit these rows."""
        front, constraints = self.front, self.front.constraints
        sample = front.searched_sample
        is_plain = sample is front.scorer.sample
        if plan.rows < len(sample):
            hard = front.hard_places[-plan.rows // 4 :]
            sample = sample.rows(np.union1d(self._rng(1).choice(len(sample), plan.rows, replace=False), hard))
        if plan.relative and is_plain and sample.loss in ("squared", "absolute"):
            sizes = np.abs(sample.y) / (np.abs(sample.y).max() + 1e-300)
            sample = sample.reweighted((sizes + np.median(sizes) + 1e-100) ** -2.0)
        if (seen := plan.transform.apply(sample)) is None:
            return None
        features = plan.features or seen.features[:MOST_COMBINED]
        parsimony = max(plan.parsimony, constraints.parsimony * plan.parsimony_factor / len(seen))
        extrapolation = front.scorer.extrapolation if plan.transform.is_identity else None
        scorer = MDLScorer(seen, CodeLengths.on(seen), parsimony, front.scorer.spend, extrapolation)
        is_tight = plan.start == "shapes" or (plan.start in ("best", "near") and self.state.attempt % 2)
        longest = constraints.max_length + (0 if is_tight else _SLACK)

        def allowed(formula: Sum) -> bool:
            has_intercept = varying_part(formula) not in (formula, Sum(()))
            if has_intercept and plan.transform.is_identity and not constraints.intercept:
                return False
            return constraints.length(formula) <= longest

        blocks = [] if plan.transform.columns else self.state.blocks
        seed, beam = [*self.seed, self.state.attempt], self.state.beam
        return BestFirstSearch(
            scorer, features, self._functions_now(), allowed, constraints, plan.is_empirical, blocks, seed, beam
        )

    def _annealed(self, search: BestFirstSearch, plan: Plan) -> list[Sum]:
        """From the best formula, or from nothing with building blocks as further inputs."""
        sample, rng, best = search.scorer.sample, self._rng(2), self.front.best.formula
        start = best if plan.transform.is_identity and not is_constant(best) and rng.random() < 0.5 else None
        features = sorted({*search.features, *(features_in(start) if start else ())})
        blocks = [each for each in search.blocks if np.isfinite(values_of(each, sample.columns)).all()]
        return self.anneal(sample, [*map(alone, features), *blocks[: rng.integers(5)]], start, int(rng.integers(2**32)))

    def _offer_linear_fits(self) -> None:
        front, self.state.has_linear_fits = self.front, True
        if units := front.constraints.units:  # No line need be consistent, but this product is.
            front.enter(fitted(units.transform(front.rows.features, self._rng(3)).factor, front.scorer))
        for line in linear_fits(front.scorer, front.constraints.intercept):
            front.offer(line, is_final=True)
            if len(features_in(line)) == 1 and is_constant(front.best.formula):
                front.enter(fitted(line, front.scorer, steps=4))  # To show how little it explains.

    def _begin(self, others: Sequence[Sum]) -> None:
        state, front, rng = self.state, self.front, self._rng(0)
        opening = state.attempt - bool(self.starts)
        annealing = 0.0 if self.is_exact else self.annealing
        if self._are_shapes_due(opening):
            plan = plan_for_shapes(front, state.shape_attempts, rng)
        else:
            plan = Plan("given", rows=2000) if opening < 0 else next_plan(front, opening, annealing, rng)
        formulas = [front.formulas[i].formula for i in rng.integers(len(front.formulas), size=2)]
        blocks = building_blocks([front.best.formula, *formulas])
        state.blocks = [blocks[i] for i in rng.permutation(len(blocks))[:_BLOCKS]] + building_blocks(others)[:_BLOCKS]
        state.plan, state.beam, state.cost_before = plan, Beam(), front.best.cost
        if (search := self._search_for(plan)) is None:
            return
        self._search = search
        match plan.start:
            case "given":
                for start in self.starts:
                    front.offer_start(search.best_fits(guesses(start, front.rows.features, rng)))
                search.start_from([front.best.formula])
            case "power laws":
                search.start_from_best_of(power_laws(search.scorer, search.features, search.library))
            case "sums":
                search.start_from_sums()
            case "constant":
                search.start_from([search.best_constant])
            case "relations":
                power = 0.5 if state.attempt >= OPENING_ATTEMPTS and rng.random() < 0.3 else 1.0
                search.start_from(rational_relations(search.scorer, search.features, self.functions, power))
            case "annealing":
                search.start_from_best_of(self._annealed(search, plan))
            case "best":
                search.start_from([plan.formula])
            case "near":
                search.start_near(plan.formula, rng)
            case "shapes":
                state.shapes = ShapeBeam()
                ShapeSearch(search, plan.families, state.shapes).start_from(plan.formula)

    def _are_shapes_due(self, opening: int) -> bool:
        """Early for a curve of one feature, and otherwise after the opening. Units leave no room for a place."""
        front = self.front
        if front.constraints.units or front.rows.loss == "logistic" or self.is_exact:
            return False
        first = 2 if len(front.rows.features) == 1 else OPENING_ATTEMPTS
        return opening >= first and self.state.attempt >= self.state.shapes_due

    def _step_with_shapes(self, plan: Plan) -> None:
        front, beam, search = self.front, self.state.shapes, self._search or self._search_for(plan)
        if search is None:
            self.end_attempt()
            return
        self._search, self._shapes = search, self._shapes or ShapeSearch(search, plan.families, beam)
        self._shapes.step()
        is_over = not beam.waiting or beam.idle >= plan.patience or beam.steps >= plan.steps
        if is_over or (beam.idle == 0 and beam.steps % 2):  # The budget may end mid-attempt.
            scorer = front.scorer
            fitter = ShapeFitter(plan.transform.apply(front.searched_sample) or search.scorer.sample, scorer.spend)
            for formula in self._shapes.formulas(fitter, only_best=not is_over):
                front.offer(plan.transform.invert(formula), is_final=is_over)
            if front.scorer is not scorer:
                self._search = self._shapes = None
        if is_over:
            self.end_attempt()

    def _has_large_gain(self) -> bool:
        """Whether the last step gained so much that the attempt deserves more steps than were planned."""
        beam = self.state.beam
        return len(beam.incumbents) > 1 and beam.idle == 0 and beam.incumbents[-1].cost < beam.incumbents[-2].cost - 1.5

    def _end(self, plan: Plan) -> None:
        state, front, beam = self.state, self.front, self.state.beam
        for rank, scored in enumerate([*reversed(beam.incumbents), *beam.waiting[:2]]):
            front.offer(plan.transform.invert(scored.formula), is_final=rank == 0)
        state.stale = 0 if front.best.cost < state.cost_before - 0.1 else state.stale + 1
        if state.stale % 3 == 2:
            front.simplify(front.best.formula)
        self.end_attempt()

    def end_attempt(self) -> None:
        state = self.state
        if state.plan and state.plan.start == "shapes":  # The longer they gain nothing, the rarer they get.
            state.shapes_failed = 0 if self.front.best.cost < state.cost_before - 0.02 else state.shapes_failed + 1
            pause = 1 + state.shapes_failed
            pause = pause // 3 + 1 if len(self.front.rows.features) == 1 else 6 * pause**2
            state.shape_attempts, state.shapes_due = state.shape_attempts + 1, state.attempt + pause
        else:
            state.attempt += 1
        state.plan, state.beam, state.shapes, self._search, self._shapes = None, Beam(), ShapeBeam(), None, None

    def step(self, others: Sequence[Sum]) -> None:
        """Begin an attempt, or take it a step further. `others` are the best formulas for the other targets."""
        state = self.state
        if not state.has_linear_fits:
            self._offer_linear_fits()
            return
        if state.plan is None:
            self._begin(others)
        elif state.plan.start != "shapes" and (search := self._search or self._search_for(state.plan)):
            self._search = search
            search.step()
        plan, beam = state.plan, state.beam
        assert plan
        if plan.start == "shapes":
            self._step_with_shapes(plan)
            return
        spent = not beam.waiting or beam.idle >= plan.patience or beam.steps >= plan.steps + 3 * self._has_large_gain()
        if spent or self._search is None or self._search.is_precise:
            self._end(plan)
        elif beam.idle == 0 and (state.attempt == 0 or beam.steps % 4 == 3):
            scorer = self.front.scorer
            self.front.offer(plan.transform.invert(beam.incumbents[-1].formula))  # The budget may end mid-attempt.
            if self.front.scorer is not scorer:  # More rows are scored now, as they would be after a checkpoint.
                self._search = None
