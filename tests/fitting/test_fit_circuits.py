"""`fit` and `export` on circuits, and the frame that all fits share."""

import _thread
import json
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cgpcore.runs.run import Budget
from cgpcore.searches.drift.search import Drift
from cgplab.errors import InputError
from cgplab.fitting.circuits import Circuits
from cgplab.fitting.fit import fit
from cgplab.problems.problem import built_in_problem
from fitting.app import APP

ADDER = "a,b,cin,sum,cout\n" + "".join(
    f"{a},{b},{c},{(a + b + c) % 2},{(a + b + c) // 2}\n" for a in (0, 1) for b in (0, 1) for c in (0, 1)
)
ALU = """\
module alu(input [3:0] a, output zero, input [0:3] b, input [2:1] op, output reg [3:0] y, output [1:0] fixed);
always @* case (op) 0: y = a + b; 1: y = a - b; 2: y = a & b; 3: y = a ^ b; endcase
assign zero = y == 0, fixed = {1'b1, a[0]};
endmodule
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "adder.csv").write_text(ADDER)
    return tmp_path


def cgplab(line):
    return CliRunner().invoke(APP, line, catch_exceptions=False)


def fitted(arguments, evaluations=20_000):
    return json.loads(cgplab(f"fit {arguments} --evaluations {evaluations} --json --save model.json").stdout)


def export(folder, name, arguments):
    (folder / name).write_bytes(cgplab(f"export model.json {arguments}").stdout_bytes)
    return folder / name


def test_a_table_of_bits_gives_a_circuit_in_its_own_names():
    printed = cgplab("fit adder.csv --outputs sum,cout --evaluations 20000").stdout
    for part in ("3 inputs: a, b, cin", "\ncout = ", "Solved with 5 gates and a depth of "):
        assert part in printed


def test_a_table_of_bits_without_outputs_gets_a_hint(folder):
    (folder / "gaps.csv").write_text(ADDER.replace("1,1,1,1,1", "1,1,1,x,x"))
    with pytest.raises(InputError, match="--outputs"):
        cgplab("fit gaps.csv")
    assert "--outputs" in cgplab("fit adder.csv --evaluations 100").stderr


def test_a_small_table_ends_early_with_the_fewest_gates():
    found = fit(built_in_problem("add1"), Budget(seconds=600), workers=2)
    assert (found["solved"], found["stop_reason"], found["active_nodes"]) == (True, "solved", 2)


def test_under_evaluations_the_result_does_not_depend_on_the_workers(monkeypatch):
    monkeypatch.setattr(Circuits, "evaluations_a_lane", 20_000)
    one, three = (fit(built_in_problem("multiply3"), Budget(evaluations=60_001), 0, n, max_error=3) for n in (1, 3))
    assert {name for name in one if one[name] != three[name]} <= {"seconds", "started", "curve"}
    assert (one["evaluations"], json.loads(one["extra"])["searches"]) == (60_001, 3)


def test_ctrl_c_prints_and_saves_the_best_so_far(folder, monkeypatch):
    pressed, preview = [], Drift.preview

    def press_once(self):
        if not pressed:
            pressed.append(_thread.interrupt_main())
        return preview(self)

    monkeypatch.setattr(Drift, "preview", press_once)
    result = cgplab("fit multiply4 --seconds 600 --workers 1 --save model.json")
    assert (result.exit_code, json.loads((folder / "model.json").read_text())["stop_reason"]) == (130, "interrupted")
    assert "every output bit is right" in result.stdout


def test_resuming_keeps_the_goal_and_loses_nothing():
    first = fitted("multiply3 --gates nand --max-depth 40")
    second = fitted("multiply3 --resume model.json", 1)
    assert second["active_nodes"] <= first["active_nodes"]
    assert [json.loads(second["params"])[name] for name in ("functions", "max_depth")] == [["nand"], 40]
    with pytest.raises(InputError, match="--resume: the model is no circuit with this problem's inputs"):
        fitted("add2 --resume model.json")


def test_resuming_with_a_tighter_bound_starts_from_the_front():
    front = json.loads(fitted("multiply3 --max-error 8", 150_000)["extra"])["front"]
    accurate = [each for each in front if each["worst_error"] <= 1][-1]
    assert front[-1]["worst_error"] > 1
    resumed = json.loads(fitted("multiply3 --resume model.json --max-error 1", 1)["extra"])
    assert (resumed["gates"], resumed["worst_error"]) == (accurate["gates"], accurate["worst_error"])


def test_a_netlist_of_many_inputs_resumes_only_from_its_own_model(folder):
    names = " ".join(f"i{i}" for i in range(30))
    constants = ".names zero\n.names zero zero never\n11 1\n"
    for name, last in (("all", "1"), ("other", "0")):
        text = f".inputs {names}\n.outputs y never\n{constants}.names {names} y\n{'1' * 29}{last} 1\n.end\n"
        (folder / f"{name}.blif").write_text(text)
    assert fitted("all.blif")["active_nodes"] == fitted("all.blif --resume model.json", 1)["active_nodes"] == 29
    with pytest.raises(InputError, match="fitted to another netlist"):
        fitted("other.blif --resume model.json")


@pytest.mark.parametrize("suffix", ["blif", "aiger", "aag"])
def test_an_exported_netlist_is_a_problem_and_a_start_whatever_the_order_of_the_signals(folder, suffix):
    gates = fitted("adder.csv --outputs sum,cout --gates aig")["active_nodes"]
    export(folder, f"adder.{suffix}", f"--format {suffix}")
    again = fitted(f"adder.{suffix} --gates aig", 1)
    assert (again["active_nodes"], again["features"]) == (gates, ["a", "b", "cin"])
    assert fitted(f"adder.csv --outputs cout,sum --gates aig --start adder.{suffix}", 1)["active_nodes"] == gates


def test_every_export_of_an_inexact_circuit_says_so(folder):
    front = json.loads(fitted("multiply3 --max-error 4", 60_000)["extra"])["front"]
    for form in ("python", "sympy", "latex", "dot", "verilog", "blif", "aiger", "aag"):
        assert b"is approximate, not exact" in export(folder, "circuit", f"--format {form}").read_bytes()
    assert "not exact" not in cgplab(f"export model.json --length {front[0]['gates']}").stdout
    unsolved = {"format_version": 1, "features": ["a"], "expression": "y0 = x0", "solved": False, "loss": 0.5}
    (folder / "model.json").write_text(json.dumps(unsolved))
    assert cgplab("export model.json --format blif").stdout.startswith("# This circuit is not exact")


def test_buses_are_joined_only_on_request_and_only_where_they_are_whole(folder):
    names = ["a[1]", "a[0]", "gap[0]", "gap[2]", "both[0]"]
    extra = json.dumps({"outputs": ["both[1]", "n0[0]"]})
    model = {"format_version": 1, "features": names, "expression": "n0 = x0 & x1\ny0 = n0\ny1 = n0", "extra": extra}
    (folder / "model.json").write_text(json.dumps(model))
    assert "input \\a[1] ;" in cgplab("export model.json --format verilog").stdout
    text = cgplab("export model.json --format verilog --buses --name top").stdout
    for part in ("module top (", "input [1:0] a;", "input \\gap[2] ;", "output \\both[1] ;", "n0_ = a[1] & a[0];"):
        assert part in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit add2 --gates nandd", "--gates: 'nandd' is unknown; did you mean 'nand'"),
        ("fit add2 --objective speed", "--objective: "),
        ("fit add2 --max-error -1", "--max-error: expected"),
        ("fit add2 --max-length 5", "--max-length: does not apply to circuits"),
        ("fit adder.csv --gates aig", "--gates: does not apply to formulas"),
        ("fit add2 --start adder.csv", "is no netlist"),
        ("fit ad2", "is not a file, and 'ad2' is no built-in problem"),
    ],
)
def test_an_option_that_cannot_apply_is_refused_by_its_flag(line, message):
    with pytest.raises(InputError, match=message):
        cgplab(line)


@pytest.mark.system
@pytest.mark.parametrize("gates", ["xaig", "nand", "and,or,not,mux,maj"])
def test_verilog_keeps_its_ports_and_both_yosys_and_abc_prove_the_result(folder, program, gates):
    (folder / "alu.v").write_text(ALU)
    fitted(f"alu.v --gates {gates}")
    export(folder, "small.v", "--format verilog --name small_alu")
    script = "read_verilog alu.v small.v; proc; miter -equiv -flatten alu small_alu m; sat -verify -prove trigger 0 m"
    assert "SUCCESS" in subprocess.check_output([program("yosys"), "-p", script], text=True)
    assert "(\n    a,\n    zero,\n    b,\n" in (folder / "small.v").read_text()
    for name, form in (("small.aig", "aiger"), ("small.blif", "blif")):
        export(folder, name, f"--format {form}")
        proof = subprocess.check_output([program("berkeley-abc"), "-c", f"cec small.v {name}"], text=True)
        assert "Networks are equivalent" in proof


def test_export_picks_any_entry_of_a_front_and_resuming_keeps_them_all():
    record = fitted("multiply3 --objective front", 100_000)
    front = json.loads(record["extra"])["front"]
    assert len(front) > 1
    for place, entry in enumerate(front):
        assert cgplab(f"export model.json --format blif --entry {place}").stdout.count(".names") == entry["gates"] + 6
    with pytest.raises(InputError, match=f"has no entry 99; those of its front go from 0 to {len(front) - 1}"):
        cgplab("export model.json --entry 99")
    later = json.loads(fitted("multiply3 --resume model.json", 1000)["extra"])["front"]
    assert all(any(b["gates"] <= a["gates"] and b["depth"] <= a["depth"] for b in later) for a in front)


def test_dont_cares_of_a_netlist_save_gates(folder):
    model = ".inputs a b\n.outputs y\n.names a b y\n11 1\n.exdc\n.names a b y\n10 1\n.end\n"
    (folder / "and.blif").write_text(model)
    assert fitted("and.blif --max-depth none")["expression"] == "y0 = x0"


@pytest.mark.parametrize(("option", "verdict"), [("", "has proved it equal"), ("--proof-seconds 0", "but not proved")])
def test_a_wide_result_says_whether_it_is_proved(option, verdict):
    adder = Path(__file__).parents[1] / "core/pins/add12.blif"
    assert verdict in cgplab(f"fit {adder} --evaluations 5000 {option}").stdout
