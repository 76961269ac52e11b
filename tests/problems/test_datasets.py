import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from cgplab.errors import InputError
from cgplab.problems.problem import built_in_problem, file_problem
from cgplab.readers.tables.options import TableOptions

ROWS = "".join(f"{i},{i * i},{-i}\n" for i in range(1, 9))


@pytest.fixture
def problem(tmp_path):
    def of(text, name="data.csv", **options):
        (tmp_path / name).write_text(text)
        return file_problem(tmp_path / name, TableOptions(**options))

    return of


@pytest.mark.parametrize(
    ("header", "options", "features", "target"),
    [
        ("a,b,c", {}, ("a", "b"), "c"),
        ("a,Target,c", {}, ("a", "c"), "Target"),
        ("a,b,c", {"target": "A"}, ("b", "c"), "a"),
        ("a,b,c", {"drop": ("c",)}, ("a",), "b"),
    ],
)
def test_the_target_is_the_one_given_else_the_one_called_so_else_the_last(problem, header, options, features, target):
    task = problem(f"{header}\n{ROWS}", **options).task
    assert (task.features, task.target) == (features, target)


def test_a_dropped_column_may_hold_anything(problem):
    text = "a,b,c,note\n" + ROWS.replace("\n", ',"text, or nothing"\n', 3)
    assert problem(text, drop=("note",)).hash == problem("a,b,c\n" + ROWS).hash


def test_a_test_file_is_matched_by_name(problem, tmp_path):
    (tmp_path / "test.csv").write_text("c;a;b\n3;1;2\n6;4;5\n")
    train, test = problem("a,b,c\n" + ROWS, test_file=tmp_path / "test.csv").task.split(0)
    assert (len(train.y), test.x.tolist(), test.y.tolist()) == (8, [[1, 2], [4, 5]], [3, 6])


def test_a_test_files_column_does_not_stand_in_for_one_that_differs_in_case(problem, tmp_path):
    (tmp_path / "test.csv").write_text("T,Y\n1,2\n4,5\n")
    with pytest.raises(InputError, match="has no column 't'"):
        _ = problem("T,t,y\n" + ROWS, test_file=tmp_path / "test.csv").task


def test_the_hash_follows_the_content_and_not_the_spelling(problem):
    text = "a,b,c\n" + ROWS
    assert problem(text).hash == problem(text.replace(",", "\t"), "other.tsv").hash
    others = [problem(text.replace("64", "65")), problem(text, target="b"), problem(text, test_fraction=0.5)]
    assert len({problem(text).hash, *(other.hash for other in others)}) == 4


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b,speed\n" + ROWS, {"target": "sped"}, "no column 'sped' to be the target; did you mean 'speed'"),
        ("a,b,c\n" + ROWS, {"drop": ("z",)}, "no column 'z' to drop; choose from a, b, c"),
        ("a,b,c\n" + ROWS, {"drop": ("c",), "target": "c"}, "both the target and dropped"),
        ("a,y\n" + "1,5\n2,5\n" * 4, {}, "the target 'y' is constant, 5 on every row"),
        ("a,y\n" + "1,1e200\n2,5\n" * 4, {}, "change its unit"),
        ("a,y\n1,2\n2,3\n3,5\n", {}, "too few rows: 2 to train on and 1 to test on"),
        ("y\n1\n2\n", {}, "needs a target and at least one more column"),
    ],
)
def test_a_table_that_no_search_can_use_is_refused(problem, text, options, message):
    with pytest.raises(InputError, match=f"data.csv: .*{message}"):
        problem(text, **options)


def test_quartic_reuse_is_its_formula():
    x, y = built_in_problem("quartic-reuse").task.rows
    np.testing.assert_allclose(y, x[:, 0] ** 4 - x[:, 1] ** 4 + x[:, 2] ** 4 / x[:, 3] ** 4, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "file"), [("boston", "housing.data"), ("yacht", "yacht_hydrodynamics.data"), ("tower", "Chemical-I.csv")]
)
def test_a_published_data_set_reads_as_its_clean_copy(shared, monkeypatch, name, file):
    folder = shared / "data" / "as-published"
    monkeypatch.setenv("CGPLAB_DATA", str(folder))
    as_file = file_problem(folder / file, TableOptions())
    clean = np.loadtxt(shared / "data" / "regression" / f"{name}.csv", delimiter=",", skiprows=1)
    np.testing.assert_array_equal(np.column_stack(as_file.task.rows), clean)
    published_split = replace(as_file, task=replace(as_file.task, keeps_related_rows=False))
    assert built_in_problem(name).hash == published_split.hash


def test_a_pmlb_table_has_its_target_first(shared):
    path = shared / "data" / "as-published" / "strogatz_shearflow1.tsv.gz"
    found = file_problem(path, TableOptions())
    np.testing.assert_array_equal(np.column_stack(found.task.rows[::-1]), np.loadtxt(path, skiprows=1))
    assert found.name == "strogatz_shearflow1"


def test_other_data_under_a_built_in_name_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("CGPLAB_DATA", str(tmp_path))
    (tmp_path / "housing.data").write_text(ROWS)
    with pytest.raises(InputError, match="is not the published boston data"):
        built_in_problem("boston")


@pytest.mark.cluster
def test_with_no_network_the_message_says_which_file_to_put_where(program, root_user, tmp_path):
    script = "from cgplab.problems.problem import built_in_problem; built_in_problem('tower')"
    command = [program("unshare"), "--net", sys.executable, "-c", script]
    result = subprocess.run(command, env=os.environ | {"CGPLAB_DATA": str(tmp_path)}, capture_output=True, text=True)
    assert f"data/Chemical-I.csv as {tmp_path}/Chemical-I.csv" in result.stderr.splitlines()[-1]


def test_a_last_column_with_the_same_remark_on_some_rows_is_neither_the_target_nor_a_reason_to_skip_rows(problem):
    remarked = problem("a,b,c,remark\n" + ROWS.replace("\n", ",checked\n", 5))
    assert remarked.hash == problem("a,b,c\n" + ROWS).hash


def test_a_total_under_a_column_of_text_is_refused_as_a_footer(problem):
    rows = "".join(f"plot {i},{line}\n" for i, line in enumerate(ROWS.split()))
    with pytest.raises(InputError, match="line 10, 'Total', looks like a footer"):
        problem(f"name,a,b,c\n{rows}Total,36,204,-36\n")
