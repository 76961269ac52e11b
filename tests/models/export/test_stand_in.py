"""An exported module stands in for the one that was read: a parent module cannot tell the two apart."""

import json
import subprocess
from random import Random

import pytest

from cgpcore.runs.run import Budget
from cgplab.fitting.fit import fit
from cgplab.models.export.formats import Format, exported
from cgplab.models.model import solution_of
from cgplab.problems.problem import file_problem
from cgplab.readers.tables.options import TableOptions

pytestmark = pytest.mark.system

ESCAPED = r"3 1GAT(0) a#1 a?1 b=2 c<3> a[0] $v wire a[1] u.v a\b \k p;q o/p {s}"
NAMES = ["a", "B", "n0", "n1", "x0", "d$1", *(f"\\{name} " for name in ESCAPED.split())]
OPERATORS = ["+", "-", "*", "&", "|", "^", "<", ">=", "==", ">>>", "<<"]


def random_port(random, name):
    width, low = random.randint(1, 3), random.choice([0, 0, 1, 4, -2])
    bounds = random.choice([f"[{low + width - 1}:{low}]", f"[{low}:{low + width - 1}]", *[""] * (width == 1)])
    return name, f"{random.choice(['', 'signed '])}{bounds}", width


def random_expression(random, inputs, depth):
    if depth == 0:
        return random.choice([*(name for name, _, _ in inputs), random.choice(["2'sd1", "-3'sd2", "2'd3"])])
    left, right = (random_expression(random, inputs, random.randrange(depth)) for _ in range(2))
    return f"({left} {random.choice(OPERATORS)} {right})"


def random_module(random):
    """Its name, its ports in their order with their directions, and its text."""
    title, *names = random.sample(NAMES, 7)
    inputs, outputs = ([random_port(random, name) for name in each] for each in (names[:3], names[3:]))
    ports = random.sample([*(("input", *each) for each in inputs), *(("output", *each) for each in outputs)], 6)
    head = ", ".join(f"{direction} {kind} {name}" for direction, name, kind, _ in ports)
    body = "".join(f"assign {name} = {random_expression(random, inputs, 2)};\n" for name, _, _ in outputs)
    return title, ports, f"module {title} ({head});\n{body}endmodule\n"


def parent_of(title, ports):
    """It connects one instance by name and one by position. Its wires are wider than the outputs, so a sign shows."""
    links, used = [], 0
    for direction, _, _, width in ports:
        links.append(f"row[{used + width - 1}:{used}]" if direction == "input" else f"{{0}}{len(links)}")
        used += width * (direction == "input")
    named, placed = ([link.format(prefix) for link in links] for prefix in "np")
    wires = ", ".join(link for link in named + placed if not link.startswith("row"))
    by_name = ", ".join(f".{name}({link})" for (_, name, _, _), link in zip(ports, named, strict=True))
    return f"""\
module parent;
integer row;
wire [5:0] {wires};
{title} by_name ({by_name});
{title} by_position ({", ".join(placed)});
initial for (row = 0; row < {2**used}; row = row + 1) #1 $display("%b", {{{wires}}});
endmodule
"""


def simulated(program, folder, text):
    (folder / "all.v").write_text(text)
    subprocess.run([program("iverilog"), "-o", "simulation", "all.v"], cwd=folder, check=True, capture_output=True)
    return subprocess.check_output([program("vvp"), "simulation"], cwd=folder, text=True)


def fitted_and_exported(path, form=Format.VERILOG):
    record = fit(file_problem(path, TableOptions()), Budget(evaluations=2000))
    return exported(form, *solution_of(record))


@pytest.mark.parametrize("seed", range(25))
def test_a_random_module_and_its_export_are_equal_inside_a_parent(program, tmp_path, seed):
    program("yosys")
    title, ports, text = random_module(Random(seed))
    (tmp_path / "given.v").write_text(text)
    result, parent = fitted_and_exported(tmp_path / "given.v"), parent_of(title, ports)
    wanted = simulated(program, tmp_path, text + parent)
    assert set(wanted) == set("01\n")
    assert simulated(program, tmp_path, f"{result}\n{parent}") == wanted
    (tmp_path / "result.v").write_text(result)
    given, again = (file_problem(tmp_path / name, TableOptions()).task for name in ("given.v", "result.v"))
    assert again.module == given.module


def test_names_that_verilog_cannot_hold_are_changed_in_a_stated_way(program, tmp_path):
    names = ["`ifdef", 'say "a"', "a//b", "a/*b", "é", "a b", "a_b", "a#1", "back\\"]
    record = {"features": names, "expression": "n0 = x0 & x1\ny0 = n0", "extra": json.dumps({"outputs": ["y\n`z"]})}
    text = exported(Format.VERILOG, *solution_of(record))
    for comment in ('// "`ifdef" is called _u0060ifdef here.', '// "a b" is called a_b_ here.'):
        assert comment in text
    assert simulated(program, tmp_path, f'{text}\nmodule t; initial $display("ok"); endmodule') == "ok\n"
    program("yosys")
    assert file_problem(tmp_path / "all.v", TableOptions()).task.input_names[-3:] == ("a_b", "a#1", "back\\")
