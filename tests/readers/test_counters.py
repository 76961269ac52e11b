import numpy as np
import pandas as pd
import pytest

from cgplab.problems.datasets import read_dataset
from cgplab.readers.tables.options import TableOptions

RNG = np.random.default_rng(0)
X, COUNT, RANDOM = RNG.uniform(1, 2, 40), np.arange(40), RNG.normal(size=40)
SORTED = np.sort(RANDOM)


def features(tmp_path, name, values, y, is_benchmark=False, **options):
    pd.DataFrame({name: values, "x": X, "y": y}).to_csv(tmp_path / "table.csv", index=False)
    return read_dataset(tmp_path / "table.csv", TableOptions(**options), is_benchmark).features


@pytest.mark.parametrize(
    ("name", "values", "y"),
    [
        ("sample_id", COUNT + 1001, SORTED),
        ("SampleID", 7 * COUNT + 2001, RANDOM),
        ("Run No.", RNG.permutation(40), RANDOM),
        ("Probe", COUNT + 301, SORTED),
        ("Probe", COUNT + 1, RANDOM),
    ],
)
def test_a_counter_is_left_out_unless_it_is_asked_for_or_a_benchmarks(tmp_path, name, values, y):
    assert features(tmp_path, name, values, y) == ("x",)
    assert features(tmp_path, name, values, y, features=(name, "x")) == (name, "x")
    assert features(tmp_path, name, values, y, is_benchmark=True) == (name, "x")


@pytest.mark.parametrize(
    ("name", "values", "y"),
    [
        ("t", COUNT, SORTED),
        ("Time (s)", COUNT, SORTED),
        ("day no", COUNT + 1, RANDOM),
        ("season", COUNT + 1981, SORTED),
        ("atomic number", COUNT + 1, (COUNT + 1) ** 2 + X),
        ("temperature", COUNT + 20, RANDOM),
        ("n", COUNT + 1, RANDOM),
    ],
)
def test_a_time_a_year_or_a_quantity_stays(tmp_path, name, values, y):
    assert features(tmp_path, name, values, y) == (name, "x")


def test_a_counter_stays_if_it_is_the_only_feature(tmp_path):
    assert features(tmp_path, "index", COUNT, SORTED, drop=("x",)) == ("index",)
