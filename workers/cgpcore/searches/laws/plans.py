"""The restart strategy: each attempt's start, transform, sample size and number of steps."""

from typing import NamedTuple

import numpy as np

from cgpcore.formulas.algebra import ONE, Feature, Sum, features_in
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.transforms import Transform, signed, without_offsets
from cgpcore.searches.laws.front import FormulaFront
from cgpcore.searches.laws.library import MOST_COMBINED
from cgpcore.searches.laws.shapes import SHAPES
from cgpcore.searches.laws.symmetries import (
    Reduction,
    differences,
    plain_powers,
    products,
    sensitivity_of_formula,
    sensitivity_of_rows,
)

_OPENING = (
    # Where it starts, the function of the target, how the variables are reduced, and the most steps.
    ("power laws", "", None, 1),
    ("sums", "", None, 1),
    ("relations", "", plain_powers, 0),
    ("sums", "square", plain_powers, 1),
    ("sums", "reciprocal", products, 1),
    ("sums", "", products, 2),
    ("relations", "square", plain_powers, 0),
    ("constant", "", None, 5),
    ("power laws", "", differences, 3),
    ("relations", "square", differences, 0),
    ("power laws", "square", products, 2),
    ("sums", "reciprocal square", plain_powers, 1),
    ("best", "", None, 4),
    ("sums", "exp", None, 1),
    ("sums", "reciprocal exp", None, 1),
)
OPENING_ATTEMPTS = len(_OPENING)
_STARTS = {"power laws": 0.18, "sums": 0.32, "relations": 0.25, "constant": 0.1, "best": 0.04, "near": 0.11}
_REDUCTIONS = (None, plain_powers, plain_powers, products, products, differences)
_TRANSFORMS = ("", "square", "reciprocal", "reciprocal square", "log", "root", "sin", "exp", "reciprocal exp")
_CHANCES = (0.42, 0.17, 0.15, 0.07, 0.08, 0.05, 0.02, 0.02, 0.02)
_FIRST_ROWS, _MOST_ROWS = 320, 2500
_BINS = 8
_ROWS_FOR_SHAPES = 600
_ALL_FAMILIES = tuple(dict.fromkeys(shape.family for shape in SHAPES.values()))
_SHAPE_TURNS = (
    # The families that may enter, and the function of the target.
    (("decay", "peak"), ""),
    (("decay", "step"), ""),
    (("decay", "wave"), ""),
    (("decay", "onset"), ""),
    (_ALL_FAMILIES, ""),
    (("decay",), "log"),
    (("decay",), "exp"),
    (("decay", "peak", "step"), ""),
    (("decay",), "reciprocal"),
    (("swing", "bend"), ""),
    (("decay",), ""),
)
"""A part of the wrong family may explain most at first, and so hide a sum of the right one."""


class Plan(NamedTuple):
    start: str
    """`given`, `power laws`, `sums`, `constant`, `relations` or `annealing`; or `best`, `near` or `shapes`, which
    start from `formula`."""
    transform: Transform = Transform()
    formula: Sum = ONE
    features: tuple[Feature, ...] = ()
    """Those that new parts are made of; all, if there are none."""
    rows: int = _FIRST_ROWS
    relative: bool = False
    """Whether small targets get more weight, which shows the structure of a law that spans decades."""
    parsimony: float = 0.0
    patience: int = 2
    """The steps without a gain after which the attempt ends."""
    steps: int = 10
    """The most steps."""
    is_empirical: bool = False
    parsimony_factor: float = 1.0
    """Below 1, a part may enter before the rows quite support it, since it may need a second part to do good."""
    families: tuple[str, ...] = ()
    """Those of the shapes that may enter."""


def _relevant_features(front: FormulaFront, formula: Sum, rng: np.random.Generator) -> tuple[Feature, ...]:
    """Some of many features: most of the formula's, and those on which its residuals seem to depend."""
    sample = front.scorer.sample
    residuals = np.nan_to_num(sample.linearised(values_of(formula, sample.columns))[0][:2000])
    residuals -= residuals.mean()
    ordered = residuals[np.argsort(sample.columns[:, :2000], axis=1, kind="stable")]
    bins = np.array_split(ordered, _BINS, axis=1)
    dependence = np.sum([each.sum(axis=1) ** 2 / max(1, each.shape[1]) for each in bins], axis=0)
    chances = dependence * rng.lognormal(0, 0.4, len(dependence))
    own = [feature.column for feature in features_in(formula)]
    own = rng.permutation(own)[: MOST_COMBINED - 3].tolist()
    new = [column for column in np.argsort(-chances).tolist() if column not in own][: max(2, 5 - len(own))]
    return tuple(front.rows.features[column] for column in sorted(own + new))


def _rows(front: FormulaFront, attempt: int, rng: np.random.Generator) -> int:
    """The sample grows with the attempts, since what is left to find is ever fainter."""
    most = min(_MOST_ROWS, _FIRST_ROWS * 2 ** (attempt / 6))
    rows = round(_FIRST_ROWS * (most / _FIRST_ROWS) ** rng.random())
    return len(front.scorer.sample) if 1.5 * rows > len(front.scorer.sample) else rows


def _from_front(front: FormulaFront, start: str, attempt: int, rng: np.random.Generator) -> Plan:
    others = [scored.formula for scored in front.formulas]
    formula = (
        front.best.formula if rng.random() < 0.7 or attempt < OPENING_ATTEMPTS else others[rng.integers(len(others))]
    )
    rows = len(front.scorer.sample)
    return Plan(start, formula=formula, rows=rows if rows <= _MOST_ROWS / 2 else 2 * _rows(front, attempt, rng))


def _transform(
    front: FormulaFront, function: str, reduction: Reduction | None, attempt: int, rng: np.random.Generator
) -> Transform:
    sample, units = front.scorer.sample, front.constraints.units
    transform, is_opening = Transform(), attempt < OPENING_ATTEMPTS
    if units and (attempt == 0 or (not is_opening and rng.random() < 0.5)):
        transform = units.transform(sample.features, rng)
    elif reduction and len(sample.features) <= MOST_COMBINED:
        sensitivity = sensitivity_of_rows(sample) if is_opening or rng.random() < 0.5 else None
        other = front.formulas[rng.integers(len(front.formulas) // 2, len(front.formulas))]
        guide = front.best if is_opening or rng.random() < 0.6 else other
        transform = reduction(sensitivity or sensitivity_of_formula(guide.formula, sample), rng)
    transform = signed(transform._replace(function=function), sample)
    return transform if transform.needs() <= set(front.constraints.functions) else transform._replace(function="")


def _for_law(front: FormulaFront, attempt: int, annealing: float, rng: np.random.Generator) -> Plan:
    """A fixed opening, which finds most laws, and then mostly new starts in random transforms."""
    if attempt < OPENING_ATTEMPTS:
        start, function, reduction, steps = _OPENING[attempt]
    else:
        start = str(rng.choice(list(_STARTS), p=list(_STARTS.values())))
        start, function = "annealing" if rng.random() < annealing else start, str(rng.choice(_TRANSFORMS, p=_CHANCES))
        reduction = _REDUCTIONS[rng.integers(len(_REDUCTIONS))]
        if start == "relations":  # A quotient's reciprocal is one too, and it needs few variables.
            function, reduction = str(rng.choice(["", "square", "log"], p=[0.45, 0.45, 0.1])), reduction or differences
        steps = int(rng.integers(1, 4)) + 3 * (start == "constant")
    if start in ("best", "near"):
        return _from_front(front, start, attempt, rng)._replace(steps=steps)
    transform, rows = _transform(front, function, reduction, attempt, rng), _rows(front, attempt, rng)
    relative, parsimony = attempt == 0 or rng.random() < 0.5, float(rng.choice([0.003, 0.008, 0.016]))
    return Plan(start, transform, rows=rows, relative=relative, parsimony=parsimony, steps=steps)


def _for_table(front: FormulaFront, attempt: int, annealing: float, rng: np.random.Generator) -> Plan:
    """Mostly work on what has been found."""
    start = str(rng.choice(["best", "near", "sums", "constant"], p=[0.25, 0.5, 0.1, 0.15]))
    if attempt < OPENING_ATTEMPTS:
        start = ("sums", "sums", "best", "constant", start)[min(attempt, 4)]
    elif rng.random() < annealing / 2:
        start = "annealing"
    plan = _from_front(front, start, attempt, rng)
    if start not in ("best", "near"):
        plan = plan._replace(formula=ONE, rows=min(plan.rows, 4 * _FIRST_ROWS))
    steps = 8 if start == "constant" else int(rng.integers(2, 6))
    return plan._replace(is_empirical=True, steps=steps, parsimony_factor=float(rng.choice([1, 0.7, 0.4])))


def _chance_of_law(front: FormulaFront, attempt: int) -> float:
    """The less the best formula leaves unexplained, the likelier it is that a neat law is behind the rows."""
    sample, nll = front.scorer.sample, front.best.nll
    if sample.loss == "logistic":
        return 0.0
    if front.constraints.units or attempt == 0:
        return 1.0
    is_physical = len(sample.features) <= MOST_COMBINED and all(each.positive for each in sample.features)
    if sample.is_within(nll, 0.005) or (attempt < OPENING_ATTEMPTS and (is_physical or len(sample.features) < 4)):
        return 1.0 if attempt < OPENING_ATTEMPTS else 0.85
    return 0.6 if is_physical and sample.is_within(nll, 0.2) else 0.3 if is_physical else 0.1


def plan_for_shapes(front: FormulaFront, earlier: int, rng: np.random.Generator) -> Plan:
    """From a constant or from the terms of a formula on the front. `earlier` counts the attempts of this sort."""
    features, formula = front.rows.features, ONE
    families, function = _SHAPE_TURNS[earlier % len(_SHAPE_TURNS)]
    if len(features) > 1 and earlier < 4:  # These attempts are few.
        families, function = _ALL_FAMILIES, ""
    if len(features) > 1 and earlier % 2:
        formula = front.formulas[rng.integers(len(front.formulas))].formula if earlier > 1 else front.best.formula
    transform = Transform(function if formula == ONE else "")
    if not transform.needs() <= set(front.constraints.functions):
        transform = Transform()
    transform = signed(transform, front.scorer.sample)
    is_relative = function == "log" or (earlier >= len(_SHAPE_TURNS) and rng.random() < 0.5)
    plan = Plan("shapes", transform, formula, rows=_ROWS_FOR_SHAPES, relative=is_relative, families=families)
    if len(features) > MOST_COMBINED:
        plan = plan._replace(features=_relevant_features(front, front.best.formula, rng))
    return plan._replace(patience=10, steps=40) if len(features) < 3 else plan._replace(patience=3, steps=14)


def next_plan(front: FormulaFront, attempt: int, annealing: float, rng: np.random.Generator) -> Plan:
    choose = _for_law if rng.random() < _chance_of_law(front, attempt) else _for_table
    plan = choose(front, attempt, annealing, rng)
    is_fresh = plan.start not in ("best", "near") and plan.transform.is_identity and not front.constraints.units
    if is_fresh and len(front.rows.features) <= MOST_COMBINED and (attempt % 4 or attempt == 0):
        plan = plan._replace(transform=without_offsets(front.scorer.sample))
    if len(front.rows.features) > MOST_COMBINED and not plan.transform.columns:
        known = plan.formula if plan.formula != ONE or rng.random() < 0.3 else front.best.formula
        plan = plan._replace(features=_relevant_features(front, known, rng))
    return plan
