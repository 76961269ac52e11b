"""The number whose error `fit` bounds, and bounds that it misses."""

import json
import re

import numpy as np
import pytest
from typer.testing import CliRunner

from cgpcore.expressions.parsing import parse
from cgplab.errors import InputError
from fitting.app import APP
from naive_circuits import all_rows, numbers

ADDER = """\
module add3(input [2:0] a, b, output cout, output [2:0] sum, output same);
assign {cout, sum} = a + b, same = a == b;
endmodule
module smul3(input signed [2:0] a, b, output signed [5:0] y);
assign y = a * b;
endmodule
"""
HALF_ADDER = ".model half\n.inputs a b\n.outputs {1} {0}\n.names a b {0}\n01 1\n10 1\n.names a b {1}\n11 1\n"
ROWS = all_rows(6)
A, B = numbers(ROWS[:, :3]), numbers(ROWS[:, 3:])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "parts.v").write_text(ADDER)
    return tmp_path


def cgplab(line):
    return CliRunner().invoke(APP, line, catch_exceptions=False)


def fitted(arguments, evaluations=40_000):
    """What is printed beside the record, and the record's `extra`."""
    result = cgplab(f"fit {arguments} --evaluations {evaluations} --workers 1 --json --save model.json")
    return result.stderr, json.loads(json.loads(result.stdout)["extra"])


def outputs(entry):
    return parse(entry["expression"], 6).outputs(ROWS).astype(bool)


def signed(values, bits):
    return values - (values >> bits - 1 << bits)


@pytest.mark.system
def test_of_several_ports_the_user_says_which_form_the_number_and_the_others_stay_exact(program):
    program("yosys")
    with pytest.raises(InputError, match=r"--max-error: .* \(cout, sum, same\) .* --number"):
        fitted("parts.v --top add3 --max-error 1")
    printed, extra = fitted("parts.v --top add3 --max-error 1 --number cout,sum")
    assert "an unsigned number, from its highest bit down: cout, sum[2], sum[1], sum[0]" in printed
    assert extra["worst_error"] == 1
    for entry in [*extra["front"], *fitted("parts.v --resume model.json", 1000)[1]["front"]]:
        found = outputs(entry)
        assert abs(numbers(found[:, [1, 2, 3, 0]]) - A - B).max() == entry["worst_error"]
        np.testing.assert_array_equal(found[:, 4], A == B)
    for entry in fitted("parts.v --resume model.json --number sum", 1000)[1]["front"]:
        np.testing.assert_array_equal(outputs(entry)[:, 0], A + B > 7)


@pytest.mark.system
def test_a_signed_port_is_a_signed_number(program):
    program("yosys")
    printed, extra = fitted("parts.v --top smul3 --max-error 16 --max-depth none", 100_000)
    assert "a signed number" in printed
    for entry in extra["front"]:
        errors = abs(signed(numbers(outputs(entry)), 6) - signed(A, 3) * signed(B, 3))
        assert (errors.max(), errors.mean()) == (entry["worst_error"], entry["mean_error"])
    assert extra["gates"] == 0  # The constant 0 is within 16 of every product, but only as a signed number.


@pytest.mark.parametrize("names", [("s[0]", "s[1]"), ("s[0]", "carry")])
def test_a_netlist_whose_names_show_another_order_needs_its_number_stated(folder, names):
    (folder / "half.blif").write_text(HALF_ADDER.format(*names))
    with pytest.raises(InputError, match="--number"):
        fitted("half.blif --max-error 1")
    printed, _ = fitted(f"half.blif --max-error 1 --number {'carry,s' if 'carry' in names else 's'}", 100)
    assert f"highest bit down: {names[1]}, s[0]" in printed
    assert ".model half\n" in cgplab("export model.json --format blif").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("half.blif --number cary,s", "has no output 'cary' .* did you mean 'carry'"),
        ("half.blif --number s,s", "has an output twice"),
        ("half.blif --top half", "is not Verilog"),
        ("table.truth --number y0", "the outputs of a truth table are one number"),
    ],
)
def test_an_option_that_does_not_fit_the_file_is_refused(folder, line, message):
    (folder / "half.blif").write_text(HALF_ADDER.format("s", "carry"))
    with pytest.raises(InputError, match=message):
        fitted(line)


def test_resuming_loses_no_circuit_of_the_front():
    printed, first = fitted("multiply3 --max-error 6", 100_000)
    assert "highest bit down: y5, y4, y3, y2, y1, y0" in printed
    front = fitted("multiply3 --resume model.json", 1)[1]["front"]
    for old in first["front"]:
        assert any(new["gates"] <= old["gates"] and new["worst_error"] <= old["worst_error"] for new in front)


@pytest.mark.parametrize(
    ("arguments", "status", "verdict"),
    [
        ("parity5 --max-depth 2", 1, "No circuit can meet it: .* a depth below 3"),
        ("parity4 --max-depth 2 --gates nand", 1, "There may be no circuit that meets it"),
        ("parity4 --max-depth 2", 0, "Solved"),
    ],
)
def test_a_depth_that_is_missed_is_told_by_the_exit_status_and_the_result_is_saved(folder, arguments, status, verdict):
    result = cgplab(f"fit {arguments} --evaluations 5000 --save model.json")
    assert (result.exit_code, json.loads((folder / "model.json").read_text())["solved"]) == (status, not status)
    assert re.search(verdict, result.stdout)
