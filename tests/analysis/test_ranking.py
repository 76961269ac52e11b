import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from cgplab.analysis.chains import effective_size, hpdi, r_hat
from cgplab.analysis.ranking import chance_of_largest, in_order, sample_weights

REFERENCE = json.loads(Path(__file__).with_name("cmpbayes_posteriors.json").read_text())["calvo"]


def plackett_luce_weights(costs):
    return sample_weights(costs).mean(axis=(0, 1))


@pytest.mark.parametrize("case", REFERENCE)
def test_weights_agree_with_cmpbayes_within_monte_carlo_error(case):
    draws = sample_weights(np.array(REFERENCE[case]["input"]["metrics"]))
    sizes = effective_size(draws)
    assert r_hat(draws).max() < 1.01
    for setting, theirs in enumerate(REFERENCE[case]["posterior"]["weights"]):
        ours, error = draws[:, :, setting], np.hypot(theirs["sd"] / np.sqrt(sizes[setting]), theirs["mcse_mean"])
        assert ours.mean() == pytest.approx(theirs["mean"], abs=4 * error)
        assert hpdi(ours) == pytest.approx(theirs["hdi95"], abs=0.3 * theirs["sd"])


def test_two_settings_follow_the_beta_posterior():
    scores = np.array([[0, 1]] * 7 + [[1, 0]] * 3)
    assert plackett_luce_weights(scores)[0] == pytest.approx(8 / 12, abs=0.01)
    assert chance_of_largest(sample_weights(scores))[0] == pytest.approx(0.887, abs=0.02)


def test_ties_do_not_favour_the_first_setting():
    assert plackett_luce_weights(np.full((300, 3), np.inf)) == pytest.approx(1 / 3, abs=0.06)


def test_ties_are_no_evidence():
    costs = np.array([[0, 1]] * 2 + [[1, 1]] * 50)
    assert chance_of_largest(sample_weights(costs))[0] == pytest.approx(7 / 8, abs=0.02)


def test_with_ties_the_posterior_is_that_of_the_sum_over_all_tied_orders():
    costs = np.array([[0, 0, 1, 2], [0, 1, 1, 2], [0, 0, 0, 1], [1, 0, 2, 2], [0, 2, 1, 1], [0, 0, 1, 1]] * 2)
    weights, likelihood = np.random.default_rng(0).dirichlet(np.ones(4), 100_000), 1
    for seed in costs:
        allowed = [weights[:, order] for order in permutations(range(4)) if (np.diff(seed[list(order)]) >= 0).all()]
        likelihood *= sum((own / own[:, ::-1].cumsum(axis=1)[:, ::-1]).prod(axis=1) for own in allowed)
    assert plackett_luce_weights(costs) == pytest.approx(np.average(weights, axis=0, weights=likelihood), abs=0.012)


def test_chances_are_averaged_among_settings_that_tie_or_that_the_draws_swapped():
    assert in_order(np.array([0.09, 0.41, 0.39, 0.11]), np.array([3, 1, 1, 4])) == pytest.approx([0.1, 0.4, 0.4, 0.1])


def test_the_same_scores_give_the_same_weights():
    assert (plackett_luce_weights(np.ones((4, 3))) == plackett_luce_weights(np.ones((4, 3)))).all()


def test_a_lone_setting_has_all_the_weight():
    assert plackett_luce_weights(np.ones((3, 1))).tolist() == [1]


def test_chains_mix_even_when_every_seed_gives_the_same_order():
    draws = sample_weights(np.tile(np.arange(4), (75, 1)))
    assert r_hat(draws).max() < 1.02
    assert effective_size(draws).min() > 250
