import csv
import json

import numpy as np
import pytest

from cgplab.reporting.provenance import caveats
from cgplab.reporting.published import published_values
from cgplab.reporting.results import read_results
from cgplab.reporting.summary import summary_of
from cgplab.reporting.tables.beside import published_table, tuning_table
from cgplab.reporting.tables.main import main_tables
from cgplab.store.folder import Folder
from reporting.synthetic import (
    BUDGET,
    ENGINE,
    boolean_runs,
    cell,
    compare,
    compared,
    gamma,
    regression_runs,
    words,
    write,
)


def boolean(path, **iterations):
    cells = {cell(label): values for label, values in iterations.items()}
    return compared(path, {each: boolean_runs(each, values) for each, values in cells.items()})[0]


@pytest.mark.parametrize(
    ("iterations", "said"),
    [
        ({"a": [5], "b": [9]}, "With one seed"),
        ({"a": gamma(500), "b": gamma(500)}, "the same result on every seed"),
        ({"a": gamma(500)}, "nothing to compare"),
        ({"a": [np.inf] * 5, "b": [np.inf] * 5}, "nothing was solved"),
        ({"a": [7, np.inf, np.inf]}, "the data cannot bound its mean from above"),
        ({"a": [0, 0, 0]}, "an interval needs two runs that differ"),
        ({"a": gamma(500), "b": gamma(500)[::-1]}, "a and b tie Their wins and losses balance"),
        ({"a": [1, 1, 3], "b": [2, 2, 2]}, "a leads, but not clearly"),
        ({"a": gamma(500), "b": gamma(5000, 12), "c": []}, "the 12 seeds that all settings have. This leaves out 1"),
    ],
)
def test_the_verdict_says_what_limits_it(tmp_path, iterations, said):
    assert said in words(boolean(tmp_path, **iterations))


def test_unsolved_runs_raise_the_mean_above_the_plain_one(tmp_path):
    needed = gamma(70_000)
    measures = boolean(tmp_path, a=needed).ranking[0].numbers
    assert measures["mean_iterations"] > measures["mean_iterations_at_least"] == np.minimum(needed, BUDGET).mean()


def test_a_run_that_went_on_to_minimise_counts_its_iterations_until_solved(tmp_path):
    small = cell("small", minimize=True)
    runs = [run | {"extra": json.dumps({"iterations_to_solve": 40})} for run in boolean_runs(small, [900, 900])]
    assert compared(tmp_path, {small: runs})[0].ranking[0].numbers["mean_iterations"] == 40


def test_runs_are_paired_by_seed_when_some_are_missing(tmp_path):
    better, worse, scores = cell("better", "boston"), cell("worse", "boston"), np.linspace(0.1, 0.9, 20)
    runs = {better: regression_runs(better, scores + 0.001)[2:], worse: regression_runs(worse, scores)[:-2]}
    (paired_test,) = compared(tmp_path, runs)[0].paired_tests
    assert (paired_test.seeds, paired_test.won) == (16, True)


def test_the_test_score_decides_and_few_seeds_are_called_too_few(tmp_path):
    overfit, sound = cell("overfit", "boston"), cell("sound", "boston")
    runs = {overfit: [run | {"train_r2": 0.99} for run in regression_runs(overfit, [0.5] * 5)]}
    (comparison,) = compared(tmp_path, runs | {sound: regression_runs(sound, [0.8] * 5)})
    assert words(comparison).startswith("sound leads, but not clearly")
    assert "With 5 seeds no difference can reach that level" in words(comparison)


def test_without_test_rows_the_training_score_decides(tmp_path):
    only = cell("only", "boston")
    assert "median training R² is 0.500" in words(compared(tmp_path, {only: regression_runs(only, [None] * 3)})[0])


def test_a_split_is_ranked_apart_and_shown_side_by_side(tmp_path):
    runs, noise = {}, np.random.default_rng(0).normal(0, 0.01, (4, 20))
    for row, (label, constants, centre) in enumerate(
        [("a", False, 0.9), ("b", False, 0.5), ("a", True, 0.7), ("b", True, 0.703)]
    ):
        each = cell(label, "boston", swept=["constants"], constants=constants)
        runs[each] = regression_runs(each, centre + noise[row])
    (table,) = filter(len, main_tables(compared(tmp_path, runs, split_by=["constants"])))
    header, first, second = table.flat()
    without, with_ = (header.index(f"Test R² (constants={value})") for value in ("false", "true"))
    assert (first[without].bold, first[without].underlined, second[without].bold) == (True, True, False)
    assert (second[with_].bold, second[with_].underlined) == (True, False)


def test_a_large_sweep_features_each_label_at_its_best_and_draws_the_chosen_labels(tmp_path):
    cells = [cell(label, swept=["nodes"], nodes=nodes) for label in "ab" for nodes in range(10, 70, 10)]
    runs = {each: boolean_runs(each, gamma(3 ** (each.params["nodes"] // 10) * 10, 8)) for each in cells}
    (comparison,) = compared(tmp_path, runs, labels=["b"])
    assert {ranked.title for ranked in comparison.featured} == {"a nodes=10", "b nodes=10"}
    assert [ranked.title for ranked in comparison.drawn] == ["b nodes=10"]
    assert [len(table) for table in filter(len, main_tables([comparison]))] == [2, 12]


def test_a_published_row_must_agree_with_the_settings_that_it_names(tmp_path):
    rows = [
        {"problem": "boston", "label": "a", "constants": value, "mean_length": value} for value in ("false", "true")
    ]
    cells = [cell("A", "boston", constants=True), cell("b", "boston", constants=True), cell("a", "boston")]
    results = read_results(write(tmp_path, {each: [] for each in cells}, published=rows))
    assert list(published_values(results).values()) == [{"mean_length": "true"}, {}, {}]


def test_a_mistyped_published_column_is_named_and_puts_no_value_beside_the_wrong_setting(tmp_path):
    rows = [{"problem": "parity3", "label": "a", "node": size, "solved": size} for size in ("10", "20")]
    results = read_results(write(tmp_path, {cell("a", nodes=size): [] for size in (10, 20)}, published=rows))
    assert list(published_values(results).values()) == [{}, {}]
    assert list(caveats(results))[-2:] == [
        "These published columns name no setting and no measure, and are ignored: node.",
        "For 2 settings, several published rows fit, and none is shown.",
    ]


def test_any_measure_can_stand_beside_its_published_value(tmp_path):
    only, rows = cell("a", seeds=2), [{"problem": "parity3", "label": "a", "solved": "75"}]
    results = read_results(write(tmp_path, {only: boolean_runs(only, [200, 400])}, published=rows))
    assert published_table(results, compare(results, ENGINE)).in_numbers()[1] == ["parity3", "a", 2, 75]


def tuned(folder):
    study = {"problem": "parity3", "label": "a", "method": "tpe", "objective": "iterations", "best": {"nodes": 50}}
    study |= {"score": 120.0, "unsolved": 0, "runs": 10, "trials": []}
    folder.write_json("tuning.json", {"tuning": "search", "confirmed": "search-tuned", "studies": [study]})
    return folder


@pytest.mark.parametrize("name", ["search", "search-tuned"])
def test_after_tuning_either_folder_reports_the_confirmed_runs_beside_the_score_in_tuning(tmp_path, name):
    winner = cell("a", seeds=2)
    write(tmp_path / "search-tuned", {winner: boolean_runs(winner, [200, 400])})
    results = read_results(tuned(Folder(tmp_path / name)))
    assert list(map(str, tuning_table(results).flat()[1][-4:])) == ["120", "10/10", "300", "2/2"]
    (row,) = csv.DictReader(summary_of(results, compare(results, ENGINE)).splitlines())
    assert (row["tuning_score"], row["confirmed_score"]) == ("120.0", "300.0")


def test_a_setting_that_was_edited_after_tuning_confirms_no_winner(tmp_path):
    edited = cell("a", seeds=2, nodes=400)
    results = read_results(tuned(write(tmp_path / "search-tuned", {edited: boolean_runs(edited, [200, 400])})))
    assert tuning_table(results).sections[0][1][0][-2:] == ["–", "–"]


def test_winners_that_are_not_confirmed_yet_are_called_so(tmp_path):
    assert "no runs on new seeds in the folder search-tuned" in next(
        caveats(read_results(tuned(Folder(tmp_path / "search"))))
    )
