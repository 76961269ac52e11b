"""Where an attempt starts: linear algebra, symmetries, annealing, and the plans that choose among them."""

import numpy as np
import pytest

from cgpcore.catalogue import BUILT_IN
from cgpcore.formulas.algebra import features_in
from cgpcore.formulas.transforms import Transform
from cgpcore.searches.laws import linear_starts, symmetries
from cgpcore.searches.laws.annealed import annealed
from cgpcore.searches.laws.library import MOST_COMBINED
from cgpcore.searches.laws.plans import OPENING_ATTEMPTS, next_plan
from formulas import CALLS, NOISE, X, front_of, library_of, normal, rng, sample_of, scorer_of, values, written

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def has_law(formulas, law):
    return any(np.allclose(values(formula), values(normal(law)), rtol=1e-6) for formula in formulas)


@pytest.mark.parametrize("intercept", [False, True])
def test_the_linear_fits_are_least_squares_on_the_best_feature_and_on_all(intercept):
    scorer = scorer_of("3.0 * x1 + 0.2 * x0", 0.1)
    for formula, columns in zip(linear_starts.linear_fits(scorer, intercept), ([1], [0, 1, 2]), strict=True):
        design = np.column_stack([X[:, columns], np.full(200, intercept)])
        assert values(formula) == pytest.approx(design @ np.linalg.lstsq(design, scorer.sample.y)[0])


@pytest.mark.parametrize("law", ["(-1.87) * pow(x0, 1.3) / x2", "x0 * pow(x1 + x2, 1.5)"])
def test_logarithms_reveal_a_power_law_and_a_separable_factor(law):
    scorer = scorer_of(law)
    assert has_law(linear_starts.power_laws(scorer, scorer.sample.features, library_of(scorer.sample)), law)


def test_sparse_regression_finds_a_sum_of_library_terms():
    scorer = scorer_of(law := "1.87 * x0 * x1 - 0.3 * x2 / x0 + x1")
    assert has_law(linear_starts.sparse_sums(scorer, library_of(scorer.sample), 32), law)


@pytest.mark.parametrize("law", ["(x0 + x1) / (1.0 + x0 * x2)", "x0 / (2.0 + cos(x1))"])
def test_a_rational_relation_is_found_where_it_is_exact_and_nowhere_else(law):
    exact, noisy = (
        list(linear_starts.rational_relations(scorer, scorer.sample.features, CALLS, 1.0))
        for scorer in (scorer_of(law), scorer_of(law, 0.01))
    )
    assert has_law(exact, law)
    assert not noisy


def test_the_rows_alone_give_the_elasticities_of_their_law():
    sample = sample_of(law := "pow(x0, 2.0) / (x1 + x2)")
    wanted = np.array([np.full(200, 2), *(-X[:, 1:].T / X[:, 1:].sum(axis=1))])
    assert symmetries.sensitivity_of_formula(normal(law), sample).elasticities == pytest.approx(wanted, abs=1e-4)
    assert symmetries.sensitivity_of_rows(sample).elasticities == pytest.approx(wanted, abs=0.01)
    assert symmetries.sensitivity_of_rows(sample_of(NOISE)) is None


@pytest.mark.parametrize(
    ("reduction", "law", "variables"),
    [
        (symmetries.plain_powers, "pow(x0, 2.0) * sin(x1 + x2 * x2)", [["x1", "x2"]]),
        (symmetries.products, "x0 * exp(x1 / x2)", [["x1 / x2"], ["x2 / x1"]]),
        (symmetries.differences, "x0 * exp(x1 + x2)", [["x1 + x2", "x0"]]),
    ],
)
def test_a_symmetry_leaves_fewer_variables(reduction, law, variables):
    transform = reduction(symmetries.sensitivity_of_formula(normal(law), sample_of(law)), rng())
    assert list(map(written, transform.columns)) in variables


def test_annealing_builds_on_a_block_within_its_budget():
    sample, inputs = sample_of(law := "x0 * sin(x1 * x2)"), [normal("x0"), normal("sin(x1 * x2)")]
    formulas, evaluations = annealed(sample, inputs, None, ["add", "mul"], BUILT_IN, 0, 3000)
    assert has_law(formulas, law)
    assert 0 < evaluations <= 3000


def test_annealing_keeps_a_start_whose_features_are_only_some_of_all():
    sample, inputs = sample_of(law := "x2 * x2 * x1 + x1"), [normal("x1"), normal("x2")]
    assert has_law(annealed(sample, inputs, normal(law), ["add", "mul"], BUILT_IN, 0, 1)[0], law)


def plans(front, annealing=0.0):
    return [next_plan(front, attempt, annealing, rng(attempt)) for attempt in range(60)]


def test_annealing_starts_only_later_attempts_and_only_if_it_has_a_share():
    front = front_of(sample_of("x0 * x1"))
    assert "annealing" not in [plan.start for plan in plans(front)]
    assert [plan.start for plan in plans(front, 1.0)].index("annealing") >= OPENING_ATTEMPTS


@pytest.mark.parametrize(("function", "needs"), [("mul", set()), ("exp", {"exp"})])
def test_no_plan_has_a_transform_that_the_chosen_functions_cannot_undo(function, needs):
    front = front_of(sample_of("x0"), [function])
    assert {name for plan in plans(front) for name in plan.transform.needs()} == needs


def test_classes_are_never_transformed():
    assert {plan.transform for plan in plans(front_of(sample_of(1.0 * (NOISE > 0), loss="logistic")))} == {Transform()}


def test_of_many_features_a_plan_combines_a_few_with_the_one_that_matters():
    x = rng().uniform(1, 3, (200, 18))
    (wanted,) = features_in(normal("x13", x))
    for plan in plans(front_of(sample_of("sin(3.0 * x13)", x=x))):
        assert wanted in plan.features
        assert len(plan.features) <= MOST_COMBINED
