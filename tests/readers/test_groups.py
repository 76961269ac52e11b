"""The columns that `group` and `time` name."""

import pytest

from cgplab.errors import InputError
from cgplab.problems.problem import file_problem
from cgplab.readers.tables.options import TableOptions


def _problem(tmp_path, labels, **options):
    path = tmp_path / "runs.csv"
    path.write_text(
        "x,t,y,run\n" + "".join(f"{i * i % 7},{i / 2},{i**1.5},{labels[i % len(labels)]}\n" for i in range(30))
    )
    return file_problem(path, TableOptions(**options))


@pytest.mark.parametrize(
    "labels",
    [["a"], ["a", "b"], ["2", "10", "30.5"], ["2024-01-01", "2024-01-02"], ["10 mM", "20 mM"], list("abcdefghijklmno")],
)
def test_groups_may_be_words_numbers_or_dates(tmp_path, labels):
    task = _problem(tmp_path, labels, group="RUN").task
    assert (task.group, task.target, task.variables, task.groups) == ("run", "y", ("x", "t"), tuple(labels))
    assert task.group_of(task.rows.x).tolist() == [i % len(labels) for i in range(30)]


def test_the_time_is_the_first_feature(tmp_path):
    task = _problem(tmp_path, ["a", "b"], time="t", group="run", target=("x,y",)).task
    assert (task.time, task.variables, task.targets) == ("t", ("t",), ("x", "y"))


def test_a_group_makes_another_problem(tmp_path):
    plain = _problem(tmp_path, ["a", "b"], target="y")
    assert plain.hash != _problem(tmp_path, ["a", "b"], group="run").hash
    assert not plain.task.group_of(plain.task.rows.x).any()


def test_the_group_has_no_other_role(tmp_path):
    with pytest.raises(InputError, match="both the target and the group"):
        _problem(tmp_path, ["a", "b"], group="run", target="run")
