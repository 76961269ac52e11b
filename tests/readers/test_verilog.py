"""What is read from Verilog, and what is refused."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from cgplab.errors import InputError
from cgplab.readers.circuits import yosys
from cgplab.readers.circuits.files import read_netlist
from cgplab.readers.circuits.options import CircuitOptions
from naive_circuits import all_rows, numbers, outputs_of

pytestmark = pytest.mark.system

ENDLESS = """\
module m(input [31:0] a, output reg [31:0] y);
integer i;
always @* for (i = 0; i < 1000000000; i = i + 1) y = y + a;
endmodule
"""
PART = "module part(input [3:0] a, output [3:0] y); assign y = ~a; endmodule\n"


@pytest.fixture
def read(tmp_path, program):
    program("yosys")

    def netlist(text, suffix="v", **options):
        (path := tmp_path / f"my design; [1].{suffix}").write_text(text)
        return read_netlist(path, CircuitOptions(**options))

    return netlist


def module(body, ports="input [3:0] a, output [3:0] y"):
    return f"module m({ports});\n{body}\nendmodule\n"


def procedure(body):
    return module(f"always @* begin {body} end", "input [3:0] a, output reg [3:0] y")


def values(netlist):
    return numbers(outputs_of(netlist.circuit, all_rows(netlist.circuit.inputs))).tolist()


READ = {
    "a bus from its own bits": (module("assign y = a ^ (y >> 1);"), lambda a: a ^ a >> 1 ^ a >> 2 ^ a >> 3),
    "a power": (module("assign y = a ** 2 + a ** 3;"), lambda a: a**2 + a**3),
    "printing": (procedure('y = -a; if (a) $display("a; b %d", a); else $error("0");'), lambda a: -a),
    "assertions": (procedure('y = a | 1; odd: assert (y[0]) else $error("even;"); assume (a);'), lambda a: a | 1),
    "SystemVerilog in a .v": (module("logic [3:0] t; always_comb t = a + 1; assign y = t;"), lambda a: a + 1),
    "its keywords as names": (module("wire [3:0] logic = a + 1; assign y = logic;"), lambda a: a + 1),
    "kept hierarchy": (f"(* keep_hierarchy *) {PART}" + module("(* keep_hierarchy *) part p(a, y);"), lambda a: ~a),
    "implicit single bits": (
        module("xor (t, a[0], a[1]); assign {c, s} = a[2] + a[3], k = a == 5 ? 1 : 0, y = {k, c, s, t};"),
        lambda a: (a ^ a >> 1) & 1 | (a >> 2).bit_count() << 1 | (a == 5) << 3,
    ),
    "z as a wildcard": (procedure("casez (a) 4'b1z??: y = 2; default: y = 1; endcase"), lambda a: 1 + (a > 7)),
    "a bit out of range in a dead branch": (
        module("genvar i; for (i = 0; i < 4; i = i + 1) assign y[i] = i == 0 ? 1'b0 : a[i - 1];"),
        lambda a: 2 * a,
    ),
    "a test bench beside it": (
        PART + "module bench; reg [3:0] a; part p(a); initial begin a = $random; #1 $finish; end endmodule",
        lambda a: ~a,
    ),
    "an old version in a comment": (f"/* {module('assign y = a;')} */ {PART}", lambda a: ~a),
    "a part in a branch that is not taken": (PART + module("if (0) part p(a, y); else assign y = a;"), lambda a: a),
}


@pytest.mark.parametrize(("text", "function"), READ.values(), ids=READ)
def test_combinational_verilog_is_read(read, text, function):
    assert values(read(text)) == [function(a) % 16 for a in range(16)]


def test_a_signed_power_follows_the_standard(read):
    found = values(read(module("assign y = a ** e;", "input signed [2:0] a, e, output signed [5:0] y")))
    for a in range(-4, 4):
        for e in range(-4 if a else 0, 4):
            assert found[a % 8 + 8 * (e % 8)] == (a ** abs(e) if e >= 0 or abs(a) == 1 else 0) % 64


def test_files_beside_the_source_are_found_from_any_folder(read, tmp_path):
    (tmp_path / "rom").mkdir()
    (tmp_path / "rom" / "squares.hex").write_text("0\n1\n4\n9\n")
    (tmp_path / "width.vh").write_text("`define TOP 3\n")
    body = 'reg [`TOP:0] rom [0:3]; initial $readmemh("rom/squares.hex", rom); assign y = rom[a];'
    assert values(read('`include "width.vh"\n' + module(body, "input [1:0] a, output [3:0] y"))) == [0, 1, 4, 9]


def test_one_of_several_modules_must_be_chosen(read):
    text = PART + module("assign y = a;")
    with pytest.raises(InputError, match=r"2 modules that no other uses \(part, m\); choose one with --top"):
        read(text)
    with pytest.raises(InputError, match="has no module 'parts'; did you mean 'part'"):
        read(text, top="parts")
    assert [values(read(text, top=top))[0] for top in ("part", "m")] == [15, 0]
    assert read(f"(* top *) {text}").module["name"] == "part"


REFUSED = [
    (module("assign y = a[0] ? a : 4'bz;"), "line 2: the signal 'y' can be z"),
    (module("assign y = {a[2:0], 1'bz};"), "the signal 'y' is z"),
    (module("assign y[3:1] = a; notif0 (y[0], a[0], a[1]);"), "the signal 'y' can be z"),
    (procedure("if (a) y = 1; else y = 'bz;"), "line 2: the signal 'y' can be z"),
    (module("assign y = a[4] ^ a[0];"), "line 2: selects a bit outside the range that 'a'"),
    (module("assign y = a[5:2];"), "line 2: selects a bit outside the range that 'a'"),
    (procedure("y = 0; y[4] = a[0];"), "line 2: selects a bit outside the range that 'y'"),
    (module("wire [3:0] t [0:1]; assign t[0] = a, t[1] = 1, y = t[2];"), "reads an array outside the range"),
    (module("reg [3:0] t [0:2]; initial t[0] = 1; assign y = t[a] ^ t[3];"), "line 2: reads an array outside"),
    (module("assign total = a + 1; assign y = total;"), "line 2: 'total' is not declared"),
    (module("assign copy = a; assign y = copy;"), "line 2: 'copy' is not declared"),
    (module("part p(a, between); part q(between, y);") + PART, "line 2: 'between' is not declared"),
    (module("assign y = a & enabel;"), "line 2: the signal 'enabel' is not declared"),
    (module("assign y[2:0] = a;"), r"the signal 'y\[3\]' is used but has no driver"),
    (module("assign y = a + 1; assign y = a + 2;"), "several drivers"),
    (module("assign y = a + 1; assign y = 0;"), "line 2: a signal has several drivers"),
    (module("assign y = a[0] ? a : y;"), r"the signal 'y\[.\]' depends on itself"),
    (module("assign y = ~y;"), "depends on itself"),
    (procedure("if (a[0]) y = a;"), r"has a latch, 'y\[.\]'"),
    (
        module("always @(posedge a, posedge b) if (b) y <= c; else y <= ~y;", "input a, b, c, output reg y"),
        "reset to a signal",
    ),
    (
        module(
            "reg m [0:1]; always @(posedge a) m[c] <= c; always @(posedge b) m[!c] <= c; assign y = m[c];",
            "input a, b, c, output y",
        ),
        "memory 'm' is written",
    ),
    (
        module(
            "reg [31:0] m [0:65535]; always @(posedge c) m[a] <= a; assign y = m[a];",
            "input c, input [15:0] a, output y",
        ),
        "memory 'm' has 2,097,152 bits",
    ),
    (module("assign y = a;", "input a, inout y"), "the port 'y' is an inout"),
    ("module part(input a, output y); endmodule\n" + module("part p(a, y);"), "the module 'part' has no logic"),
    (module('import "DPI-C" function integer abs(integer); assign y = abs(3);'), "imports a function of C"),
    (module("assign y = ;"), "Yosys refuses it: line 2: ERROR: syntax error"),
    (
        module("assign y = a * b;", "input [1023:0] a, b, output [2047:0] y"),
        "line 2: multiplies numbers of 1,024 and 1,024 bits, .* the limit is 100,000",
    ),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_what_gates_cannot_stand_in_for_is_refused_by_name(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("limit", "value", "message"), [("MOST_MEMORY", 2**27, "0.125 GiB of memory"), ("LONGEST_SECONDS", 1, "1 s")]
)
def test_yosys_is_stopped_at_its_limits(read, monkeypatch, limit, value, message):
    monkeypatch.setattr(yosys, limit, value)
    with pytest.raises(InputError, match=f"Yosys passes its limit of {message}"):
        read(ENDLESS)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a child with its killed parent")
def test_yosys_ends_when_cgplab_is_killed(tmp_path, program):
    program("yosys")
    (tmp_path / "endless.v").write_text(ENDLESS)
    command = [Path(sys.executable).with_name("cgplab"), "fit", "endless.v"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}) as fit:
        while not list(tmp_path.glob("*/design.v")):
            assert fit.poll() is None
            time.sleep(0.05)
        time.sleep(1)
        [child] = psutil.Process(fit.pid).children()
        fit.send_signal(signal.SIGKILL)
    for _ in range(100):
        try:
            if child.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.1)
    child.kill()
    pytest.fail("Yosys has outlived cgplab")
