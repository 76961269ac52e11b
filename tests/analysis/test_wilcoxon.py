import numpy as np
import pytest
from scipy.stats import PermutationMethod, wilcoxon

from cgplab.analysis.wilcoxon import signed_rank


@pytest.mark.parametrize(("seeds", "method"), [(8, PermutationMethod()), (120, "auto")])
def test_p_is_that_of_scipy_with_zeros_and_ties(seeds, method):
    first, second = np.random.default_rng(0).integers(4, size=(2, seeds)) + np.array([[1.0], [0.0]])
    assert (first == second).any()
    theirs = wilcoxon(first, second, zero_method="pratt", method=method).pvalue
    assert signed_rank(first, second)[0] == pytest.approx(theirs)


def test_identical_scores_give_p_of_one():
    scores = np.array([0.5, np.nan, -np.inf])
    assert signed_rank(scores, scores[[0, 2, 1]]) == (1, False)


def test_a_score_that_is_not_finite_loses_to_any_other():
    assert signed_rank(np.full(6, -1e9), np.array([np.nan, np.inf, -np.inf] * 2)) == (2 / 64, True)


def test_few_differences_among_many_ties_get_the_exact_p():
    assert signed_rank(np.repeat([1.0, 0], [4, 26]), np.zeros(30)) == (2 / 16, True)


def test_the_exact_p_is_that_of_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 40))
    assert signed_rank(first, second)[0] == pytest.approx(wilcoxon(first, second, method="exact").pvalue)
