import subprocess
from itertools import product

import numpy as np
import pytest
import sympy

from cgpcore.runs.run import Budget
from cgplab.fitting.fit import fit
from cgplab.models.export.formats import Format
from cgplab.problems.problem import built_in_problem
from exports import exported, graph_of, readable

EVERY_GATE = """\
n3 = x0 & x1
n4 = x0 | x2
n7 = n3 ^ n4
n8 = ~(x1 & x1)
n9 = ~(n8 | x2)
n11 = ~(n7 ^ n9)
y0 = n7
y1 = n11
y2 = x1
y3 = n7"""
ROWS = np.array(list(product([False, True], repeat=3)))
INPUTS, OUTPUTS = ["A[0]", "wire", "n0"], ["sum", "2nd", "o/p", "logic"]


def table_of_every_gate():
    a, b, c = ROWS.T
    first = (a & b) != (a | c)
    return np.column_stack([first, first == (b & ~c), b, first])


def run(form):
    namespace = {}
    exec(exported(form, EVERY_GATE, INPUTS, OUTPUTS), namespace)  # noqa: S102
    return namespace


def test_exported_python_gives_the_table():
    module = run(Format.PYTHON)
    np.testing.assert_array_equal(module["predict"](ROWS.astype(int)), table_of_every_gate())
    assert module["OUTPUTS"] == OUTPUTS


def test_exported_sympy_gives_the_table():
    outputs, symbols = run(Format.SYMPY)["outputs"], [sympy.Symbol(name) for name in INPUTS]
    found = [[bool(outputs[name].subs(zip(symbols, row, strict=True))) for name in OUTPUTS] for row in ROWS.tolist()]
    np.testing.assert_array_equal(found, table_of_every_gate())


def test_the_graph_has_a_node_for_each_gate_after_its_sources():
    nodes = graph_of(EVERY_GATE, INPUTS, OUTPUTS).nodes
    assert [node.label for node in nodes] == [*INPUTS, "and", "or", "xor", "nand", "nor", "xnor", *OUTPUTS]
    assert all(source < i for i, node in enumerate(nodes) for source in node.sources)


def test_a_gate_or_an_output_never_takes_the_name_of_an_input():
    assert readable("n5 = x0 & x1\ny0 = n5", ["n0", "a"], ["a"]) == "n0_ = n0 & a\na_ = n0_"


def test_a_netlist_has_only_names_that_its_format_can_hold():
    assert ".inputs a_b _u00e9_u005c\n" in exported(Format.BLIF, "y0 = x0", ["a b", "é\\"])


def is_equivalent(yosys, folder, form, expression, inputs, outputs, rows, table):
    """Yosys matches the ports by name, and proves with a SAT solver that no row tells the two apart."""
    lines = [".model table", f".inputs {' '.join(inputs)}", f".outputs {' '.join(outputs)}"]
    for name, column in zip(outputs, table.T, strict=True):
        lines += [f".names {' '.join(inputs)} {name}", *(f"{''.join(map(str, row * 1))} 1" for row in rows[column])]
    (folder / "table.blif").write_text("\n".join([*lines, ".end\n"]))
    (folder / "circuit").write_text(exported(form, expression, inputs, outputs) + "\n")
    script = f"read_blif table.blif; read_{form} circuit; miter -equiv -flatten table circuit m; sat -prove trigger 0 m"
    log = subprocess.check_output([yosys, "-p", script], cwd=folder, text=True)
    assert "SAT proof finished" in log
    return "SUCCESS" in log


@pytest.mark.system
@pytest.mark.parametrize("form", [Format.VERILOG, Format.BLIF])
def test_a_netlist_is_equivalent_to_its_table_and_to_no_other(program, tmp_path, form):
    table = table_of_every_gate()
    assert is_equivalent(program("yosys"), tmp_path, form, EVERY_GATE, INPUTS, OUTPUTS, ROWS, table)
    table[5, 1] ^= True
    assert not is_equivalent(program("yosys"), tmp_path, form, EVERY_GATE, INPUTS, OUTPUTS, ROWS, table)


@pytest.mark.system
@pytest.mark.parametrize("form", [Format.VERILOG, Format.BLIF])
def test_the_netlist_of_an_evolved_multiplier_multiplies(program, tmp_path, form):
    record = fit(built_in_problem("multiply2"), Budget(evaluations=50_000))
    pairs = list(product(range(4), repeat=2))
    rows = np.array([[a & 1, a & 2, b & 1, b & 2] for a, b in pairs], bool)
    table = np.array([[a * b >> bit & 1 for bit in range(4)] for a, b in pairs], bool)
    names = ["a0", "a1", "b0", "b1"], ["p0", "p1", "p2", "p3"]
    assert is_equivalent(program("yosys"), tmp_path, form, record["expression"], *names, rows, table)


def test_a_model_that_has_the_escapes_of_yosys_in_its_names_gets_its_own_names_back():
    module = {"name": "\\4bit", "ports": [["\\1a[0]", "\\1a[1]"], ["\\2y"]]}
    text = exported(Format.VERILOG, "y0 = x1", ["\\1a[0]", "\\1a[1]"], ["\\2y"], {"module": module})
    for part in ("module \\4bit  (", "input [1:0] \\1a ;", "assign \\2y  = \\1a [1];"):
        assert part in text
