import json
from pathlib import Path

import numpy as np
import pytest

from cgplab.analysis.chains import effective_size, hpdi, r_hat
from cgplab.analysis.ranking import chance_of_largest, orders_of, plackett_luce_weights, sample_weights

REFERENCE = json.loads(Path(__file__).with_name("cmpbayes_posteriors.json").read_text())["calvo"]


@pytest.mark.parametrize("case", REFERENCE)
def test_weights_agree_with_cmpbayes_within_monte_carlo_error(case):
    draws = sample_weights(orders_of(np.array(REFERENCE[case]["input"]["metrics"])))
    sizes = effective_size(draws)
    assert r_hat(draws).max() < 1.01
    for setting, theirs in enumerate(REFERENCE[case]["posterior"]["weights"]):
        ours, error = draws[:, :, setting], np.hypot(theirs["sd"] / np.sqrt(sizes[setting]), theirs["mcse_mean"])
        assert ours.mean() == pytest.approx(theirs["mean"], abs=4 * error)
        assert hpdi(ours) == pytest.approx(theirs["hdi95"], abs=0.3 * theirs["sd"])


def test_two_settings_follow_the_beta_posterior():
    scores = np.array([[0, 1]] * 7 + [[1, 0]] * 3)
    assert plackett_luce_weights(scores)[0] == pytest.approx(8 / 12, abs=0.01)
    assert chance_of_largest(sample_weights(orders_of(scores)))[0] == pytest.approx(0.887, abs=0.02)


def test_ties_do_not_favour_the_first_setting():
    assert plackett_luce_weights(np.full((300, 3), np.inf)) == pytest.approx(1 / 3, abs=0.06)


def test_unsolved_runs_rank_last_and_by_loss():
    assert orders_of(np.array([[np.inf, np.inf, 9e9]]), np.array([[0.2, 0.1, 0.3]])).tolist() == [[2, 1, 0]]


def test_the_same_scores_give_the_same_weights():
    assert (plackett_luce_weights(np.ones((4, 3))) == plackett_luce_weights(np.ones((4, 3)))).all()


def test_a_lone_setting_has_all_the_weight():
    assert plackett_luce_weights(np.ones((3, 1))).tolist() == [1]


def test_chains_mix_even_when_every_seed_gives_the_same_order():
    draws = sample_weights(orders_of(np.tile(np.arange(4), (75, 1))))
    assert r_hat(draws).max() < 1.02
    assert effective_size(draws).min() > 300
