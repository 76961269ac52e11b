"""Registers pass through a fit, and each export stands in for the design that was read."""

import json
import subprocess

import pytest

from cgpcore.runs.run import Budget
from cgplab.errors import InputError
from cgplab.fitting.fit import fit
from cgplab.models.export.formats import Format, exported
from cgplab.models.model import solution_of
from cgplab.problems.problem import file_problem
from cgplab.readers.tables.options import TableOptions

HEAD = "module top(input clk, clk2, rst_n, input [7:0] d, output [3:0] y);\n"
ONE_CLOCK = {
    "enables and synchronous resets": """
        reg [3:0] a = 4'b1010, b = 4'b0110, c = 0; assign y = a ^ b + c;
        always @(posedge clk) begin
          if (!rst_n) a <= 5; else if (d[7]) a <= a + d[3:0];
          if (!d[6]) begin if (d[5] & d[4]) b <= 9; else b <= b - a; end
          c <= {c[2:0], d[0] ^ c[3]};
        end""",
    "a memory": """
        reg [3:0] words [0:3]; reg [3:0] read = 0; integer i; assign y = read;
        initial for (i = 0; i < 4; i = i + 1) words[i] = 3 * i;
        always @(posedge clk) begin if (d[7]) words[d[6:5]] <= d[3:0]; read <= words[d[4:3]]; end""",
    "a state machine with x": """
        reg [1:0] state = 0; assign y = {state == 2, state == 1, state == 0, state == 2 && d[1]};
        always @(posedge clk)
          case (state) 0: state <= d[0]; 1: state <= 2; 2: state <= d[2]; 3: state <= 2'bx; endcase""",
}
OTHERS = {
    "a serial transmitter": """
        reg [9:0] sh; reg [3:0] n; reg [1:0] cnt; wire busy = n != 0; assign y = {busy, sh[0] | ~busy, cnt};
        always @(posedge clk or negedge rst_n)
          if (!rst_n) begin n <= 0; cnt <= 0; sh <= ~0; end
          else if (!busy) begin if (clk2) begin sh <= {1'b1, d, 1'b0}; n <= 10; cnt <= 0; end end
          else if (cnt == 2) begin cnt <= 0; sh <= {1'b1, sh[9:1]}; n <= n - 1; end
          else cnt <= cnt + 1;""",
    "two clocks, both edges and a gated clock": """
        reg [3:0] a = 1, b = 2, c = 3, e = 4; wire gated = clk & d[7]; assign y = a + b ^ c + e;
        always @(posedge clk) a <= a + d[3:0];
        always @(negedge clk) if (rst_n) b <= b ^ a;
        always @(posedge clk2) c <= c - b;
        always @(posedge gated) e <= e + 1;""",
    "an asynchronous set and reset": """
        reg [3:0] a; wire set = d[7] & clk2 & rst_n; assign y = a;
        always @(posedge clk or negedge rst_n or posedge set)
          if (!rst_n) a <= 0; else if (set) a <= 15; else a <= a + d[1:0];""",
}
DESIGNS = ONE_CLOCK | OTHERS
BENCH = """
module bench; reg clk, clk2, rst_n; reg [7:0] d; wire [3:0] y; integer i;
top it(.clk(clk), .clk2(clk2), .rst_n(rst_n), .d(d), .y(y));
initial begin
  d = 0; rst_n = 0; #1 clk = 0; clk2 = 0;
  for (i = 0; i < 2000; i = i + 1) begin
    #1 clk = 1; #1 clk2 = $random; #1 clk = 0; #1 d = $random; #1 rst_n = $random % 64 != 0; #1 $display("%b", y);
  end
end
endmodule
"""
COUNTER = """.model counter
.inputs go clk
.outputs q0 top
.latch d0 q0 re clk 1
.latch d1 q1 fe clk 0
.latch q1 q2
.names go q0 d0
10 1
01 1
.names go q0 q1 d1
110 1
0-1 1
-01 1
.names q0 q1 q2 top
111 1
.end
"""


def read(path):
    return file_problem(path, TableOptions())


def fitted(path):
    return solution_of(fit(read(path), Budget(evaluations=3000), proof_seconds=0))


def simulated(program, folder, text):
    (folder / "all.v").write_text(text + BENCH)
    subprocess.run([program("iverilog"), "-o", "simulation", "all.v"], cwd=folder, check=True)
    return subprocess.check_output([program("vvp"), "simulation"], cwd=folder, text=True).split()


def as_verilog(program, folder, reading):
    """By Yosys, which shares no code with the exports."""
    script = f"{reading}; rename -top top; write_verilog -noattr back.v"
    subprocess.run([program("yosys"), "-q", "-p", script], cwd=folder, check=True)
    return (folder / "back.v").read_text()


@pytest.mark.system
@pytest.mark.parametrize("name", DESIGNS)
def test_a_design_and_its_exports_behave_alike_over_many_cycles(program, tmp_path, name):
    program("yosys")
    (tmp_path / "top.v").write_text(text := f"{HEAD}{DESIGNS[name]}\nendmodule\n")
    solution, wanted = fitted(tmp_path / "top.v"), simulated(program, tmp_path, text)
    assert set("".join(wanted)) == set("01")
    assert simulated(program, tmp_path, exported(Format.VERILOG, *solution)) == wanted
    (tmp_path / "top.blif").write_text(exported(Format.BLIF, *solution))
    assert simulated(program, tmp_path, as_verilog(program, tmp_path, "read_blif -wideports top.blif")) == wanted
    assert simulated(program, tmp_path, exported(Format.VERILOG, *fitted(tmp_path / "top.blif"), buses=True)) == wanted
    if name in OTHERS:
        with pytest.raises(InputError, match=r"AIGER has .*; export it as verilog"):
            exported(Format.AIGER, *solution)
        return
    for form, file in ((Format.AIGER, "top.aig"), (Format.AAG, "top.aag")):
        (tmp_path / file).write_bytes(exported(form, *solution))
        again = exported(Format.VERILOG, *fitted(tmp_path / file), name="top", buses=True)
        assert simulated(program, tmp_path, again.replace("posedge clock", "posedge clk")) == wanted
    check = [program("berkeley-abc"), "-c", "dsec top.blif top.aig"]
    assert "Networks are equivalent" in subprocess.check_output(check, cwd=tmp_path, text=True)


def test_latches_of_blif_keep_their_names_clocks_and_first_values(tmp_path):
    (tmp_path / "counter.blif").write_text(COUNTER)
    lines = exported(Format.BLIF, *fitted(tmp_path / "counter.blif")).splitlines()
    assert lines[:3] == COUNTER.splitlines()[:3]
    latches = [line.split(maxsplit=2)[2] for line in lines if line.startswith(".latch")]
    assert latches == ["q0 re clk 1", "q1 fe clk 0", "q2 2"]


def test_latches_of_aiger_keep_their_first_values(tmp_path):
    text = "aag 4 0 3 1 1\n2 3\n4 2 1\n6 8 6\n6\n8 4 2\nl0 a\nl1 b\nl2 c\no0 y\n"
    (tmp_path / "toggle.aag").write_text(text)
    record = fit(read(tmp_path / "toggle.aag"), Budget(evaluations=100), gates="aig")
    assert exported(Format.AAG, *solution_of(record)).decode() == text


@pytest.mark.parametrize("damage", [{"inputs": 9}, {"cells": 3}, {"controls": ""}, {"controls": "y0 = $"}])
def test_damaged_registers_are_refused(tmp_path, damage):
    (tmp_path / "counter.blif").write_text(COUNTER)
    solution = fitted(tmp_path / "counter.blif")
    extra = json.loads(json.dumps(solution.extra | {"registers": solution.extra["registers"] | damage}))
    with pytest.raises(InputError, match="its registers do not match"):
        exported(Format.VERILOG, *solution._replace(extra=extra))
