"""Exports of recurrent programs keep their state."""

import ctypes
import subprocess

import numpy as np
import pytest
import sympy

from cgpcore.expressions.parsing import parse
from cgplab.errors import InputError
from cgplab.models.export.formats import Format
from cgplab.models.model import solution_of
from cgplab.models.predicting import predict
from cgplab.readers.tables.options import TableOptions
from exports import exported, graph_of, readable, to_sympy
from naive_networks import SIGNAL, STREAM, text_in_time

NETWORK = """\
r0 = n9[t - 1]
r1 = n4[t - 1]
n4 = sigmoid(0.5 * x0 + (-1.25) * r0) / (2.0 + relu(r1))
n9 = tanh(1.5 * r1 + 0.75 * x1)
y0 = 2.0 * n4 - r0"""
ADDER = """\
r0 = n5[t - 1]
r1 = n3[t - 1]
n2 = x0 ^ x1
n3 = n2 ^ r0
n5 = (x0 & x1) | (r0 & (x0 | x1))
y0 = n3
y1 = r1"""
NAMES, PORTS = ["a", "r0"], ["sum", "clock"]


def module_of(form, text):
    exec(exported(form, text, NAMES), namespace := {})  # noqa: S102
    return namespace


@pytest.mark.parametrize(("text", "rows"), [(NETWORK, SIGNAL), (ADDER, STREAM)], ids=["network", "circuit"])
def test_python_goes_on_from_call_to_call_until_it_is_reset(text, rows):
    module, expected = module_of(Format.PYTHON, text), text_in_time(text, rows).squeeze()
    for _ in range(2):
        found = np.concatenate([module["predict"](rows[:5]), module["predict"](rows[5:])])
        np.testing.assert_allclose(found, expected, rtol=1e-12)
        module["reset"]()


def test_c_does_so_too(program, tmp_path):
    (tmp_path / "model.c").write_text(exported(Format.C, NETWORK, NAMES) + "\n")
    flags = "-std=c99", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"
    subprocess.run([program("cc"), *flags, "model.c", "-o", "model.so", "-lm"], cwd=tmp_path, check=True)
    library = ctypes.CDLL(str(tmp_path / "model.so"))
    library.predict.restype = ctypes.c_double
    for _ in range(2):
        found = [library.predict((ctypes.c_double * 2)(*row)) for row in SIGNAL]
        np.testing.assert_allclose(found, text_in_time(NETWORK, SIGNAL)[:, 0], rtol=1e-12)
        library.reset()


def test_sympy_gets_one_step_in_time():
    outputs, memory, found = module_of(Format.SYMPY, NETWORK)["outputs"], [0, 0], []
    step = sympy.lambdify(sympy.symbols("a r0 r0_ r1"), [outputs[name] for name in ("y0", "next r0_", "next r1")])
    for row in SIGNAL:
        value, *memory = step(*row, *memory)
        found.append(value)
    np.testing.assert_allclose(found, text_in_time(NETWORK, SIGNAL)[:, 0], rtol=1e-12)
    with pytest.raises(InputError, match="no single formula"):
        to_sympy(NETWORK, NAMES)


def test_predict_takes_a_files_rows_as_steps_in_time(tmp_path):
    np.savetxt(tmp_path / "rows.csv", SIGNAL, delimiter=",", header="a,b", comments="")
    found = predict(solution_of({"expression": NETWORK, "features": ["a", "b"]}), tmp_path / "rows.csv", TableOptions())
    np.testing.assert_allclose(found, text_in_time(NETWORK, SIGNAL)[:, 0], rtol=1e-12)


def test_people_are_shown_where_each_memory_is_read_and_written():
    assert readable(NETWORK, NAMES).splitlines()[0].startswith("r0_ = n")
    assert "[t - 1]" in exported(Format.LATEX, NETWORK, NAMES)
    ends = [node.label for node in graph_of(ADDER, ["a", "b"], PORTS).nodes if node.role != "operator"]
    assert ends == ["a", "b", "r0", "r1", "sum", "clock", "next r0", "next r1"]


def test_pruning_keeps_what_only_a_delay_needs():
    pruned = parse(ADDER.replace("y0 = n3\ny1", "n7 = ~x0\ny0"), 2).pruned()
    assert (len(pruned.operations()), len(pruned.delays())) == (3, 2)
    np.testing.assert_array_equal(pruned.outputs(STREAM)[:, 0], text_in_time(ADDER, STREAM)[:, 1])


@pytest.mark.parametrize("form", [Format.VERILOG, Format.BLIF, Format.AIGER])
def test_a_netlist_has_a_register_for_each_delay(program, tmp_path, form):
    """Yosys proves that, from its first state, it answers these inputs with these outputs."""
    text, steps = exported(form, ADDER, ["a", "b"], ["sum", "late"]), 12
    (tmp_path / "circuit").write_bytes(text if isinstance(text, bytes) else f"{text}\n".encode())
    rows = np.hstack([STREAM, text_in_time(ADDER, STREAM)])[:steps].astype(int)
    given = " ".join(f"-set-at {t} a {a} -set-at {t} b {b}" for t, (a, b, _, _) in enumerate(rows, 1))
    script = f"read_{form} circuit; proc; sat -seq {steps} {given} -show sum,late"
    log = subprocess.check_output([program("yosys"), "-p", script], cwd=tmp_path, text=True)
    cells = [line.split() for line in log.splitlines()]
    found = [[int(cell[2]) for cell in cells if cell[1:2] == [name]] for name in ("\\sum", "\\late")]
    assert found == rows[:, 2:].T.tolist()
