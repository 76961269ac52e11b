"""Comparisons over several problems."""

import numpy as np
import pytest

from cgplab.reporting.figures import overall
from cgplab.reporting.figures.canvas import styled
from cgplab.reporting.findings import findings_of
from cgplab.reporting.results import read_results
from cgplab.reporting.tables.overall import overall_tables
from cgplab.reporting.verdict import verdict_across
from reporting.synthetic import ENGINE, boolean_runs, cell, regression_runs, write

SEEDS = np.arange(1.0, 4)


def suites_of(path, runs, control=""):
    return findings_of(read_results(write(path, runs, control=control)), ENGINE).suites


def circuits(problems, **needed):
    cells = {cell(label, f"p{n}", seeds=3): each * SEEDS for n in range(problems) for label, each in needed.items()}
    return {each: boolean_runs(each, iterations) for each, iterations in cells.items()}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    (only,) = suites_of(tmp_path_factory.mktemp("suite"), circuits(12, slow=900, fast=100, usual=300), "slow")
    return only


def test_the_setting_that_wins_everywhere_has_mean_rank_one_and_is_best(suite):
    assert (suite.titles, suite.tests.mean_ranks.tolist()) == (["fast", "usual", "slow"], [1, 2, 3])
    assert (verdict_across(suite).winner, verdict_across(suite).headline) == ("fast", "is best")


def test_the_tables_hold_the_ranks_the_chances_and_each_problems_result(suite):
    ranks, problems, pairs = (table.in_numbers() for table in overall_tables([suite]))
    fast = dict(zip(ranks[0], ranks[1], strict=True))
    assert fast["p(best)"] > 0.9
    assert fast["p against control"] == suite.tests.nemenyi_p(2)[0] < 0.001
    assert problems[1][1:] == ["p0", "iterations", 200, 1, 600, 2, 1800, 3]
    assert [row[1:4] for row in pairs[1:]] == [["fast", "usual", 1], ["fast", "slow", 2], ["usual", "slow", 1]]


def test_the_distribution_of_running_times_rises_first_for_the_fastest_and_ends_with_all_targets(suite):
    with styled():
        (distribution,), (diagram,) = overall.runtime_distribution(suite), overall.critical_difference(suite)
    fast, usual, slow = (line.get_ydata() for line in distribution.figure.axes[0].lines)
    assert fast.mean() > usual.mean() > slow.mean()
    assert (slow[0], slow[-1]) == (0, pytest.approx(1))
    assert [text.get_text() for text in diagram.figure.axes[0].texts] == ["fast (1.00)", "usual (2.00)", "slow (3.00)"]


def test_four_problems_are_too_few_for_a_clear_verdict(tmp_path):
    (few,) = suites_of(tmp_path, circuits(4, slow=900, fast=100))
    assert verdict_across(few).headline == "leads, but not clearly"


def test_each_family_is_ranked_apart_and_then_all_together_without_what_some_problems_lack(tmp_path):
    runs = circuits(2, a=100, b=300)
    for problem in ("boston", "yacht"):
        for label, score in {"a": 0.5, "b": 0.7, "forest": 0.9}.items():
            each = cell(label, problem, seeds=3)
            runs[each] = regression_runs(each, [score] * 3)
    found = {each.title: (each.titles, each.left_out) for each in suites_of(tmp_path, runs)}
    assert found == {
        "Circuits": (["a", "b"], []),
        "Formulas": (["forest", "b", "a"], []),
        "All problems": (["a", "b"], ["forest"]),
    }


def test_settings_that_solved_nothing_are_ranked_by_their_loss(tmp_path):
    runs = circuits(2, far=np.inf, near=np.inf, solver=100)
    runs |= {each: [run | {"loss": 0.01} for run in own] for each, own in runs.items() if each.label == "near"}
    assert suites_of(tmp_path, runs)[0].titles == ["solver", "near", "far"]


def test_a_bar_joins_each_largest_group_within_the_critical_difference():
    assert overall.cliques(np.array([1, 1.5, 2, 2.8, 5]), 1.1) == [(0, 2), (2, 3)]


def test_a_target_is_hit_when_the_loss_first_reaches_it():
    curve = np.array([1, 10, 50]), np.array([8.0, 4.0, 2.0])
    assert overall.hitting_times([curve], np.array([5, 2, 1])).tolist() == [[10, 50, np.inf]]
