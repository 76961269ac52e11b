"""Designs of several files, their parameters, and their don't-cares."""

import subprocess
from random import Random

import numpy as np
import pytest

from cgplab.errors import InputError
from cgplab.experiment.sections import parse_problem
from cgplab.readers.circuits.files import read_netlist
from cgplab.readers.circuits.options import CircuitOptions
from naive_circuits import all_rows, numbers, outputs_of

PARAMETERS = """module top #(parameter W = 2, BIAS = (1 + {1'b0, 1'b0}), parameter MODE = "ADD")
  (input signed [W-1:0] a, output [7:0] y, output below);
  parameter [3:0] TIMES = 1; // parameter W = 5;
  localparam FIXED = 3;
  assign y = MODE == "ADD" ? $unsigned(a) * TIMES : FIXED, below = a < BIAS;
endmodule
"""


@pytest.fixture
def read(program, tmp_path):
    program("yosys")

    def read(text, **options):
        (tmp_path / "top.v").write_text(text)
        return read_netlist(tmp_path / "top.v", CircuitOptions(**options))

    return read


def test_parameters_are_set_as_an_instance_would_set_them(read):
    values = outputs_of(read(PARAMETERS, parameter=("W=3,BIAS=-2", "TIMES = 4'd5")).circuit, all_rows(3))
    assert numbers(values[:, :8]).tolist() == [5 * a for a in range(8)]
    assert values[:, 8].tolist() == [a < -2 for a in (0, 1, 2, 3, -4, -3, -2, -1)]
    assert set(numbers(outputs_of(read(PARAMETERS, parameter=("MODE=OTHER",)).circuit, all_rows(2))[:, :8])) == {3}


@pytest.mark.parametrize(
    ("setting", "message"),
    [("FIXED=1", "no parameter 'FIXED'"), ("W", "as in W=8"), ("W=1); x", "as in W=8"), ("W=1,W=2", "twice")],
)
def test_a_wrong_parameter_is_refused(read, setting, message):
    with pytest.raises(InputError, match=message):
        read(PARAMETERS, parameter=(setting,))


def test_a_config_gives_several_files_each_of_which_includes_from_its_own_folder(program, tmp_path):
    program("yosys")
    (tmp_path / "parts").mkdir()
    files = {
        "top.v": "module top #(parameter W = 1) (input [W-1:0] a, output [3:0] y, z);\n"
        '`include "k.vh"\npart u(a, z); assign y = a + K; endmodule',
        "k.vh": "localparam K = 1;",
        "parts/part.v": 'module part(input [1:0] a, output [3:0] y);\n`include "k.vh"\nassign y = a + K;\nendmodule',
        "parts/k.vh": "localparam K = 7;",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    given = {"file": "top.v", "sources": "parts/part.v", "parameter": {"W": 2}}
    problem, absolute = parse_problem(given, tmp_path)
    assert numbers(outputs_of(problem.task.circuit, all_rows(2))).tolist() == [a + 1 + 16 * (a + 7) for a in range(4)]
    assert absolute["sources"] == [str(tmp_path / "parts/part.v")]
    (tmp_path / "parts/part.v").write_text(files["parts/part.v"].replace("+ K", "+ + ;"))
    with pytest.raises(InputError, match=r"part\.v, line 3"):
        parse_problem(given, tmp_path)


def random_value(random, depth):
    if depth == 0:
        return random.choice(["a[1:0]", "a[3:2]", "a[2:1]", "2'b1x", "2'bx", "2'd1"])
    left, right = (random_value(random, depth - 1) for _ in range(2))
    return random.choice(
        [f"({left} {random.choice('&|^+')} {right})", f"(a[{random.randrange(4)}] ? {left} : ~{right})"]
    )


@pytest.mark.system
@pytest.mark.parametrize("seed", range(8))
def test_an_output_is_a_dont_care_only_where_a_simulator_gives_x(read, program, tmp_path, seed):
    cases = "".join(f"{i}: y = {random_value(Random(f'{seed} {i}'), 2)};\n" for i in range(3))
    netlist = read(
        f"module top(input [5:0] a, output reg [1:0] y);"
        f"always @* case (a[5:4]) {cases} default: y = 'bx; endcase endmodule"
    )
    bench = "module b; integer i; wire [1:0] y; top t(i[5:0], y);"
    bench += 'initial #1 for (i = 0; i < 64; i = i + 1) #1 $display("%b", y); endmodule'
    (tmp_path / "bench.v").write_text(bench)
    subprocess.run([program("iverilog"), "-o", "simulation", "top.v", "bench.v"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([program("vvp"), "simulation"], cwd=tmp_path, text=True)
    wanted, free = np.array([[*row[::-1]] for row in printed.split()]), outputs_of(netlist.dont_cares, all_rows(6))
    assert free[48:].all()
    assert (wanted[free] == "x").all()
    assert (outputs_of(netlist.circuit, all_rows(6)) == (wanted == "1"))[wanted != "x"].all()


def test_the_section_exdc_gives_dont_cares_to_the_outputs_that_it_names(tmp_path):
    main = ".model m\n.inputs a b\n.outputs y z\n.names a b y\n11 1\n.names a b z\n10 1\n"
    (tmp_path / "m.blif").write_text(f"{main}.exdc\n.names a t\n0 1\n.names t b z\n11 1\n.end\n")
    free = outputs_of(read_netlist(tmp_path / "m.blif").dont_cares, all_rows(2))
    assert free.T.tolist() == [[False] * 4, [False, False, True, False]]
