"""`kind: drift` as a search, held to the rules of the contract for all searches and to its own."""

import re

import numpy as np
import pytest

import naive
from cgpcore.catalogue import BUILT_IN
from cgpcore.circuits.circuit import Circuit
from cgpcore.runs.run import Budget, Run
from cgpcore.runs.settings import SettingError, resolve
from cgpcore.tasks.netlist import Netlist
from cgpcore.tasks.truth_table import TruthTable
from cgplab.problems.problem import built_in_problem
from naive_circuits import all_rows, numbers, outputs_of, random_circuit, random_function

ROWS, WANTED, CARE, TABLE = random_function(0, 5, 3, cared=0.8)
PRODUCT = built_in_problem("multiply3").task


def netlist(circuit):
    names = (tuple(f"{letter}{i}" for i in range(count)) for letter, count in (("a", circuit.inputs), ("z", 12)))
    return Netlist(circuit, *names)


WIDE = netlist(random_circuit(1, 40, 300, 12))
CASES = {
    "table": (TABLE, {}),
    "sampled": (built_in_problem("add6").task, {"objective": "depth"}),
    "approximate": (PRODUCT, {"max_error": 4}),
    "netlist": (WIDE, {"functions": ["aig"]}),
}
every_case = pytest.mark.parametrize(("task", "settings"), CASES.values(), ids=CASES)


def started(task, budget, seed=0, checkpoint=None, **given):
    kind = BUILT_IN.kinds["drift", task.family]
    settings, _ = resolve(kind.settings(BUILT_IN), given)
    kind.check(task, settings, BUILT_IN)
    return Run(kind.start(task, settings, seed, BUILT_IN), budget, checkpoint)


def finished(task, evaluations=20_000, seed=0, **settings):
    run = started(task, Budget(evaluations=evaluations), seed, **settings)
    run.advance()
    return run.outcome()


def table_of(function, inputs):
    rows = all_rows(inputs)
    return TruthTable.from_rows(rows, function(*rows.T)[:, None])


@every_case
@pytest.mark.parametrize("limit", [{"evaluations": 1}, {"evaluations": 1001}, {"iterations": 3}])
def test_a_budget_is_exact(task, settings, limit):
    run, [(name, count)] = started(task, Budget(**limit), **settings), limit.items()
    run.advance()
    assert (run.outcome()["stop_reason"], run.outcome()[name], run.outcome()["solved"]) == (name, count, True)


@every_case
def test_checkpoints_never_change_the_result(task, settings):
    budget = Budget(evaluations=40_000)
    run = started(task, budget, 5, **settings)
    while run.stop_reason is None:
        run.search.advance(1)
        run = started(task, budget, 5, {name: array.copy() for name, array in run.checkpoint().items()}, **settings)
    resumed, straight = run.outcome(), finished(task, 40_000, 5, **settings)
    assert (resumed["expression"], resumed["extra"]) == (straight["expression"], straight["extra"])


def test_seeds_differ():
    assert finished(TABLE, 2000, seed=0)["expression"] != finished(TABLE, 2000, seed=1)["expression"]


LINES = {
    "nand": r"~\(\w+ & \w+\)",
    "nor": r"~\(\w+ \| \w+\)",
    "and not": r"\w+ & \w+|~\w+",
    "aig": r"\w+ & \w+",
    "xaig": r"\w+ [&^] \w+",
    "and xor": r"\w+ [&^] \w+",
    "mux": r"\(\w+ & \w+\) \| \(~\w+ & \w+\)",
}


@pytest.mark.parametrize(("gates", "line"), LINES.items(), ids=LINES)
def test_the_stored_circuit_is_right_and_its_gates_and_depth_are_those_of_its_text(gates, line):
    outcome = finished(TABLE, 5000, functions=gates.split())
    assert not ((naive.circuit_outputs(outcome["expression"], ROWS) != WANTED) & CARE).any()
    levels, count = {}, 0
    for name, text in (each.split(" = ") for each in outcome["expression"].splitlines()):
        is_gate = bool(re.fullmatch(line, text))
        assert is_gate or re.fullmatch(r"~?\w+" if "aig" in gates else r"\w+|~0", text)
        levels[name], count = is_gate + max(levels.get(each, 0) for each in re.findall(r"\w+", text)), count + is_gate
    assert (outcome["active_nodes"], outcome["extra"]["gates"]) == (count, count)
    assert outcome["extra"]["depth"] == max(levels.values())
    assert outcome["extra"]["history"]["gates"][-1] == count


@pytest.mark.parametrize(("gates", "fewest"), [("xaig", 5), ("aig", 7), ("nand", 9), ("xor maj", 3)])
def test_a_full_adder_gets_its_fewest_gates(gates, fewest):
    total = all_rows(3).sum(axis=1)
    adder = TruthTable.from_rows(all_rows(3), np.column_stack([total % 2 == 1, total > 1]))
    assert finished(adder, functions=gates.split())["active_nodes"] == fewest


def test_gates_that_cannot_express_everything_serve_where_they_can():
    majority, parity = table_of(lambda a, b, c: 1 * a + b + c > 1, 3), table_of(lambda a, b, c: a ^ b ^ c, 3)
    assert finished(majority, functions=["and", "or"])["active_nodes"] == 4
    assert finished(parity, functions=["xor"])["active_nodes"] == 2
    for table, gates, lacking in ((parity, ["and", "or"], "an inverter"), (majority, ["xor"], "and, or")):
        with pytest.raises(SettingError, match=f"functions: .*add {lacking}"):
            finished(table, functions=gates)
    for gates in (["and", "or"], ["xor"]):
        with pytest.raises(SettingError, match=r"functions: .*add"):
            finished(built_in_problem("add2").task, functions=gates)


def test_depth_is_traded_for_gates_and_a_limit_out_of_reach_is_not_called_solved():
    task = built_in_problem("add4").task
    small, quick, bounded, missed = (
        finished(task, 60_000, **each) for each in ({}, {"objective": "depth"}, {"max_depth": 6}, {"max_depth": 2})
    )
    assert quick["extra"]["depth"] <= bounded["extra"]["depth"] <= 6 < small["extra"]["depth"]
    assert small["active_nodes"] <= bounded["active_nodes"] <= quick["active_nodes"]
    assert (bounded["solved"], missed["solved"]) == (True, False)


@pytest.mark.parametrize("bounds", [{"max_error": 5}, {"mean_error": 1.5}, {"max_error": 8, "mean_error": 1}])
def test_each_circuit_of_a_front_has_the_errors_that_it_claims(bounds):
    outcome, rows = finished(PRODUCT, 60_000, **bounds), all_rows(6)
    front = outcome["extra"]["front"]
    for entry in front:
        errors = abs(
            numbers(naive.circuit_outputs(entry["expression"], rows)) - numbers(rows[:, :3]) * numbers(rows[:, 3:])
        )
        assert (entry["worst_error"], entry["mean_error"]) == (errors.max(), errors.mean())
        assert errors.max() <= bounds.get("max_error", 63)
        assert errors.mean() <= bounds.get("mean_error", 63)
    assert (front[0]["worst_error"], front[-1]["expression"]) == (0, outcome["expression"])
    assert (np.diff([entry["gates"] for entry in front]) < 0).all()
    assert front[-1]["gates"] < 0.8 * front[0]["gates"]


def test_a_netlist_of_many_inputs_shrinks_and_does_the_same():
    outcome, rows = finished(WIDE, functions=["xaig"]), np.random.RandomState(0).rand(2000, 40) < 0.5
    np.testing.assert_array_equal(naive.circuit_outputs(outcome["expression"], rows), outputs_of(WIDE.circuit, rows))
    assert outcome["active_nodes"] < len(WIDE.circuit)


@pytest.mark.parametrize("task", [TABLE, WIDE], ids=["table", "netlist"])
def test_a_wrong_circuit_is_never_given_out(task):
    search = started(task, Budget(1), functions=["xaig"]).search
    search._race.best = Circuit(search.best.inputs, search.best.gates, search.best.outputs ^ 1)
    with pytest.raises(RuntimeError, match="is wrong"):
        search.solution()


def test_a_search_goes_on_from_a_given_circuit():
    first = finished(TABLE)
    assert finished(TABLE, 1, start=first["expression"])["active_nodes"] <= first["active_nodes"]


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        (TABLE, {"functions": ["aig", "xor"]}, "aig is a whole set"),
        (TABLE, {"start": "y0 = x0"}, "no circuit with the problem's 3 outputs"),
        (TABLE, {"start": "y0 = x0\ny1 = x0\ny2 = x0"}, "output bits wrong"),
        (TABLE, {"start": "y0 = x0\ny1 = x0\ny2 = x0", "max_error": 1}, "worst error of 7"),
        (WIDE, {"mean_error": 1}, "at most 20 inputs"),
    ],
)
def test_what_cannot_be_done_is_refused_before_the_search(task, settings, message):
    with pytest.raises(SettingError, match=message):
        started(task, Budget(1), **settings)


def test_a_table_whose_first_circuit_is_too_large_is_refused():
    words = np.random.RandomState(0).randint(0, 2**64, (2**11, 5), np.uint64)
    inputs = built_in_problem("parity17").task
    table = TruthTable(inputs.inputs, words, words | ~words, inputs.input_names, tuple("abcde"))
    with pytest.raises(SettingError, match="first circuit would pass the limit of 100,000 gates"):
        started(table, Budget(1))
