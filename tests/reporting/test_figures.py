import numpy as np
import pytest

from cgpcore.expressions.parsing import parse
from cgplab.analysis.engines import engine_named
from cgplab.models.export.graph import graph_of
from cgplab.reporting.figures import posteriors, progress, solutions, sweeps
from cgplab.reporting.figures.canvas import styled
from cgplab.reporting.figures.graph import drawing_of, layers_of
from cgplab.reporting.results import read_results
from reporting.synthetic import boolean_runs, cell, circuit, compare, regression_runs, write


def comparison_of(path, runs):
    return compare(read_results(write(path, runs)), engine_named("builtin"))[0]


def test_a_run_that_has_ended_keeps_its_last_loss_in_the_bands():
    curves = [(np.array([1, end]), np.array([0.5, 0.0])) for end in range(10, 120, 10)]
    grid, (low, median, high) = progress.bands_of(curves, 110)
    assert [grid[band == 0][0] for band in (low, median, high)] == pytest.approx([20, 60, 100], rel=0.03)


def test_ten_lines_differ_without_their_colour_and_a_log_axis_says_so(tmp_path):
    cells = [cell(f"label {number}", seeds=2) for number in range(10)]
    (plot,) = progress.solved_against_effort(
        comparison_of(tmp_path, {each: boolean_runs(each, [5, 9]) for each in cells})
    )
    (axes,) = plot.figure.axes
    assert len({line.get_marker() for line in axes.lines}) == 10
    assert axes.get_xlabel() == "Iterations (log scale)"


def test_active_shares_cover_the_whole_genome(tmp_path):
    only = cell("only", nodes=4)
    runs = boolean_runs(only, [5, 6])
    runs[0]["active_positions"], runs[1]["active_positions"] = [0, 1], [0]
    assert progress.active_shares(comparison_of(tmp_path, {only: runs}).ranking[0].setting).tolist() == [1, 0.5, 0, 0]


def test_the_front_holds_the_best_formula_of_at_most_each_length(tmp_path):
    only = cell("only", "boston")
    setting = comparison_of(tmp_path, {only: regression_runs(only, [0.7, 0.8, np.nan])}).ranking[0].setting
    lengths, scores = solutions.median_front(setting, "test_r2")
    assert lengths.tolist() == list(range(3, 16))
    assert scores[[0, 3, 4]] == pytest.approx([0.7 - 1 / 9, 0.7 - 1 / 9, 0.7 - 1 / 49])


def test_the_test_score_has_no_say_in_which_formula_is_shown(tmp_path):
    only = cell("only", "boston")
    runs = regression_runs(only, [0.9, 0.5])
    runs[1]["train_r2"] = 0.999
    assert [row for *_, row in solutions.best_runs(comparison_of(tmp_path, {only: runs}))] == [1]


def test_a_sweep_plots_each_value_against_its_result(tmp_path):
    cells = [cell("a", swept=["nodes"], nodes=nodes) for nodes in (30, 10, 20)]
    runs = {each: boolean_runs(each, [each.params["nodes"] * 7]) for each in cells}
    (plot,) = sweeps.sweeps(comparison_of(tmp_path, runs))
    assert plot.figure.axes[0].lines[0].get_xydata().tolist() == [[10, 70], [20, 140], [30, 210]]


def test_a_sweep_over_numbers_and_words_has_the_numbers_first_and_in_order(tmp_path):
    cells = [cell("a", "boston", swept=["population"], population=size) for size in ("auto", 64, 256)]
    (plot,) = sweeps.sweeps(comparison_of(tmp_path, {each: regression_runs(each, [0.5]) for each in cells}))
    assert [label.get_text() for label in plot.figure.axes[0].get_xticklabels()] == ["64", "256", "auto"]


def test_a_sweep_of_formulas_has_a_panel_for_training_and_one_for_testing(tmp_path):
    cells = [cell("a", "boston", swept=["population"], population=size) for size in (10, 20)]
    runs = {each: regression_runs(each, [0.5]) for each in cells}
    for each, (run,) in runs.items():
        run.update(train_r2=each.params["population"] / 20, test_r2=0.25)
    (plot,) = sweeps.sweeps(comparison_of(tmp_path, runs))
    assert [axes.lines[0].get_ydata().tolist() for axes in plot.figure.axes] == [[0.5, 1], [0.25, 0.25]]


def test_trials_get_a_panel_for_each_setting_of_any_type():
    trials = [{"params": {"rate": 0.1**n, "functions": ["and", str(n)]}, "score": n, "unsolved": 0} for n in range(4)]
    study = {"problem": "p", "label": "a", "objective": "loss", "best": trials[0]["params"], "trials": trials}
    (plot,) = sweeps.trials(study)
    assert [axes.get_xlabel() for axes in plot.figure.axes] == ["rate (log scale)", "functions"]


def test_every_edge_of_a_circuit_of_600_gates_runs_to_the_right():
    graph = graph_of(parse(circuit(600), 3), ["a", "b", "c"])
    layers = layers_of(graph)
    assert all(
        layers[source] < layer for layer, node in zip(layers, graph.nodes, strict=True) for source in node.sources
    )
    assert sum(len(marks.get_offsets()) for marks in drawing_of(graph).axes[0].collections) > 500


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("outcome", [0, np.inf, np.nan, 1.0], ids=["at once", "unsolved", "not finite", "exact"])
def test_a_lone_extreme_run_is_drawn_without_a_warning(tmp_path, outcome):
    only = cell("only", "parity3" if outcome in (0, np.inf) else "boston")
    (run,) = (boolean_runs if only.family == "boolean" else regression_runs)(only, [outcome])
    if outcome == 1:
        run |= {"solved": True, "expression": "x0", "curve": [{"evaluations": 1, "seconds": 0.0, "loss": 0.0}]}
    comparison = comparison_of(tmp_path, {only: [run]})
    drawers = posteriors.intervals, progress.solved_against_effort, progress.convergence, solutions.solutions
    with styled():
        for plot in (plot for draw in drawers for plot in draw(comparison)):
            plot.figure.draw_without_rendering()
            assert "nan" not in plot.caption


@pytest.mark.parametrize(("unsolved", "title"), [(0, "Mean iterations"), (1, "Place"), (3, "Mean loss")])
def test_tunings_star_is_on_the_lowest_point(unsolved, title):
    winner = {"params": {"nodes": 9}, "score": 50, "unsolved": unsolved // 3 * 3, "loss": 0.1, "place": 1}
    other = {"params": {"nodes": 5}, "score": 40 if unsolved else 60, "unsolved": unsolved, "loss": 0.2, "place": 2}
    study = {"problem": "p", "label": "a", "objective": "iterations", "method": "tpe", "runs": 3}
    (plot,) = sweeps.trials(study | {"best": winner["params"], "trials": [other, winner]})
    *_, rest, star = (line.get_ydata() for line in plot.figure.axes[0].lines if len(line.get_ydata()))
    assert star < rest
    assert plot.figure.axes[0].get_ylabel().startswith(title)
    assert ("fewest unsolved runs" in plot.caption) == (title == "Place")
