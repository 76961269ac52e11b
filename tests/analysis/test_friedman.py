from itertools import permutations, product

import numpy as np
import pytest
import scikit_posthocs
from scipy import stats

from cgplab.analysis.friedman import RankTests


def results(problems, settings):
    """Rounded so that some tie."""
    return (np.random.default_rng(0).normal(size=(problems, settings)) + 0.4 * np.arange(settings)).round()


def ranked(results):
    return RankTests(stats.rankdata(results, axis=1))


@pytest.mark.parametrize("shape", [(8, 2), (4, 3), (3, 4)], ids=str)
def test_few_problems_get_the_p_of_counting_every_order(shape):
    tests = ranked(results(*shape))
    sums, ours = np.array(list(product(*map(permutations, tests.ranks)))).sum(axis=1), tests.ranks.sum(axis=0)
    assert tests.friedman_p == pytest.approx(np.mean((sums**2).sum(axis=1) >= (ours**2).sum()))
    assert tests.nemenyi_p(0) == pytest.approx([np.mean(np.ptp(sums, axis=1) >= abs(ours[0] - own)) for own in ours])


def test_seven_wins_of_eight_have_the_p_of_the_sign_test():
    tests = ranked([[0, 1]] * 7 + [[1, 0]])
    assert tests.friedman_p == tests.nemenyi_p(0)[1] == pytest.approx(stats.binomtest(7, 8).pvalue)


def test_many_problems_come_close_to_the_usual_approximations():
    values = np.random.default_rng(0).normal(size=(60, 7)) + 0.07 * np.arange(7)
    assert ranked(values).friedman_p == pytest.approx(stats.friedmanchisquare(*values.T).pvalue, abs=0.01)
    theirs = scikit_posthocs.posthoc_nemenyi_friedman(values).to_numpy()[0]
    assert ranked(values).nemenyi_p(0) == pytest.approx(theirs, abs=0.025)


@pytest.mark.parametrize("shape", [(12, 3), (14, 5)], ids=str)
def test_a_pair_is_significant_just_if_it_lies_beyond_the_critical_difference(shape):
    tests = ranked(results(*shape))
    beyond = tests.mean_ranks - tests.mean_ranks[0] > tests.critical_difference(0.05) + 1e-9
    assert beyond.any()
    assert beyond.tolist() == (tests.nemenyi_p(0) < 0.05).tolist()


def test_settings_that_tie_everywhere_do_not_differ():
    assert ranked(np.zeros((5, 3))).friedman_p == 1
