"""Which measure decides, on each family of problems, and what the report says of an uneven comparison."""

import csv
import json

import numpy as np
import pytest

from cgplab.cli.summaries import print_results
from cgplab.errors import InputError
from cgplab.reporting.fairness import budget_text
from cgplab.reporting.figures import progress, solutions
from cgplab.reporting.provenance import unmet_requests
from cgplab.reporting.results import read_results
from cgplab.reporting.summary import summary_of
from cgplab.reporting.tables.differences import differences_table
from cgplab.reporting.tables.main import main_tables
from cgplab.reporting.verdict import verdict_on
from cgplab.store.folder import Folder
from reporting.synthetic import (
    BUDGET,
    ENGINE,
    boolean_runs,
    cell,
    compare,
    compared,
    custom_runs,
    gamma,
    regression_runs,
    words,
    write,
)

SPREAD = np.linspace(0, 1, 20)


def summary(path, runs, **report):
    results = read_results(write(path, runs, **report))
    return list(csv.DictReader(summary_of(results, compare(results, ENGINE)).splitlines()))


def broods():
    """The large brood needs a tenth of the iterations, and five times the evaluations."""
    small, large = cell("small", offspring=4), cell("large", offspring=200)
    return {large: boolean_runs(large, gamma(50)), small: boolean_runs(small, gamma(500))}


def adders():
    lean, exact = cell("lean", "adder", price=0.5), cell("exact", "adder", price=0.1)
    history = [{"evaluations": [1, 100], "iterations": [0, 25], "depth": [9, 3]}] * 20
    return {
        exact: custom_runs(exact, SPREAD - 3, error=SPREAD, test_score=SPREAD + 1, history=history),
        lean: custom_runs(lean, SPREAD - 5, error=SPREAD + 2, test_score=SPREAD + 7, history=history),
    }


def test_broods_of_different_sizes_are_ranked_by_evaluations_and_the_interval_columns_stay_in_iterations(tmp_path):
    small, large = summary(tmp_path, broods())
    assert (small["label"], small["measure"]) == ("small", "evaluations")
    assert float(small["estimate"]) == pytest.approx(4 * gamma(500).mean() + 1)
    assert float(large["hpdi_low"]) < gamma(50).mean() < float(large["hpdi_high"]) < 100


def test_iterations_decide_when_asked_for_with_a_warning_of_their_unequal_cost(tmp_path):
    verdict = verdict_on(compared(tmp_path, broods(), measure="iterations")[0])
    assert (verdict.winner, verdict.problem) == ("large", "parity3, by iterations")
    assert "An iteration costs from 4 to 200 evaluations" in verdict.warnings[0]


@pytest.mark.parametrize("objective", ["seconds", "gates"])
def test_the_report_ranks_by_what_tuning_minimised(tmp_path, objective):
    cells = [cell("a"), cell("b")]
    folder = write(tmp_path, {each: boolean_runs(each, gamma(500)) for each in cells})
    study = {"problem": "parity3", "label": "a", "method": "grid", "objective": objective, "best": {"nodes": 50}}
    study |= {"score": 1.0, "unsolved": 0, "runs": 1, "trials": []}
    folder.write_json("tuning.json", {"tuning": "x", "confirmed": tmp_path.name, "studies": [study]})
    assert compared(tmp_path, None)[0].measure.name == objective


def test_with_half_of_the_runs_unsolved_only_a_lower_bound_is_given(tmp_path):
    only = cell("only", seeds=8)
    runs = {only: boolean_runs(only, [20_000, 40_000, 50_000, 90_000, *[np.inf] * 4])}
    (row,) = summary(tmp_path, runs)
    assert [row[name] for name in ("mean_iterations", "posterior_mean_iterations", "hpdi_high")] == ["", "", ""]
    assert float(row["hpdi_low"]) < float(row["mean_iterations_at_least"]) == 75_000
    assert (float(row["success_rate"]), float(row["ert_iterations"])) == (0.5, 150_000)
    assert "cannot bound its mean from above. It needs at least 75,000" in words(compared(tmp_path, None)[0])


def test_a_run_that_converged_unsolved_leaves_the_mean_unbounded(tmp_path):
    only = cell("only")
    runs = boolean_runs(only, [*gamma(500, 19), np.inf])
    runs[-1] |= {"stop_reason": "converged", "iterations": 300}
    assert summary(tmp_path, {only: runs})[0]["hpdi_high"] == ""


def test_a_ranking_by_gates_says_who_had_other_gates_or_did_not_minimise(tmp_path):
    cells = [cell("a", functions=["nand"], minimize=False), cell("b", functions=["nand", "xor"], minimize=True)]
    runs = {each: boolean_runs(each, gamma(500)) for each in cells}
    gates, idle = verdict_on(compared(tmp_path, runs, measure="gates")[0]).warnings
    assert "different gates" in gates
    assert "a stopped at the first correct circuit" in idle


def test_unequal_budgets_are_named(tmp_path):
    cells = [cell("a"), cell("b", budget={"iterations": 2 * BUDGET})]
    (warning,) = verdict_on(compared(tmp_path, {each: boolean_runs(each, gamma(500)) for each in cells})[0]).warnings
    assert warning.endswith("100,000 iterations for a; 200,000 iterations for b.")


def test_a_budget_of_one_is_in_the_singular():
    assert budget_text({"iterations": 1, "seconds": 30}) == "1 iteration or 30 seconds"


@pytest.mark.parametrize(("count", "warned"), [({}, True), ({"count": "all"}, True), ({"count": "changed"}, False)])
def test_a_search_that_pays_for_unchanged_genes_is_named(tmp_path, count, warned):
    cells = [cell("es"), cell("climber", kind="climb", **count)]
    warnings = verdict_on(compared(tmp_path, {each: boolean_runs(each, gamma(500)) for each in cells})[0]).warnings
    assert any("climber paid for candidates" in warning for warning in warnings) == warned


def test_gates_rank_an_unsolved_run_last_however_small_it_is(tmp_path):
    wrong, right = cell("wrong"), cell("right")
    runs = {wrong: [run | {"active_nodes": 1} for run in boolean_runs(wrong, [np.inf] * 20)]}
    runs[right] = [run | {"active_nodes": 9} for run in boolean_runs(right, gamma(500))]
    assert words(compared(tmp_path, runs, measure="gates")[0]).startswith(
        "right is best Its median number of gates is 9"
    )


def test_searches_that_shrink_a_circuit_are_ranked_and_printed_by_gates_and_depth(tmp_path, capsys):
    runs = {}
    for each, gates in ((cell("large", kind="drift"), 30), (cell("small", kind="drift"), 20)):
        extra = json.dumps({"gates": gates, "depth": 7, "front": [{"gates": gates}]})
        runs[each] = [run | {"extra": extra, "active_positions": []} for run in boolean_runs(each, [BUDGET] * 20)]
    (comparison,) = compared(tmp_path, runs)
    assert next(main_tables([comparison])).flat()[0][-2:] == ["Gates", "Depth"]
    assert words(comparison).startswith("small is best")
    assert not [
        *progress.active_nodes(comparison),
        *solutions.front(comparison),
        *progress.solved_against_effort(comparison),
    ]
    print_results(tmp_path)
    assert capsys.readouterr().out.splitlines()[2].split()[4:6] == ["20", "7"]


def test_seconds_on_formulas_that_nothing_fits_exactly_are_a_plain_cost(tmp_path):
    quick, slow = cell("quick", "boston"), cell("slow", "boston")
    runs = {
        slow: [run | {"seconds": 9.0} for run in regression_runs(slow, SPREAD)],
        quick: regression_runs(quick, SPREAD),
    }
    assert words(compared(tmp_path, runs, measure="seconds")[0]).startswith("quick is best")


@pytest.mark.parametrize(
    ("report", "winner"),
    [
        ({}, "lean"),
        ({"measure": "error"}, "exact"),
        ({"measure": "error", "better": "higher"}, "lean"),
        ({"measure": "score"}, "lean"),
        ({"measure": "test_score", "better": "lower"}, "exact"),
    ],
)
def test_a_users_problem_is_ranked_by_its_loss_or_by_a_value_that_it_records(tmp_path, report, winner):
    assert words(compared(tmp_path, adders(), **report)[0]).startswith(f"{winner} is best")


def test_a_value_that_falls_as_the_loss_rises_asks_which_way_is_better(tmp_path):
    (warning,) = verdict_on(compared(tmp_path, adders(), measure="error")[0]).warnings
    assert "'better: higher'" in warning


def test_a_users_problem_is_printed_tabled_and_drawn(tmp_path, capsys):
    (comparison,) = compared(tmp_path, adders())
    print_results(tmp_path)
    assert capsys.readouterr().out.splitlines()[2].split()[:7] == ["adder", "lean", "20", "0", "-4.5", "2.5", "7.5"]
    header, lean, _ = next(main_tables([comparison])).in_numbers()
    row = dict(zip(header, lean, strict=True))
    assert [row[name] for name in ("Loss", "error", "Test score", "price")] == pytest.approx([-4.5, 2.5, 7.5, 0.5])
    (history,), (solution, _) = progress.histories(comparison), solutions.solutions(comparison)
    assert history.figure.axes[0].lines[0].get_ydata()[[0, -1]].tolist() == [9, 3]
    assert "a loss of −5" in solution.caption
    assert "y1 = " in solution.notes[0][1]


def test_a_measure_that_no_run_has_is_refused_with_the_nearest(tmp_path):
    with pytest.raises(InputError, match=r"no run of .* has a value 'eror'.*error"):
        compared(tmp_path, adders(), measure="eror")


def test_a_problem_without_the_measure_keeps_its_own_and_says_so(tmp_path):
    comparisons = compared(tmp_path, adders() | broods(), measure="error")
    assert [each.measure.name for each in comparisons] == ["error", "evaluations"]
    assert "on parity3 have no value of error" in next(unmet_requests(read_results(Folder(tmp_path)), comparisons))


def test_each_setting_meets_the_control(tmp_path):
    needed = {"fast": gamma(100), "usual": gamma(1000), "same": gamma(1000)[::-1], "slow": gamma(10_000)}
    runs = {(each := cell(label)): boolean_runs(each, iterations) for label, iterations in needed.items()}
    rows = {row["label"]: row for row in summary(tmp_path, runs, control="usual")}
    assert "The control, usual, loses significantly to fast, and beats slow." in words(compared(tmp_path, None)[0])
    assert float(rows["slow"]["effect_high"]) < 0.5 < float(rows["fast"]["effect_low"])
    assert (rows["same"]["against"], rows["usual"]["against"]) == ("usual", "")


def test_tables_show_only_the_settings_that_differ_and_a_plug_ins_among_them(tmp_path):
    cells = [cell("a"), cell("b", mutation="burst", size=3)]
    comparisons = compared(tmp_path, {each: boolean_runs(each, [5]) for each in cells})
    header = next(main_tables(comparisons)).flat()[0]
    assert {"mutation", "size", "nodes"} & set(header) == {"mutation", "size"}
    assert ["parity3", "size", "3", "b"] in differences_table(comparisons).flat()
