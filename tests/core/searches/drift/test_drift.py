"""`kind: drift` as a search, beyond the contract for all searches."""

import re
from pathlib import Path

import numpy as np
import pytest

import naive
from cgpcore.circuits.circuit import Circuit
from cgpcore.runs.settings import SettingError
from cgpcore.tasks.truth_table import TruthTable
from cgplab.problems.problem import built_in_problem, file_problem
from cgplab.readers.tables.options import TableOptions
from naive_circuits import all_rows, numbers, random_function, random_netlist, worst_error
from searches import finish, start

ROWS, WANTED, CARE, TABLE = random_function(0, 5, 3, cared=0.8)
PRODUCT = built_in_problem("multiply3").task
WIDE = random_netlist(1, 40, 300, 12)
PINS = Path(__file__).parents[2] / "pins"


def finished(task, evaluations=20_000, seed=0, **settings):
    return finish(task, "drift", seed, {"evaluations": evaluations}, **settings)


def table_of(function, inputs):
    rows = all_rows(inputs)
    return TruthTable.from_rows(rows, function(*rows.T)[:, None])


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


@pytest.mark.parametrize(
    ("name", "gates", "size"),
    [
        ("multiply3", "xaig", 25),
        ("multiply3", "aig", 33),
        ("multiply4", "xaig", 58),
        ("compare4.blif", "aig", 17),
        ("add12.blif", "xaig", 12 * 5),
        ("add12.blif", "aig", 12 * 7),
    ],
)
def test_real_circuits_shrink_to_these_sizes(name, gates, size):
    """The adder has too many inputs for a table, so windows alone must find its twelve smallest full adders."""
    task = (file_problem(PINS / name, TableOptions()) if name.endswith(".blif") else built_in_problem(name)).task
    first, last = (finished(task, evaluations, functions=[gates], max_depth="none") for evaluations in (1, 50_000))
    assert first["active_nodes"] > size >= last["active_nodes"]
    assert worst_error(task, last["expression"]) == 0


@pytest.mark.parametrize("task", [TABLE, WIDE], ids=["table", "netlist"])
def test_a_wrong_circuit_is_never_given_out(task):
    search = start(task, "drift", functions=["xaig"]).search
    search._halving.best = Circuit(search.best.inputs, search.best.gates, search.best.outputs ^ 1)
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
        start(task, "drift", **settings)


def test_a_table_whose_first_circuit_is_too_large_is_refused():
    words = np.random.RandomState(0).randint(0, 2**64, (2**11, 5), np.uint64)
    inputs = built_in_problem("parity17").task
    table = TruthTable(inputs.inputs, words, words | ~words, inputs.input_names, tuple("abcde"))
    with pytest.raises(SettingError, match="first circuit would pass the limit of 100,000 gates"):
        start(table, "drift")
