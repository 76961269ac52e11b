import numpy as np
import pytest

from cgplab.errors import InputError
from cgplab.problems.problem import built_in_problem, file_problem
from cgplab.readers.tables.options import TableOptions


def rows_of(task):
    """From the inputs to the outputs, as text, for each row on which an output counts."""
    inputs, outputs, care = (
        [[int(word) >> bit & 1 for word in words] for words in array for bit in range(64)]
        for array in (task.inputs, task.outputs, task.care)
    )
    return {
        "".join(map(str, x)): "".join(str(bit) if counts else "-" for bit, counts in zip(y, wanted, strict=True))
        for x, y, wanted in zip(inputs, outputs, care, strict=True)
        if any(wanted)
    }


def binary(number, width):
    return f"{number:0{width}b}"[::-1]


def arithmetic(n, operation, width):
    return {binary(a, n) + binary(b, n): binary(operation(a, b), width) for a in range(2**n) for b in range(2**n)}


NAIVE = {
    "parity": lambda n: {binary(i, n): str(1 - binary(i, n).count("1") % 2) for i in range(2**n)},
    "encode": lambda n: {binary(2**i, n): binary(i, int(np.ceil(np.log2(n)))) for i in range(n)},
    "decode": lambda n: {binary(i, n): binary(2**i, 2**n) for i in range(2**n)},
    "multiply": lambda n: arithmetic(n, int.__mul__, 2 * n),
    "add": lambda n: arithmetic(n, int.__add__, n + 1),
}


@pytest.mark.parametrize(
    ("family", "n"), [*((family, n) for family in NAIVE for n in (2, 3, 4)), ("encode", 100), ("parity", 9)]
)
def test_a_built_in_table_is_its_definition(family, n):
    assert rows_of(built_in_problem(f"{family}{n}").task) == NAIVE[family](n)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("parity21", "parity1 and parity20"),
        ("add0", "limits"),
        ("multipy3", "did you mean 'multiply3'"),
        ("a.csv", "{file: a.csv}"),
    ],
)
def test_a_name_that_is_no_problem_gets_a_hint(name, message):
    with pytest.raises(InputError, match=message):
        built_in_problem(name)


@pytest.fixture
def read(tmp_path):
    def task(text, suffix="pla"):
        (path := tmp_path / f"table.{suffix}").write_bytes(text.encode())
        return file_problem(path, TableOptions()).task

    return task


HALF_ADDER = {"00": "00", "01": "10", "10": "10", "11": "01"}
PLA = ".i 2\n.o 2\n.ilb a b\n.ob sum carry\n.p 3\n01 10\n10 10\n11 01\n.e\n"
SPELLINGS = [
    ("pla", PLA),
    ("PLA", "\ufeff# a comment\n" + PLA.replace("\n", " # more\r\n")),
    ("pla", "Half adder\n\n" + PLA.replace(".e\n", "")),
    ("pla", PLA.replace(".p 3", ".p 9")),
    ("pla", ".i 2\n.o 2\n0 1|4 3\n1\t0|1~\n1101\n.end"),
    ("tt", ".model half\n.i 2\n.o 2\n11 01\n00 00\n01 10\n10 10\n.end\n"),
    ("plu", ".i 2\n.o 2\n.p 1\n12 10  6 8\n.e\n"),
    ("plu", f".i 2\n.o 2\n.t 1\n{0xCCCCCCCC} {0xAAAAAAAA} 6 {0xFFFFFFF8}\n"),
]


@pytest.mark.parametrize(("suffix", "text"), SPELLINGS, ids=range(len(SPELLINGS)))
def test_every_format_and_spelling_gives_the_same_table(read, suffix, text):
    assert rows_of(read(text, suffix)) == HALF_ADDER


def test_signals_keep_their_names(read):
    assert (read(PLA).input_names, read(PLA).output_names) == (("a", "b"), ("sum", "carry"))


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("", {"00": "0", "01": "0", "10": "1"}),
        (".type fd", {"00": "0", "01": "0", "10": "1"}),
        (".type f", {"00": "0", "01": "0", "10": "1", "11": "1"}),
        (".type fr", {"00": "0", "10": "1", "11": "1"}),
        (".type fdr", {"00": "0", "10": "1"}),
    ],
)
def test_the_type_decides_what_dashes_zeros_and_unnamed_rows_mean(read, kind, expected):
    assert rows_of(read(f".i 2\n.o 1\n{kind}\n12 1\n11 -\n00 0\n")) == expected


FAULTS = [
    ("pla", "", "has no .i line"),
    ("pla", ".i 2\n01 1\n", "has no .o line"),
    ("pla", ".i two\n.o 1\n", "line 1: .i needs one whole number"),
    ("pla", ".i 21\n.o 1\n", "line 1: .i is 21, and the limits are 1 and 20"),
    ("pla", ".i 2\n.i 2\n", "line 2: .i is given twice"),
    ("pla", ".i 2\n.o 1\n", "has no rows"),
    ("pla", ".mv 3 2 4\n", "line 1: .mv is not supported"),
    ("pla", ".kiss\n", "line 1: .kiss is not supported"),
    ("pla", ".type r\n" + PLA, "line 1: .type must be one of"),
    ("pla", PLA.replace("a b", "a a"), "line 3: .ilb needs 2 different names"),
    ("pla", PLA.replace("10 10", "10 1"), "line 7: expected 2 inputs and 2 outputs"),
    ("pla", PLA.replace("10 10", "1é 10"), "line 7: expected 2 inputs"),
    ("pla", PLA + "00 00\n", "line 10: follows the closing .e"),
    ("pla", PLA.replace("11 01\n.e\n", ""), "line 7: ends after 2 of 3 rows"),
    ("pla", ".i 2\n.o 1\n.type fr\n1- 1\n-0 0\n", "line 5: contradicts line 4 on output 0 for the inputs 10"),
    ("pla", ".i 1\n.o 1\n- -\n", "every output is a don't-care"),
    ("tt", ".i 2\n.o 1\n00 0\n01 1\n10 1\n", "no row for the inputs 11"),
    ("tt", ".i 1\n.o 1\n0 0\n1 1\n1 0\n", "line 5: contradicts line 4"),
    ("plu", ".i 2\n.o 1\n.p 1\n12 10\n", "line 4: expected 3 whole numbers"),
    ("plu", f".i 2\n.o 1\n.p 1\n12 10 {2**32}\n", "line 4: expected 3 whole numbers below"),
    ("plu", ".i 2\n.o 1\n.p 2\n12 10 6\n", "ends after 1 of 2 rows"),
    ("plu", ".i 2\n.o 1\n.p 1\n12 10 6\n12 10 6\n", "line 5: is one more"),
    ("plu", ".i 2\n.o 1\n.p 2\n12 10 6\n12 10 7\n", "line 5: gives the inputs 00 a second, different output"),
]


@pytest.mark.parametrize(("suffix", "text", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_is_refused_with_its_line_and_cause(read, suffix, text, message):
    with pytest.raises(InputError, match=f"table.{suffix}: .*{message}"):
        read(text, suffix)


def test_a_truth_table_takes_no_option_of_a_table_of_numbers(tmp_path):
    with pytest.raises(InputError, match="is a truth table"):
        file_problem(tmp_path / "a.pla", TableOptions(target="y"))


def published(shared, name):
    return rows_of(file_problem(shared / "data" / "boolean" / name, TableOptions()).task)


def test_the_published_multipliers_multiply(shared):
    assert published(shared, "mul3.pla") == NAIVE["multiply"](3)
    for n in (3, 4):
        assert {x[::-1]: y[::-1] for x, y in published(shared, f"mul{n}.plu").items()} == NAIVE["multiply"](n)


def test_the_published_adders_add_each_in_its_own_order_of_columns(shared):
    def sums(name, weights, order=1):
        rows = published(shared, name)
        assert len(rows) == 2 ** len(weights)
        return all(np.dot(list(map(int, x)), weights) == int(y[::order], 2) for x, y in rows.items())

    assert sums("add3.pla", [1, 2, 4, 1, 2, 4, 1], order=-1)
    assert sums("add3.tt", [1, 4, 2, 1, 4, 2, 1], order=-1)
    assert sums("add3.plu", [4, 2, 1, 4, 2, 1, 1])
    assert sums("add1c.plu", [1, 1, 1])


def test_published_tables_with_gaps_count_only_what_they_give(shared):
    assert len(published(shared, "alu3.plu")) == 320
    segments = published(shared, "dekoder.pla")
    assert (len(segments), segments["0001"]) == (10, "0110000")


def test_a_published_cover_is_read_as_cube_by_cube(shared):
    lines = (shared / "data" / "boolean" / "inc.pla").read_text().splitlines()
    cubes = ["".join(line.replace("|", " ").split()) for line in lines if line[:1] in tuple("01-")]
    found = published(shared, "inc.pla")
    for x in (binary(i, 7) for i in range(128)):
        over = [cube[7:] for cube in cubes if all(bit in ("-", given) for bit, given in zip(cube, x, strict=False))]
        marks = [{cube[output] for cube in over} for output in range(9)]
        assert found.get(x, "-" * 9) == "".join("-" if "-" in m else "1" if "1" in m else "0" for m in marks)
