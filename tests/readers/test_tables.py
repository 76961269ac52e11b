import gzip

import numpy as np
import pandas as pd
import pytest

from cgplab.errors import InputError
from cgplab.readers.tables.files import read_table
from cgplab.readers.tables.options import TableOptions, check_shape

ROWS = "1.5,-2,30\n4,5.25,6e-3\n7,8,9\n"
PLAIN = "a,b,c\n" + ROWS
VALUES = [[1.5, -2, 30], [4, 5.25, 0.006], [7, 8, 9]]
UNNAMED = ["x0", "x1", "x2"]


@pytest.fixture
def read(tmp_path):
    def names_and_values(content, name="table.csv", **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_table(tmp_path / name, TableOptions(**options))
        return table.names, table.numbers(table.names).tolist()

    return names_and_values


SPELLINGS = {
    "commas": PLAIN,
    "commas and spaces": PLAIN.replace(",", " , "),
    "semicolons": PLAIN.replace(",", ";"),
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs": PLAIN.replace(",", "\t"),
    "tabs and decimal commas": PLAIN.replace(",", "\t").replace(".", ","),
    "bars": PLAIN.replace(",", "|"),
    "aligned spaces": "  " + PLAIN.replace(",", "   ").replace("\n", " \n  "),
    "spaces and decimal commas": PLAIN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": 'a,b,c\n"1,5",-2,30\n4,"5,25","0,006"\n7,8,9\n',
    "all quoted": '"' + PLAIN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "byte-order mark": "\ufeff" + PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN[:-1],
    "empty rows": "\n" + PLAIN.replace("\n", "\n\n,,\n  \n"),
    "separator at each end": PLAIN.replace("\n", ",\n"),
    "empty last columns": PLAIN.replace("\n", ",,,\n"),
    "empty first column": "," + PLAIN.replace("\n", "\n,"),
    "title": "Measurements\n" + PLAIN,
    "padded title": "Measurements,,\n,,\n" + PLAIN,
    "title with a number": "Run 3\n" + PLAIN.replace(",", " "),
    "title that is a number": "2024\n\n" + PLAIN,
    "settings above": "rate,50\ngain,2\n\n" + PLAIN,
    "title with a quote": 'The 5" pipe\n' + PLAIN,
    "comments": "# one, two, three\n" + PLAIN,
    "savetxt": "# " + PLAIN,
    "savetxt with spaces": "# " + PLAIN.replace(",", " "),
    "excel's hint": "sep=;\n" + PLAIN.replace(",", ";"),
    "row of units": "a,b,c\nm/s²,°C,kg\n" + ROWS,
    "some units, in brackets": "a,b,c\n,[counts],[-]\n" + ROWS,
    "line break in a title": '"Run 3,\nrepeated"\n\n' + PLAIN,
    "index": ",a,b,c\n" + "".join(f"{i},{row}\n" for i, row in enumerate(ROWS.split())),
    "typographic minus": PLAIN.replace("-", "−"),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_ordinary_spelling_gives_the_same_table(read, text):
    assert read(text) == (["a", "b", "c"], VALUES)


@pytest.mark.parametrize("above", ["", "\ufeff", "Measurements\n", "Run 3\n\n"])
def test_columns_without_a_header_are_numbered(read, above):
    assert read(above + ROWS) == (UNNAMED, VALUES)


def test_names_are_kept_as_they_are_written(read):
    assert read('"speed, mean (%)",lambda,"E"\n' + ROWS)[0] == ["speed, mean (%)", "lambda", "E"]
    assert read('"air speed" I 2nd\n' + ROWS.replace(",", " "))[0] == ["air speed", "I", "2nd"]


def test_one_column_or_one_row_is_a_table(read):
    assert read("a\n1\n2\n") == (["a"], [[1], [2]])
    assert read("a1,b2\n1,2\n") == (["a1", "b2"], [[1, 2]])


def test_every_float64_is_read_back_exactly(read):
    rng = np.random.RandomState(0)
    values = (rng.randn(300, 2) * 10.0 ** rng.randint(-300, 300, (300, 2))).tolist()
    assert read("".join(f"{a!r},{b!r}\n" for a, b in values))[1] == values


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("0,1,2\n" + ROWS, {"header": True}, (["0", "1", "2"], VALUES)),
        ("0,1,2\n" + ROWS, {"header": False}, (UNNAMED, [[0, 1, 2], *VALUES])),
        ("t,400,500\n" + ROWS, {"header": True}, (["t", "400", "500"], VALUES)),
        ("Lab A, May\n" + ROWS, {"header": False}, (UNNAMED, VALUES)),
        ("a;b\n1,234;5\n", {"decimal": ","}, (["a", "b"], [[1.234, 5]])),
        (PLAIN.replace(",", ":"), {"separator": ":"}, (["a", "b", "c"], VALUES)),
    ],
)
def test_an_override_settles_what_the_file_does_not(read, text, options, expected):
    with pytest.raises(InputError, match=f"`{next(iter(options))}`"):
        read(text)
    assert read(text, **options) == expected


MANY = ROWS * 100
FAULTS = {
    "": "is empty",
    "a,b,c\n": "has no rows of numbers",
    "a,b,c\nlow,high,3\n" + ROWS: "line 2, column 'a': 'low' is no finite number; correct",
    "T\n\n" + PLAIN + "\n1,inf,3\n": "line 8, column 'b': 'inf' is no finite number",
    PLAIN + "1,1e999,3\n": "line 5, column 'b': 'inf' is no finite number",
    "a;b\n1.234,5;1\n2,5;2\n": "'1.234,5' is no number with ',' .* thousands",
    'a,b\n"1,234",1\n': "may mark decimals or thousands",
    "a;b\n1.234;1\n": "may mark decimals or thousands",
    PLAIN + "1,2,3,4\n" + MANY: "line 5: has more cells than the table's 3 columns",
    PLAIN + "1,2,3,4,5\n" + MANY: "line 5: has more cells",
    "a,b,c\n1,2,3,4,5\n" + MANY: "line 2: has more cells",
    "a,b\n" + ROWS: "line 1: has 2 names for 3 columns",
    "air speed b c\n" + ROWS.replace(",", " "): "line 1: has 4 names for 3 columns; .* in quotes",
    "a,b,a\n" + ROWS: "two columns are called 'a'",
    ",b,c\n" + ROWS: "column 1 has no name",
    "a,b,c\nmeasured,guessed,computed\n" + ROWS: "lines 1 and 2 both look like the header",
    'a,"b,c\n' + ROWS: "line 1: a quote is not closed",
    PLAIN + MANY + '1,"2,3\n' + MANY: "line 305: a quote is not closed",
    PLAIN + ROWS + "Source: the lab\n": "line 8, column 'a': .* footer",
    PLAIN + "Total,1,2\n": "line 5, column 'a': 'Total' is no finite number; .* remove the row",
    "a,b\n" + "1,2.125\n" * 20 + "1,2.1": "ends in 2.1, which looks cut short",
    "a,b\n1,2\x003\n": "is not UTF-8 text",
}


@pytest.mark.parametrize(("text", "message"), FAULTS.items(), ids=FAULTS.values())
def test_a_fault_is_refused_with_its_place_and_cause(read, text, message):
    with pytest.raises(InputError, match=f"(?s)table.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    "content",
    [PLAIN.encode("utf-16"), f"°C,b,c\n{ROWS}".encode("cp1252"), (PLAIN + MANY * 9 + "é" + MANY).encode("cp1252")],
    ids=len,
)
def test_text_must_be_utf_8(read, content):
    with pytest.raises(InputError, match="save it as UTF-8"):
        read(content)


def test_a_small_gzip_of_an_enormous_line_or_of_endless_lines_is_refused_before_it_is_unpacked(read):
    for byte, message in ((b"1", "a line of more than"), (b"\n", "the limit is 10,000,000 rows")):
        with pytest.raises(InputError, match=message):
            read(gzip.compress(byte * 2**22) * 512, "table.csv.gz")


def test_all_stray_words_are_listed_at_once_with_their_lines(read):
    with pytest.raises(InputError, match=r"(?s)2 cells.*line 4, column 'b': 'x'.*line 7, column 'a': 'y'"):
        read('a,b\n1,"2\n"\n3,x\n4,5\n6,7\ny,8\n9,9\n')


def test_gzip_and_parquet_give_the_same_table(read, tmp_path):
    pd.DataFrame(VALUES, columns=list("abc"), index=[7, 3, 5]).to_parquet(tmp_path / "table.parquet")
    assert read(gzip.compress(PLAIN.encode()), "table.csv.gz") == read(None, "table.parquet") == read(PLAIN)


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, header=False, index=False, startrow=1, startcol=1)


def test_a_workbook_is_read_from_its_only_sheet_with_numbers(read, tmp_path):
    workbook(tmp_path / "w.xlsx", notes=[["Read me"]], data=[["Run 3", None, None], ["a", "b", "c\nd"], *VALUES])
    assert read(None, "w.xlsx") == (["a", "b", "c d"], VALUES)


def test_among_sheets_with_numbers_the_user_chooses(read, tmp_path):
    workbook(tmp_path / "w.xlsx", May=VALUES, June=[["a", "b"], [1, 2], [pd.Timestamp("2024-01-02"), 3]])
    assert read(None, "w.xlsx", sheet="may") == (UNNAMED, VALUES)
    for sheet, message in (
        (None, "`sheet` .*: May, June"),
        ("July", "May, June"),
        ("June", "row 4, column 'a': '2024"),
    ):
        with pytest.raises(InputError, match=message):
            read(None, "w.xlsx", sheet=sheet)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz", "t.xls"])
def test_a_damaged_or_missing_file_is_refused_by_name(read, name):
    for content in (None, PLAIN, gzip.compress(MANY.encode())[:-20]):
        with pytest.raises(InputError, match=name):
            read(content, name)


@pytest.mark.parametrize(("shape", "what"), [((10**7 + 1, 2), "rows"), ((5, 1001), "columns"), ((10**6, 101), "cells")])
def test_a_table_beyond_a_limit_is_told_the_limit(shape, what):
    check_shape(10**6, 100)
    with pytest.raises(InputError, match=f"{what}, and the limit is"):
        check_shape(*shape)


@pytest.mark.parametrize(
    "wrong", [{"separator": "ab"}, {"decimal": ";"}, {"test_fraction": 1}, {"test_fraction": np.nan}]
)
def test_a_wrong_option_is_named(wrong):
    with pytest.raises(InputError, match=f"^{next(iter(wrong))}: expected"):
        TableOptions(**wrong)
