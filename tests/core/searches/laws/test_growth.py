"""Candidate terms, their library, and the growth of a formula by them."""

import numpy as np
import pytest

from cgpcore.formulas.algebra import Call, parts
from cgpcore.formulas.autodiff import values_of
from cgpcore.searches.laws.candidate_terms import CandidateTerms, best_matches, forward_selection, joined, orthonormal
from cgpcore.searches.laws.fitting import Free, fitted
from cgpcore.searches.laws.growth import Growth
from formulas import CALLS, X, library_of, normal, rng, sample_of, scorer_of, values, written

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

CANDIDATES = CandidateTerms(rng(2).normal(size=(12, 30)).cumsum(axis=0), np.zeros(12), lambda number: number)
SITES, JACOBIAN, (RESIDUALS, _) = rng(3).normal(size=(3, 2, 30))


def least_squares(*lines):
    """The last line's coefficient and the squares that are left, with the Jacobian's lines fitted too."""
    coefficients, squares = np.linalg.lstsq(np.vstack([JACOBIAN, *lines]).T, RESIDUALS)[:2]
    return coefficients[-1], squares[0]


def test_each_match_is_scored_as_a_fit_of_its_own_would():
    shares, coefficients = best_matches(CANDIDATES, SITES, RESIDUALS, orthonormal(JACOBIAN))
    wanted = np.array([[least_squares(site * line) for line in CANDIDATES.values] for site in SITES])
    assert coefficients == pytest.approx(wanted[..., 0])
    assert shares == pytest.approx(1 - wanted[..., 1] / least_squares()[1])


def test_forward_selection_takes_what_trying_every_candidate_would():
    wanted = []
    for _ in range(5):
        others = set(range(12)) - set(wanted)
        wanted.append(min(others, key=lambda i: least_squares(SITES[0] * CANDIDATES.values[[*wanted, i]])[1]))
    assert forward_selection(CANDIDATES, SITES[0], RESIDUALS, orthonormal(JACOBIAN), 5) == wanted


def test_a_candidate_keeps_its_formula_through_slicing_and_joining():
    undefined = CandidateTerms(np.full((1, 30), np.nan), np.zeros(1), str)
    candidates = joined([CANDIDATES[7:9], CANDIDATES[:0], undefined, CANDIDATES[np.array([3])]]).usable()
    assert [candidates.make(i) for i in range(len(candidates))] == [7, 8, 3]


@pytest.mark.parametrize("x", [X, X - 2], ids=["positive", "signed"])
def test_the_librarys_values_are_those_of_its_formulas(x):
    library = library_of(sample_of("x0", x=x), CALLS | {"tanh": np.tanh, "max": np.maximum})
    for i in range(0, len(library.terms), 5):  # A sinusoid's formula has a tiny phase that its values lack.
        assert np.allclose(values_of(library.terms.make(i), x.T), library.terms.values[i], atol=2e-3)
    for i in range(0, len(library.factors), 5):
        assert np.allclose(abs(values_of(library.factors.make(i), x.T)), np.exp(library.factors.values[i]), atol=2e-3)


def test_the_library_calls_only_the_chosen_functions():
    terms = library_of(sample_of("x0"), {"log": np.log}).terms
    assert {part.name for i in range(len(terms)) for part in parts(terms.make(i)) if isinstance(part, Call)} == {"log"}


def growth_of(text, scorer):
    return Growth(fitted(normal(text), scorer, Free.EXPONENTS).formula, scorer, library_of(scorer.sample), (), rng())


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("x0 * x1", "x0 * x1 + 0.1 * sin(x2)"),
        ("x0 * x1", "x0 * x1 * (1.0 + 0.1 * cos(x2))"),
        ("x0 / x1", "x0 / (x1 + 0.2 * x2)"),
        ("sin(x0)", "sin(x0 + 0.05 * x1 * x2)"),
    ],
)
def test_some_proposal_supplies_the_one_part_that_is_missing(text, law):
    scorer = scorer_of(law)
    fits = [fitted(each(1.0), scorer, Free.EXPONENTS, 20) for each in growth_of(text, scorer).proposals(0)]
    assert values(min(fits, key=lambda fit: fit.nll).formula) == pytest.approx(scorer.sample.y, rel=1e-5)


def test_a_removal_drops_a_term_a_feature_or_a_call():
    scorer = scorer_of("x0")
    growth = Growth(normal("x0 + x0 * x1 + sin(x2)"), scorer, library_of(scorer.sample), (), rng())
    assert set(map(written, growth.removals())) >= {"x0 + sin(x2)", "sin(x2)", "x0 + x0 * x1 + x2"}
