"""One order feeds every statement. Ties stay ties, and only numbers of the same meaning are compared."""

import csv
import json
from functools import partial

import numpy as np
import pytest

from cgplab.analysis.engines import Engine
from cgplab.analysis.gamma import mean_posterior
from cgplab.analysis.ranking import sample_weights
from cgplab.cli.summaries import print_results
from cgplab.reporting.figures import progress, solutions
from cgplab.reporting.findings import findings_of
from cgplab.reporting.results import read_results
from cgplab.reporting.summary import summary_of
from cgplab.reporting.tables.main import main_tables
from cgplab.reporting.tables.overall import overall_tables
from cgplab.reporting.verdict import verdict_across, verdict_on
from reporting.statements import sized_results, tells_apart
from reporting.synthetic import ENGINE, boolean_runs, cell, compared, custom_runs, gamma, regression_runs, words, write

HASTY = Engine("hasty", partial(sample_weights, draws=30), mean_posterior)
"""Its few draws swap close settings far more often than the real engine's do."""
SPREAD = np.linspace(0.1, 0.9, 20)


def random_runs(rng):
    """Close settings with many ties and unsolved runs, on problems of every family."""
    runs, seeds = {}, rng.integers(1, 14)
    labels, lead = "cadb"[: rng.integers(2, 5)], rng.choice([0, 1, 3])
    for problem in rng.choice(["parity3", "parity4", "boston", "yacht", "adder"], rng.integers(2, 4), replace=False):
        for number, label in enumerate(labels):
            each, levels = cell(label, str(problem), seeds), rng.integers(4, size=seeds) + lead * (number != 1)
            if each.family == "boolean":
                own = boolean_runs(each, np.where(levels > 2, np.inf, 30.0**levels))
                runs[each] = [run | {"loss": run["loss"] * rng.integers(1, 3)} for run in own]
            else:
                make = regression_runs if each.family == "regression" else custom_runs
                runs[each] = make(each, (1 - 2.0**levels / 99 if make is regression_runs else levels**3).tolist())
    return runs


def bold(rows):
    return {str(row[0]) for row in rows if row[0].bold}


@pytest.mark.parametrize("seed", range(25))
def test_no_two_statements_of_a_report_disagree_on_a_leader(tmp_path, capsys, seed):
    results = read_results(write(tmp_path, random_runs(np.random.default_rng(seed)), control="a"))
    findings = findings_of(results, HASTY)
    summary = list(csv.DictReader(summary_of(results, findings.comparisons).splitlines()))
    tabled = {title: rows for table in main_tables(findings.comparisons) for title, rows in table.sections}
    print_results(tmp_path)
    printed = [line.split() for line in capsys.readouterr().out.splitlines() if line]
    cards = {each.problem: set(verdict_on(each).leaders) for each in findings.comparisons}
    for comparison in findings.comparisons:
        problem, leaders = comparison.problem, cards[comparison.problem]
        rows = [row for row in summary if row["problem"] == problem]
        assert {row["label"] for row in rows[: len(leaders)]} == leaders == bold(tabled[problem])
        assert {row["label"] for row in rows if row["place"] == "1"} == leaders
        assert {line[1] for line in printed if line[0] == problem and line[-2] in ("1", "=1")} == leaders
        assert {str(row[0]) for row in tabled[problem] if any(entry.bold for entry in row)} == leaders
        for column in ("p_best", "p_largest_weight"):
            assert {float(row[column]) for row in rows[: len(leaders)]} == {max(float(row[column]) for row in rows)}
        for paired_test in comparison.paired_tests + comparison.against_control:
            assert not (paired_test.lost and paired_test.ranked.title in leaders)
            assert not (paired_test.won and paired_test.rival.title in leaders)
        assert next(solutions.best_runs(comparison))[0].title in leaders
    for suite in findings.suites:
        ranks, problems, _ = overall_tables([suite])
        leaders, rows = set(verdict_across(suite).leaders), ranks.sections[0][1]
        assert bold(rows) == leaders == {str(row[0]) for row in rows if str(row[1]) == str(rows[0][1])}
        assert all(each.p_best <= suite.chances[0].p_best for each in suite.chances)
        for problem, _, *entries in problems.sections[0][1][:-1]:
            assert {title for title, entry in zip(suite.titles, entries, strict=True) if entry.bold} == cards[problem]


def test_equal_results_are_a_tie_with_equal_chances():
    findings = findings_of(sized_results(np.full((3, 3, 6), 9.0), np.random.default_rng(0)), ENGINE)
    for verdict in verdict_on(findings.comparisons[0]), verdict_across(findings.suites[0]):
        assert (verdict.winner, verdict.headline) == ("s0, s1 and s2", "tie")
    chances = [each.chances for each in findings.comparisons[0].ranking] + findings.suites[0].chances
    assert [each.p_largest for each in chances] == pytest.approx([1 / 3] * 6)
    assert not tells_apart(findings)


@pytest.mark.parametrize(("losses", "p", "is_best"), [(1, 18 / 256, False), (0, 2 / 256, True)])
def test_few_problems_get_exact_tests(losses, p, is_best):
    gates = np.array([[[9.0], [8]]] * losses + [[[8], [9]]] * (8 - losses))
    findings = findings_of(sized_results(gates, np.random.default_rng(0)), HASTY)
    (suite,) = findings.suites
    assert suite.tests.friedman_p == pytest.approx(p)
    assert (verdict_across(suite).headline == "is best") == tells_apart(findings) == is_best


def test_exact_formulas_do_not_differ_by_rounding(tmp_path):
    runs = {
        (each := cell(label, "boston")): regression_runs(each, [r2] * 20) for label, r2 in [("a", 1 - 1e-14), ("b", 1)]
    }
    assert words(compared(tmp_path, runs)[0]).startswith("a and b tie")


def drifted(label, gates, depth=9, **params):
    each, errors = (
        cell(label, kind="drift", **params),
        {"worst_error": 8, "mean_error": 3} if params.get("max_error") else {},
    )
    extras = [json.dumps({"gates": gates + seed, "depth": depth - seed % 3} | errors) for seed in range(20)]
    return {each: [run | {"extra": extra} for run, extra in zip(boolean_runs(each, [9] * 20), extras, strict=True)]}


def test_circuits_under_different_bounds_are_ranked_apart_and_an_inexact_one_is_called_so(tmp_path):
    runs = drifted("exact", 30) | drifted("rough", 9, max_error=8) | drifted("zero", 40, max_error=0)
    exact, rough, shallow = compared(tmp_path, runs | drifted("shallow", 50, max_depth=9))
    assert [each.title for each in exact.ranking] == ["exact", "zero"]
    assert (rough.title, shallow.title) == ("parity3, max_error=8", "parity3, max_depth=9")
    assert "An inexact circuit, wrong by up to 8" in next(solutions.solutions(rough)).caption


def test_each_settings_best_solution_is_chosen_by_the_deciding_measure(tmp_path):
    (comparison,) = compared(tmp_path, drifted("small", 20) | drifted("shallow", 30, depth=5), measure="depth")
    assert [(ranked.title, row) for ranked, _, row in solutions.best_runs(comparison)] == [
        ("shallow", 2),
        ("small", 2),
    ]


@pytest.mark.parametrize("measure", ["loss", "test_r2"])
def test_formulas_that_were_fitted_to_different_losses_are_compared_by_r_squared(tmp_path, measure):
    squared, relative = cell("squared", "boston"), cell("relative", "boston", loss="relative")
    runs = {relative: [run | {"loss": 1e-5} for run in regression_runs(relative, SPREAD / 9)]}
    (comparison,) = compared(tmp_path, runs | {squared: regression_runs(squared, SPREAD)}, measure=measure)
    assert words(comparison).startswith("squared is best")
    assert len(list(progress.convergence(comparison))) == 2


def test_evaluations_of_different_sorts_are_neither_an_equal_budget_nor_a_measure(tmp_path):
    runs = {}
    for kind, scores in ("cgp-laws", SPREAD), ("es", SPREAD / 2):
        each = cell(kind, "boston", kind=kind, budget={"evaluations": 5000})
        runs[each] = [run | {"stop_reason": "evaluations"} for run in regression_runs(each, scores)]
    verdict = verdict_on(compared(tmp_path / "default", runs)[0])
    assert (verdict.headline, "different sorts" in verdict.warnings[0]) == ("leads, but on unequal budgets", True)
    assert compared(tmp_path / "asked", runs, measure="evaluations")[0].measure.name == "seconds"


def test_where_nothing_is_solved_the_tests_go_by_the_loss_as_the_ranking_does(tmp_path):
    cells = {cell("far"): 0.3, cell("near"): 0.1}
    runs = {each: [run | {"loss": loss} for run in boolean_runs(each, [np.inf] * 20)] for each, loss in cells.items()}
    (paired_test,) = compared(tmp_path, runs)[0].paired_tests
    assert (paired_test.ranked.title, paired_test.effect.chance, paired_test.outcome) == ("near", 1, "better")


def test_a_users_problem_that_gets_solved_is_ranked_by_the_cost_of_that(tmp_path):
    runs = {}
    for each, mean in (cell("slow", "adder"), 9000), (cell("quick", "adder"), 300):
        own = zip(custom_runs(each, [0] * 20), gamma(mean), strict=True)
        runs[each] = [run | {"solved": True, "evaluations": int(spent)} for run, spent in own]
    assert words(compared(tmp_path, runs)[0]).startswith("quick is best It solved 20 of 20")


def test_a_setting_whose_runs_all_failed_ranks_last(tmp_path):
    broken, sound = cell("broken", "boston"), cell("sound", "boston")
    folder = write(tmp_path, {broken: [], sound: regression_runs(sound, SPREAD)})
    failure = {"problem": "boston", "label": "broken", "error": "ValueError"}
    folder.write_failures({broken.run_ids([seed])[0]: failure | {"seed": seed} for seed in range(20)})
    assert words(compared(tmp_path, None)[0]).startswith("sound is best")
