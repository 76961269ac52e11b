"""A plug-in's function as a gate."""

from itertools import product

import numpy as np
import pytest

import naive
from cgpcore.catalogue import BUILT_IN
from cgpcore.expressions.own_gates import own_gate
from cgpcore.plugin import function
from cgpcore.runs.settings import SettingError
from cgpcore.tasks.truth_table import TruthTable
from cgplab.problems.families import bits
from naive_networks import SUMS
from searches import checked, finish


@function
def implies(a, b):
    return not a or b


@function
def toffoli(a, b, c):
    return a ^ (b & c)


def test_a_plug_ins_gates_build_a_circuit_that_is_stored_without_them():
    rows, catalogue = bits(np.arange(16), 4), BUILT_IN.extended([*implies.parts, *toffoli.parts])
    wanted = np.column_stack([rows[:, 3] ^ (rows[:, 0] & rows[:, 1]), rows[:, 2] <= rows[:, 0]])
    task, settings = TruthTable.from_rows(rows, wanted), {"functions": ["implies", "toffoli"], "catalogue": catalogue}
    outcome = finish(task, budget={"evaluations": 10**5}, **settings)
    assert (naive.circuit_outputs(outcome["expression"], rows) == wanted).all()
    again = finish(task, budget={"evaluations": 1}, start=outcome["expression"], **settings)
    assert (again["solved"], again["active_nodes"]) == (True, outcome["active_nodes"])
    with pytest.raises(SettingError, match="'toffoli' is a gate"):
        checked(SUMS, "es", catalogue, functions=["toffoli"])


def test_every_function_of_three_bits_is_written_and_computed_as_its_table():
    rows, gates = np.array(list(product((False, True), repeat=3))), 0
    for table in product((False, True), repeat=8):
        if gate := own_gate(lambda a, b, c, table=table: table[4 * a + 2 * b + c], 3):
            written = naive.circuit_outputs(f"y0 = {gate.sign.format('x0', 'x1', 'x2')}", rows)
            assert tuple(written[:, 0]) == tuple(gate.numpy(*rows.T)) == table
            gates += 1
    assert gates == 218  # Those that depend on all three.


@pytest.mark.parametrize("meaning", [lambda a, b: a / b, lambda a, b: a + b / 2, lambda a, b: a, lambda a, b: "no"])
def test_a_function_that_makes_no_bit_of_both_bits_is_no_gate(meaning):
    assert own_gate(meaning, 2) is None
