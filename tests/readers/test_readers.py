"""What was written is read back by every reader, under any description, and damage or excess gets a clear error."""

import gzip
import tracemalloc
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgplab.errors import InputError
from cgplab.problems.datasets import read_dataset
from cgplab.readers.tables import files as tables
from cgplab.readers.tables import options as table_options
from cgplab.readers.tables.files import read_table
from cgplab.readers.tables.options import TableOptions

CASES = Path(__file__).parents[1] / "fitting" / "tables"
QUICK = settings(max_examples=20, derandomize=True, deadline=None, database=None)
AS_WRITTEN = TableOptions(missing=("none",))
NAMES = ["time", "dose", "Höhe", "k_2", "y"]
WRITERS = {
    "commas.csv": lambda frame, path: frame.to_csv(path, index=False),
    "semicolons.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=",", float_format="%.17e"),
    "tabs.tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "bars.txt": lambda frame, path: frame.to_csv(path, index=False, sep="|"),
    "spaces.dat": lambda frame, path: frame.to_csv(path, index=False, sep=" "),
    "packed.csv.gz": lambda frame, path: frame.to_csv(path, index=False, compression={"method": "gzip", "mtime": 0}),
    "book.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "columns.parquet": lambda frame, path: frame.to_parquet(path),
}


@st.composite
def frames(draw):
    """Of numbers with 15 digits, which is what a workbook keeps."""
    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, unique=True))
    number = st.floats(-1e30, 1e30).map(lambda value: float(f"{value:.15g}"))
    row = st.lists(number, min_size=len(names), max_size=len(names))
    return pd.DataFrame(draw(st.lists(row, min_size=1, max_size=8)), columns=names)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def content_of(path, options=AS_WRITTEN):
    table = read_table(path, options)
    return table.names, table.numbers(table.names).tolist()


@pytest.mark.parametrize("name", WRITERS)
@QUICK
@given(frame=frames())
def test_what_was_written_is_read_back(folder, name, frame):
    WRITERS[name](frame, folder / name)
    assert content_of(folder / name) == (list(frame), frame.to_numpy().tolist())


@pytest.mark.parametrize("name", ["commas.csv", "tabs.tsv", "book.xlsx", "columns.parquet"])
@settings(QUICK, max_examples=8)
@given(frame=frames(), unit=st.sampled_from([" mg", "%", " m/s", "°C", " eV", "kg", " €"]))
def test_numbers_with_a_unit_are_read_back(folder, name, frame, unit):
    WRITERS[name](frame.map(lambda value: f"{value!r}{unit}"), folder / name)
    assert content_of(folder / name) == (list(frame), frame.to_numpy().tolist())


@pytest.mark.parametrize("name", WRITERS)
@QUICK
@given(place=st.floats(0, 1), length=st.integers(0, 4000), put=st.binary(max_size=4))
def test_a_damaged_file_is_read_or_gets_an_error_that_names_it(folder, name, place, length, put):
    WRITERS[name](
        pd.DataFrame({"a": np.arange(12) / 4, "kind": ["p", "q"] * 6, "y": np.arange(12) ** 2}), folder / name
    )
    content = (folder / name).read_bytes()
    start = int(place * len(content))
    (folder / name).write_bytes(content[:start] + put + content[start + (length if length % 2 else len(put)) :])
    try:
        outcome = np.isfinite(np.column_stack(read_dataset(folder / name, TableOptions()).rows)).all()
    except InputError as error:
        outcome = name in str(error)
    assert outcome


DESCRIPTION = [
    "Spectrometer 2000, export 3.1",
    "Date: 2024-05-01 12:00",
    "Operator:{0}Kim",
    "Gain{0}2.5",
    "Range{0}0{0}10",
    "   14 observations",
    "b1 = 500 250 2.3E+02",
    "[Settings]",
    "# 3 channels",
    "",
]


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@QUICK
@given(frame=frames(), lines=st.lists(st.sampled_from(DESCRIPTION), max_size=12))
def test_the_table_under_any_description_is_found(folder, separator, frame, lines):
    frame = pd.concat([frame] * 3)
    above = "\n".join([*lines, "", ""]).format(separator)
    (folder / "export.txt").write_text(above + frame.to_csv(index=False, sep=separator))
    assert content_of(folder / "export.txt") == (list(frame), frame.to_numpy().tolist())


EXPORTS = {
    "a label before the names": ("Data:  1 response\n       2 predictors\n\nData:   t    v\n", "  {}   {}\n", "t v"),
    "settings straight above": ("Model,DS1\nPoints,6\nScale,0.5\nMode,fast\nt,v\n", "{},{}\n", "t v"),
    "sections": ("[Header]\nRate;50\nCalibration\n1.5;2.5\n[Data]\nt;v\ns;mV\n", "{};{}\n", "t v"),
    "a rule": ("Log 7\n\nt     v\n----  ----\n", "{}   {}\n", "t v"),
    "units in the names": ("% Run 2 of 3\n% t (s)  v (mV)\n", "{} {}\n", "t (s)|v (mV)"),
    "no names": ("Scans: 10\nPixels: 6\n>>>>>Begin Data<<<<<\n", "{}\t{}\n", "x0 x1"),
    "no names under settings": ("Scans to average: 10\nPixels: 6\n", "{} {}\n", "x0 x1"),
    "a long description": ("".join(f"Setting {i},{i}\n" for i in range(400)) + "\nt,v\n", "{},{}\n", "t v"),
    "a logger": ('"TOA5","Hill","CR1000","1234"\n"t","v"\n"TS","Deg C"\n"","Avg"\n', "{},{}\n", "t v"),
}


@pytest.mark.parametrize(("above", "row", "names"), EXPORTS.values(), ids=EXPORTS)
def test_an_instruments_export_is_read(folder, above, row, names):
    values = [[i + 0.5, i * i] for i in range(6)]
    (folder / "export.txt").write_text(above + "".join(row.format(*each) for each in values))
    assert content_of(folder / "export.txt") == (names.split("|" if "|" in names else " "), values)


@pytest.mark.parametrize(
    "text",
    [
        "t,v\n1,2\n2,3\n\nt,v\n3,4\n4,5\n5,6\n6,7\n",
        "t,v\n1,\n2,x\nrestart\n3,4\n4,5\n5,6\n6,7\n",
        "t,v,w\n" + "1,2,3\n" * 9 + "\npeak,height\n3,4\n4,5\n5,6\n",
        "t,v\n" + "1,2\n" * 9 + "\nStatistics\nMin,1,2\nMax,1,2\nMean,1,2\n",
        "name,v\nA,n.d.\nB,n.d.\nC,1\nD,2\nE,3\n",
    ],
)
def test_rows_are_never_skipped_as_a_description(folder, text):
    (folder / "export.txt").write_text(text)
    with pytest.raises(InputError, match="line"):
        content_of(folder / "export.txt")


def test_first_rows_with_gaps_are_no_description(folder):
    rows = "NA;2024-05-01;37.4;ok\n\n7.5;2024-05-02;-;\n" + "1.5;2024-05-03;2.5;\n" * 6
    (folder / "gaps.csv").write_text("# Trial\na;day;b;note\n" + rows)
    table = read_table(folder / "gaps.csv", TableOptions())
    assert (table.names, len(table.cells)) == (["a", "day", "b", "note"], 8)


def test_a_table_laid_out_as_nists_is_read():
    task = read_dataset(CASES / "preamble.dat", TableOptions())
    assert (task.target, task.rows.x[0, 0], task.rows.y[0], len(task.rows.y)) == ("y", 2.5, 70.6, 10)


def test_a_merged_cell_holds_for_all_of_its_rows():
    task = read_dataset(CASES / "merged.xlsx", TableOptions())
    assert task.rows.x[:, 0].tolist() == np.repeat([10, 20, 30, 40], 5).tolist()


def test_a_merged_title_or_name_is_not_repeated(folder):
    book = openpyxl.Workbook()
    for row in (["Trial 3"], ["batch", "t", "v"], [None, "s", "mV"], [7, 1, 2], [None, 3, 4], [8, 5, 6]):
        book.active.append(row)
    for cells in ("A1:C1", "A2:A3", "A4:A5"):
        book.active.merge_cells(cells)
    book.save(folder / "merged.xlsx")
    assert content_of(folder / "merged.xlsx") == (["batch", "t", "v"], [[7, 1, 2], [7, 3, 4], [8, 5, 6]])


@pytest.mark.parametrize(("name", "rows"), [("stray_cell.xlsx", 20), ("long_text.parquet", 20_000)])
def test_a_small_file_that_could_unfold_to_gigabytes_is_read(name, rows):
    task = read_dataset(CASES / name, TableOptions())
    assert (task.features, task.target, len(task.rows.y)) == (("a",), "b", rows)


@pytest.mark.parametrize("how", [{}, {"use_dictionary": False, "column_encoding": {"note": "DELTA_BYTE_ARRAY"}}])
def test_parquet_that_unfolds_beyond_the_limit_is_refused(folder, monkeypatch, how):
    pq.write_table(pa.table({"note": ["word " * 100] * 1000}), folder / "text.parquet", **how)
    assert len(read_table(folder / "text.parquet", AS_WRITTEN).cells) == 1000
    monkeypatch.setattr(table_options, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_table(folder / "text.parquet", AS_WRITTEN)


def test_a_gzip_beyond_the_limit_is_refused_before_it_is_held_in_memory(folder, monkeypatch):
    monkeypatch.setattr(table_options, "MAX_BYTES", 2**25)
    monkeypatch.setattr(tables, "_SURE_BYTES", 2**20)
    (folder / "large.csv.gz").write_bytes(gzip.compress((b"1," * 511 + b"1\n") * 2**10) * 64)
    tracemalloc.start()
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_table(folder / "large.csv.gz", AS_WRITTEN)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24
