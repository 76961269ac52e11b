"""Properties of every reader of circuits: what was written is read back, and damaged input gets a clear error."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgpcore.circuits.expressions import as_expression
from cgpcore.circuits.libraries import GateLibrary
from cgplab.errors import InputError
from cgplab.models.export.formats import Format, exported
from cgplab.problems.problem import file_problem
from cgplab.readers.circuits.options import CircuitOptions
from cgplab.readers.tables.options import TableOptions
from naive_circuits import all_rows, outputs_of, random_circuit, random_function

QUICK = settings(max_examples=30, derandomize=True, deadline=None, database=None)
NETLISTS = ["blif", "aiger", "aag"]
TABLES = ["pla", "tt", "plu", "truth", "csv"]
seeds = st.integers(0, 2**32 - 1)
odd_names = st.lists(st.text("aZ_1[]$<.=/`", min_size=1, max_size=4), min_size=8, max_size=8, unique=True)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def task(suffix, content, outputs=()):
        (path := folder / f"file.{suffix}").write_bytes(content)
        return file_problem(path, TableOptions(), circuit=CircuitOptions(outputs if suffix == "csv" else ())).task

    return task


def netlist_file(suffix, circuit, gates, inputs, outputs):
    library = GateLibrary.named(gates.split())
    text = exported(Format(suffix), as_expression(library.mapped(circuit), library), inputs, outputs)
    return text if isinstance(text, bytes) else text.encode()


def table_file(suffix, rows, wanted, care, table):
    given, marks = rows.astype(int).astype(str), np.where(care, wanted.astype(int).astype(str), "-")
    head = [f".i {rows.shape[1]}", f".o {wanted.shape[1]}"]
    if suffix == "truth":
        lines = ["".join(column[::-1]) for column in marks.T]
    elif suffix == "csv":
        lines = [",".join(each) for each in (table.input_names + table.output_names, *np.hstack([given, marks]))]
    elif suffix == "plu":
        words = np.hstack([rows, wanted]).reshape(-1, min(32, len(rows)), rows.shape[1] + wanted.shape[1])
        lines = [*head, *(" ".join(map(str, 2 ** np.arange(len(each)) @ each)) for each in words)]
    else:
        lines = [*head, *(f"{''.join(x)} {''.join(y)}" for x, y in zip(given, marks, strict=True)), ".e"]
    return "\n".join(lines).encode()


def marks_by_row(table):
    inputs, on, care = (
        np.unpackbits(np.ascontiguousarray(words.T).view(np.uint8), axis=1, bitorder="little").T
        for words in (table.inputs, table.outputs, table.care)
    )
    return {tuple(x): tuple(np.where(c, y, 2)) for x, y, c in zip(inputs, on, care, strict=True) if c.any()}


@pytest.mark.parametrize("suffix", NETLISTS)
@QUICK
@given(seeds, st.integers(1, 5), st.sampled_from(["xaig", "nand", "and or not mux maj"]), odd_names)
def test_a_netlist_is_read_back(read, suffix, seed, inputs, gates, names):
    circuit, rows = random_circuit(seed, inputs, 12, 3), all_rows(inputs)
    netlist = read(suffix, netlist_file(suffix, circuit, gates, names[:inputs], names[-3:]))
    assert [*netlist.input_names, *netlist.output_names] == names[:inputs] + names[-3:]
    np.testing.assert_array_equal(outputs_of(netlist.circuit, rows), outputs_of(circuit, rows))


@pytest.mark.parametrize("suffix", TABLES)
@QUICK
@given(seeds, st.integers(3, 7), st.integers(1, 4))
def test_a_table_is_read_back(read, suffix, seed, inputs, outputs):
    *_, table = function = random_function(seed, inputs, outputs, cared=1.0 if suffix == "plu" else 0.9)
    found = read(suffix, table_file(suffix, *function), table.output_names)
    assert (found.input_names, found.output_names) == (table.input_names, table.output_names)
    assert marks_by_row(found) == marks_by_row(table)


def whole_file(suffix):
    if suffix in NETLISTS:
        return netlist_file(suffix, random_circuit(1, 3, 8, 2), "xaig", ["a", "b", "c"], ["y0", "y1"])
    return table_file(suffix, *random_function(1, 3, 2))


@pytest.mark.parametrize("suffix", NETLISTS + TABLES)
@settings(QUICK, max_examples=80)
@given(st.data())
def test_a_damaged_file_is_read_or_refused_by_its_name(read, suffix, data):
    content = whole_file(suffix)
    pieces = st.sampled_from([b"", b"\n", b" ", b"\0", b"\xff", b"-1", b"9" * 15, b"\\", *re.findall(rb"\S+", content)])
    for _ in range(data.draw(st.integers(1, 3))):
        start, length = data.draw(st.integers(0, len(content))), data.draw(st.sampled_from([0, 1, 5, 1000]))
        content = content[:start] + data.draw(pieces | st.binary(max_size=3)) + content[start + length :]
    try:
        outcome = read(suffix, content, ("y0", "y1"))
    except InputError as error:
        outcome = str(error)
    assert re.search(rf"file\.{suffix}: \S", outcome) if isinstance(outcome, str) else outcome.output_names
