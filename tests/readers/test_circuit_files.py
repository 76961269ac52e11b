"""Netlists, `.truth` files and tables of bits."""

import numpy as np
import pandas as pd
import pytest

from cgplab.errors import InputError
from cgplab.problems.problem import file_problem
from cgplab.readers.circuits.options import CircuitOptions
from cgplab.readers.tables.options import TableOptions
from naive_circuits import all_rows, numbers, outputs_of

BLIF = """\
# A full adder, with its signals out of order
.model adder
.inputs a b \\
  cin
.outputs sum cout never always a
.names half cin sum
01 1
10 1
.names a b half
00 0
11 0
.names a b cin always cout
11-1 1
1-1- 1
-11- 1
.names never
.names always
1
.end
"""
AAG = "aag 5 2 0 2 3\n2\n4\n10\n6\n10 7 9\n6 2 4\n8 3 5\ni0 a\ni1 b c\no1 carry\nc\no0 ignored\n"
AIG = b"aig 5 2 0 2 3\n10\n6\n\x02\x02\x03\x02\x01\x02i0 a\ni1 b c\no1 carry\nc\xff\n"
HALF_ADDER = [[0, 0], [1, 0], [1, 0], [0, 1]]


@pytest.fixture
def read(tmp_path):
    def task(suffix, content, outputs=(), **options):
        path = tmp_path / f"file.{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file_problem(path, TableOptions(**options), circuit=CircuitOptions(tuple(outputs))).task

    return task


def lines_of(table):
    """As `inputs outputs`, for each row that matters."""
    inputs, on, care = (
        np.unpackbits(np.ascontiguousarray(words.T).view(np.uint8), axis=1, bitorder="little").T
        for words in (table.inputs, table.outputs, table.care)
    )
    marks = np.where(care, on.astype(str), "x")
    return sorted(
        f"{''.join(map(str, x))} {''.join(y)}" for x, y, c in zip(inputs, marks, care, strict=True) if c.any()
    )


@pytest.mark.parametrize("text", [BLIF, "\ufeff" + BLIF.replace("\n", "\r\n\r\n").replace("\\\r\n", "\\")])
def test_blif_keeps_its_function_and_its_names(read, text):
    netlist, rows = read("BLIF", text), all_rows(3)
    assert (netlist.input_names, netlist.output_names) == (("a", "b", "cin"), ("sum", "cout", "never", "always", "a"))
    np.testing.assert_array_equal(numbers(outputs_of(netlist.circuit, rows)), rows.sum(axis=1) + 8 + 16 * rows[:, 0])


@pytest.mark.parametrize(("suffix", "content"), [("aag", AAG), ("aag", AAG.replace("\n", "\r\n")), ("aig", AIG)])
def test_aiger_keeps_its_function_and_its_names(read, suffix, content):
    netlist = read(suffix, content)
    assert (netlist.input_names, netlist.output_names) == (("a", "b c"), ("y0", "carry"))
    np.testing.assert_array_equal(outputs_of(netlist.circuit, all_rows(2)), HALF_ADDER)


@pytest.mark.parametrize("end", ["", "\n", "\n.model unused\n.inputs a\n"])
def test_blif_needs_no_end_and_may_connect_signals(read, end):
    netlist = read("blif", f".model twin\n.inputs a b\n.outputs y z\n.conn y z\n.names a b y\n11 1{end}")
    assert numbers(outputs_of(netlist.circuit, all_rows(2))).tolist() == [0, 0, 0, 3]


def test_rows_may_have_thousands_of_literals_in_common(read):
    names, common = " ".join(f"i{i}" for i in range(1202)), "1" * 1200
    netlist = read("blif", f".inputs {names}\n.outputs y\n.names {names} y\n{common}01 1\n{common}10 1\n.end")
    rows = np.column_stack([np.ones((4, 1200), bool), all_rows(2)])
    assert outputs_of(netlist.circuit, rows).ravel().tolist() == [False, True, True, False]


def test_a_long_chain_that_is_written_backwards_is_read(read):
    gates = "".join(f".names s{i} b s{i + 1}\n01 1\n" for i in reversed(range(5000)))
    assert read("blif", f".inputs s0 b\n.outputs s5000\n{gates}.end").circuit.depth == 5000


def test_the_last_character_of_a_truth_line_is_row_0(read):
    assert lines_of(read("truth", "0010\r\n\r\n1x00\r\n")) == ["00 00", "01 0x", "10 10", "11 01"]


def test_a_pla_may_wrap_its_rows_or_have_none(read):
    assert lines_of(read("pla", ".i 2\n.o 2\n01\n10\n1\n1 0\n1\n.e\n")) == ["00 00", "01 10", "10 00", "11 01"]
    assert lines_of(read("pla", ".i 1\n.o 1\n.p 0\n.e\n")) == ["0 0", "1 0"]


def test_packed_words_may_have_16_bits(read):
    short = ".i 5\n.o 1\n0 65280 61680 52428 43690 1\n65535 65280 61680 52428 43690 32768\n"
    whole = ".i 5\n.o 1\n4294901760 4278255360 4042322160 3435973836 2863311530 2147483649\n"
    assert lines_of(read("plu", short)) == lines_of(read("plu", whole))


@pytest.mark.parametrize(
    "text",
    [
        "a,b,y,z\n0,0,0,x\n0,1,1,0\n1,0,1,1\n1,1,1,1\n",
        "Decoder\n\nA;B;Y;Z\n1;X;1;1\n0;1;1;0\n\n0;0;0;-\n0;0;0;X\n",
        "y,a,z,b\n0,0,x,0\n1,0,0,1\n1,1,1,x\n",
    ],
)
def test_a_table_of_bits_is_the_same_however_it_is_typed(read, text):
    assert lines_of(read("csv", text, ["y,z"])) == ["00 0x", "01 10", "10 11", "11 11"]


def test_a_sheet_of_bits_may_leave_out_rows_and_have_remarks(tmp_path):
    pd.DataFrame({"a": [0, 1], "b": [1, 1], "y": [1, 0], "note": "ok"}).to_excel(tmp_path / "t.xlsx", index=False)
    table = file_problem(tmp_path / "t.xlsx", TableOptions(drop=("note",)), circuit=CircuitOptions(("y",))).task
    assert (lines_of(table), table.input_names) == (["01 1", "11 0"], ("a", "b"))


FAULTS = [
    ("blif", BLIF.replace(".names never", ".latch sum never ah a 0"), "line 16: has a latch, 'never'"),
    ("blif", BLIF.replace(".names never", ".latch sum never re"), "line 16: .latch needs an input"),
    ("blif", BLIF.replace(".names never", ".subckt part a=a y=never"), "uses the part 'part'"),
    ("blif", BLIF.replace(".names never\n", ""), "nothing drives the signal 'never'"),
    ("blif", BLIF.replace("a b half", "a sum half"), "depends on itself"),
    ("blif", BLIF.replace(".names never", ".names half"), "'half' is defined twice"),
    ("blif", BLIF.replace("1-1- 1", "1-1 1"), "line 14: expected 4 inputs"),
    ("blif", BLIF.replace("11 0", "11 1"), "must all end in 1"),
    ("blif", BLIF.replace("a b \\", "a a \\"), "two inputs are called 'a'"),
    ("blif", BLIF.partition("\n1\n.end")[0], "no row for the signal 'always' and no .end"),
    ("blif", BLIF.partition("11-1")[0], "no row for the signal 'cout' and no .end"),
    ("aig", "aig 20 20 0 2000 0\n", "2,000 outputs, and with 20 inputs the limit is 1,024"),
    ("plu", ".i 2\n.o 1000\n" + "0\n" * 5000, "5,000 lines pass the limit of 4,194,304 words"),
    ("pla", "\n" * (2**22 + 1), "4,194,305 lines, and the limit is 4,194,304"),
    ("blif", ".inputs" + " a" * 2**22, "passes the limit of 4,194,304 words"),
    ("aag", "aag 1 0 1 1 0\n2 3 3\n2\n", "the first value of a latch"),
    ("aag", AAG[:24], "truncated"),
    ("aag", AAG.replace("8 3 5", "8 3 10"), "depends on itself"),
    ("aig", AIG[:22], "cut short"),
    ("aig", "aig 100002 1 0 1 100001\n", "100,001 gates, and the limit is 100,000"),
    ("aig", "hello", "is no AIGER file"),
    ("truth", "", "is empty"),
    ("truth", "011\n", "line 1: has 3 characters"),
    ("truth", "0110\n01\n", "line 2: has 2 characters, and needs 4"),
    ("truth", "E8\n", "not 'E'"),
    ("csv", "a,y\n0,1\n1,2\n1,1\n", "line 3, column 'y': expected 0, 1 or x, not '2'"),
    ("csv", "a,b,y\n0,0,1\n1,,0\n1,1,1\n", "line 3, column 'b': .* an empty cell"),
    ("csv", "a,b,y\n1,0,1\n0,0,1\n1,x,0\n", "line 4: contradicts line 2 on 'y'"),
    ("csv", "a,b,z\n1,0,1\n0,0,1\n", "has no column 'y'"),
]


@pytest.mark.parametrize(("suffix", "content", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_is_refused_with_its_cause(read, suffix, content, message):
    with pytest.raises(InputError, match=f"file.{suffix}: .*{message}"):
        read(suffix, content, ["y"] if suffix == "csv" else ())


def test_without_yosys_the_message_says_what_to_install(read, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="needs Yosys, which is not installed"):
        read("v", "module m; endmodule")
