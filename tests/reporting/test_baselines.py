"""Results from outside, from their CSV file to the verdict."""

import numpy as np
import pytest

from cgplab.errors import InputError
from cgplab.experiment.outside_results import read_baselines
from cgplab.reporting.page import report
from cgplab.reporting.verdict import verdict_on
from reporting.synthetic import boolean_runs, cell, compared, custom_runs, gamma, regression_runs, words, write

CLEAN = "problem,label,seed,test_r2,evaluations\nboston,forest,0,0.75,12000\nboston,forest,1,-1.5,900\n"


def read(tmp_path, text):
    (tmp_path / "outside.csv").write_text(text, encoding="utf-8")
    return read_baselines(tmp_path / "outside.csv", ["boston", "parity3", "adder"])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffMy results\n\nProblem;Label;SEED;Test R²;Evaluations\n"
        "Boston;forest;0;0,75;12.000\n;;;;\nboston;forest;1;−1,5;900",
        "seed,problem,label,test_r2,evaluations,formula\n"
        '0.0,boston,forest,7.5e-1,"12,000",x+1\n1, boston, forest, -1.5, 900, x\n',
        CLEAN.replace(",", "\t") + "tower\tforest\t0\t0.5\t1\n",
    ],
    ids=["clean", "German spreadsheet", "with text", "with another problem"],
)
def test_a_file_gives_the_same_values_however_it_was_saved(tmp_path, text):
    values = {"test_r2": [0.75, -1.5], "evaluations": [12_000, 900]}
    assert read(tmp_path, text) == [{"problem": "boston", "label": "forest", "seeds": [0, 1], "values": values}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("seed", "run"), "needs a header with the columns problem, label and seed"),
        (CLEAN.replace(",1,", ",0,"), "line 3: repeats the problem, label and seed of line 2"),
        (CLEAN.replace(",1,", ",1.5,"), "line 3: seed must be a whole number"),
        (CLEAN.replace("-1.5", "poor"), "line 3: test_r2 is 'poor', which is no number"),
        (CLEAN.replace("900", ""), "line 3: evaluations must be a number from 0"),
        (CLEAN.replace("boston", "bostn"), "no row for a problem of this experiment"),
        (CLEAN.replace("evaluations", "test_r2"), "two columns called 'test_r2'"),
        ("problem;label;seed;seconds\nboston;a;0;1,234\n", "decimals or thousands"),
        ("problem,label,seed\nboston,a,0\n", "has no results for a on boston"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_rows_of_a_mistyped_problem_are_not_left_out_in_silence(tmp_path, capsys):
    assert read(tmp_path, CLEAN.replace("boston", "bostn", 1))[0]["seeds"] == [1]
    assert "leaving out the rows of 'bostn'" in capsys.readouterr().err


def lines(header, rows):
    return "\n".join([f"problem,label,seed,{header}", *rows])


def test_a_baseline_is_paired_by_seed_and_takes_part_in_the_tests_and_figures(tmp_path):
    ours, scores = cell("ours", "boston"), np.linspace(0.1, 0.9, 20)
    rows = [f"boston,forest,{seed},{scores[seed] + 0.001 if seed else 'nan'}" for seed in reversed(range(20))]
    baselines = read(tmp_path, lines("test_r2", rows))
    page = report(write(tmp_path, {ours: regression_runs(ours, scores)}, baselines=baselines).path).read_text()
    assert "<strong>forest</strong> is best" in page
    assert "The results of forest come from a file" in page
    assert "20 runs on 1 problem" in page


def test_a_baseline_on_a_circuit_is_ranked_by_evaluations_if_it_says_which_runs_were_solved(tmp_path):
    rows = [f"parity3,told,{seed},{seed + 1},yes" for seed in range(20)]
    rows += [f"parity3,silent,{seed},1," for seed in range(20)]
    ours, baselines = cell("ours"), read(tmp_path, lines("evaluations,solved", rows))
    (comparison,) = compared(tmp_path, {ours: boolean_runs(ours, gamma(500))}, baselines=baselines)
    assert words(comparison).startswith("told is best It solved 20 of 20 runs and needs 10.5 evaluations")
    assert "This leaves out silent" in words(comparison)


def test_a_baseline_may_give_a_value_that_a_users_problem_records(tmp_path):
    ours, baselines = cell("ours", "adder"), read(tmp_path, lines("Error", [f"adder,other,{n},1" for n in range(20)]))
    runs = {ours: custom_runs(ours, [0] * 20, Error=[2] * 20)}
    assert verdict_on(compared(tmp_path, runs, baselines=baselines, measure="Error")[0]).winner == "other"


def test_an_estimator_that_met_its_time_cap_is_named_and_has_no_evaluations_to_miscount(tmp_path):
    ours = cell("ours", "boston", budget={"evaluations": 5000})
    forest = cell("forest", "boston", kind="sklearn", estimator="Forest", budget={"seconds": 1})
    capped = dict.fromkeys(("iterations", "evaluations", "length", "expression")) | {"stop_reason": "seconds"}
    runs = {ours: regression_runs(ours, [0.5] * 3)}
    runs[forest] = [run | capped for run in regression_runs(forest, [0.0] * 3, model="none")]
    _, cap = verdict_on(compared(tmp_path, runs)[0]).warnings
    assert cap.startswith("forest was stopped at its time cap in 3 of 3 runs. It had no model in 3 of them")


@pytest.mark.parametrize("failed", ["nan,", ",", "inf,2", ",2", "N/A,nan"])
def test_a_baseline_that_fails_on_a_whole_problem_ranks_last_there(tmp_path, failed):
    rows = [
        f"{problem},rival,{seed},{cells}"
        for problem, cells in [("parity3", "-1,2"), ("adder", failed)]
        for seed in (0, 1)
    ]
    circuit, own = cell("ours", seeds=2), cell("ours", "adder", seeds=2)
    runs = {circuit: boolean_runs(circuit, [5, 6]), own: custom_runs(own, [7, 8])}
    write(tmp_path, runs, baselines=read(tmp_path, lines("loss,seconds", rows)), measure="loss")
    places = [[(ranked.title, ranked.place) for ranked in each.ranking] for each in compared(tmp_path, None)]
    assert places == [[("rival", 1), ("ours", 2)], [("ours", 1), ("rival", 2)]]
