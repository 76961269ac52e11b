"""A reader never changes the question: the target, a column's type and a unit are what the user meant."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cgplab.errors import InputError
from cgplab.problems.datasets import read_dataset
from cgplab.readers.tables.missing_codes import find_codes
from cgplab.readers.tables.options import TableOptions
from cgplab.readers.tables.units import exponents, has_offset

CASES = Path(__file__).parents[1] / "fitting" / "tables"
X = [1.5, 2.25, 3.5, 4.75, 5.5, 6.25, 7.5, 8.75]


@pytest.fixture
def write(tmp_path):
    def path_of(name="data.csv", **columns):
        pd.DataFrame(columns).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return path_of


def read(path, **options):
    return read_dataset(path, TableOptions(**options))


def spelled(form):
    return [form.format(x) for x in X]


@pytest.mark.parametrize(
    ("form", "unit"),
    [("{}D+00", ""), ("{}d0", ""), ("{} mg", "mg"), ("{}%", "%"), ("${}", "$"), ("{}°C", "°C"), ("{}e0 m/s2", "m/s2")],
)
def test_numbers_with_one_unit_or_fortrans_exponent_are_numbers(write, form, unit):
    task = read(write(a=spelled(form), b=spelled(form)))
    assert (task.target, task.rows.y.tolist(), task.rows.x[:, 0].tolist()) == ("b", X, X)
    assert task.readings["b"].unit == unit


def test_a_few_repeated_doses_are_numbers_and_a_few_labels_are_not(write):
    task = read(write(dose=["0", "10 mg"] * 4, rank=["1st", "2nd"] * 4, room=["1A", "1B"] * 4, y=X))
    assert (task.features, task.rows.x[:2, 0].tolist()) == (("dose", "rank=2nd", "room=1B"), [0, 10])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (spelled("{} ± 0.2"), "with its uncertainty"),
        (spelled("{}(3)"), "with its uncertainty"),
        (["3.0 +/- 0.2", "4.0 +/- 0.1"] * 4, "with its uncertainty"),
        (["10 mg", "10 mg", "20 mg", "2 g"] * 2, "'2 g' is among numbers that are in mg"),
        (["30s", "5m", "30s", "1h"] * 2, "in one unit"),
        (["10 mg", "10 mg", "20 mg", "2"] * 2, "'2' is among numbers that are in mg"),
        (["n.d."] * 5 + X[:3], "'n.d.' is no finite number"),
        (spelled("<{}"), "is no number"),
        (spelled("tensor({})"), "the last column, 'out', holds no plain numbers"),
        (spelled("approx. {}"), "the last column, 'out', holds no plain numbers"),
        ([f"1:{20 + i}.5" for i in range(8)], "the last column, 'out', holds no plain numbers"),
        (spelled("{} mg per kg"), "the last column, 'out', holds no plain numbers"),
        (spelled("{}-100"), "the last column, 'out', holds no plain numbers"),
        (["ERR"] * 8, "the last column, 'out', holds no plain numbers"),
        (["#DIV/0!"] * 8, "the last column, 'out', holds no plain numbers"),
    ],
)
def test_the_target_does_not_move_because_it_cannot_be_read(write, cells, message):
    with pytest.raises(InputError, match=message):
        read(write(a=X, b=X[::-1], out=cells))


@pytest.mark.parametrize(
    "last",
    [
        {"Comment": [None] * 8},
        {"status": ["OK"] * 8},
        {"id": [f"S{i}" for i in range(8)]},
        {"seen": [f"the pump ran for {i} hours" for i in range(8)]},
        {"who": ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]},
        {"on": [f"2024-05-0{i + 1}" for i in range(8)]},
    ],
)
def test_a_last_column_that_is_plainly_no_target_is_passed_over(write, last):
    assert read(write(a=X, b=X[::-1], **last)).target == "b"


def test_y_is_the_target_beside_columns_called_x(write):
    assert [read(write(y=X, x1=X, **{last: X})).target for last in ("x2", "z")] == ["y", "z"]


def test_words_are_classified_however_many_there_are():
    for options in ({"classify": True}, {"target": "species"}):
        assert len(read(CASES / "fifteen_classes.csv", **options).classes) == 15
    with pytest.raises(InputError, match="'species', may hold classes; give `classify`"):
        read(CASES / "fifteen_classes.csv")
    task = read(CASES / "all_words.csv")
    assert (task.target, task.classes, len(task.rows.y)) == ("edible", ("bad", "good"), 24)


SPREAD = np.linspace(5, 31, 20).round(2).tolist()


@pytest.mark.parametrize(
    ("others", "codes"),
    [
        (SPREAD, [-999]),
        (SPREAD, [-9999, -99, 999.9]),
        (SPREAD, [9.9e37]),
        (SPREAD, [float(np.float32(-999.9))]),
        ([x - 20 for x in SPREAD], [-999.25]),
        ([x * 200 for x in SPREAD], [-999]),
        ([x + 990 for x in SPREAD], [9999]),
        ([0, 1], [-32768]),
        ([*SPREAD, 60, 99], [9999]),
    ],
)
def test_a_code_far_from_all_other_values_is_missing(others, codes):
    assert find_codes(np.array([*others, *codes], float)) == codes


@pytest.mark.parametrize(
    "values",
    [
        [*SPREAD, 99],
        [*SPREAD, 1000],
        [*SPREAD, -1],
        list(range(1000)),
        list(range(-999, 5000, 1000)),
        [-999, -950, -700, 20],
        [9, 19, 49, 99, 999],
        [1, 10, 100, 999],
        [99.01, 99.02, 99.05, 99.9, 99.9],
        [2**n - 1 for n in range(17)],
        [10.0**n for n in range(0, 31, 5)],
        [0, 0, 999],
    ],
)
def test_a_real_value_is_not_taken_for_a_code(values):
    assert find_codes(np.array(values, float)) == []


def test_a_code_is_named_and_missing_states_the_codes(write):
    task = read(CASES / "sentinel.csv")
    assert (len(task.rows.y), task.rows.y.min()) == (37, 5.3)
    assert task.notes[0].startswith("Took -999 in 'level' for a missing value, on 3 rows")
    assert read(CASES / "sentinel.csv", missing=("none",)).rows.y.min() == -999
    path = write(t=[f"12:0{i}" for i in range(9)], a=["ERR", *X], b=["ERR", -1, *X[1:]])
    assert read(path, missing=("-1,err",), test_fraction=0).rows.y.tolist() == X[1:]


@pytest.mark.parametrize(
    ("unit", "plain"),
    [
        ("Nm", r"N\*m"),
        ("kNm/rad", r"N\*m"),
        ("ms-1", "m/s"),
        ("ms^-2", "m/s"),
        ("ms⁻¹", "m/s"),
        ("deg C", "degC"),
        ("C", "degC"),
        ("AU", "astronomical_unit"),
        ("pH", "1 for acidity"),
        ("[W/mK]", r"W/\(m\*K\)"),
        ("J/kg K", "brackets"),
        ("J/mol*K", "brackets"),
        ("mPas", r"Pa\*s"),
        ("pa", "picoyear"),
        ("G", "an SI unit"),
    ],
)
def test_an_ambiguous_unit_is_refused_with_the_plain_spellings(unit, plain):
    with pytest.raises(InputError, match=f"is ambiguous; write {plain}"):
        exponents({"temperature": unit}, ["temperature"])


@pytest.mark.parametrize(
    "unit",
    [
        "N*m",
        "N m",
        "nm",
        "ms",
        "mK",
        "m s-1",
        "mV/ms",
        "W/(m*K)",
        "kg/m**3",
        "kg/m^3",
        "m/s/s",
        "kg*m/s^2",
        "C",
        "degC",
        "°C",
        "%",
        "mM",
        "kWh",
        "µS/cm",
        "hPa",
        "1/min",
        "m / s ** 2",
    ],
)
def test_a_plain_unit_is_read(unit):
    assert exponents({"q": unit}, ["q"]).any() == (unit != "%")


def test_a_difference_of_temperatures_has_no_offset():
    assert [has_offset(unit) for unit in ("degC", "°F", "delta_degC", "K", "J/degC")] == [
        True,
        True,
        False,
        False,
        False,
    ]


def test_a_unit_of_the_header_can_be_corrected_and_each_reading_is_told():
    with pytest.raises(InputError, match="'Nm', of 'torque', is ambiguous"):
        read(CASES / "torque.csv", units="header")
    task = read(CASES / "torque.csv", units="header,torque=N*m")
    assert (task.units[0] + task.units[1]).tolist() == task.units[3].tolist()
    assert "Read the unit of 'speed', rad/s, as radian / second." in task.notes


def test_a_test_file_is_read_as_the_table_was(write):
    train = write(dose=spelled("{} mg"), y=X)
    test = write("test.csv", dose=["2 mg", "999 mg", "3 mg", "4 mg"], y=[1, 2, -999, 3])
    assert read(train, test_file=test).test_rows.x[:, 0].tolist() == [2, 999, 4]
    with pytest.raises(InputError, match=r"test\.csv: the column 'dose' is in g, and the fitted one was in mg"):
        read(train, test_file=write("test.csv", dose=spelled("{} g"), y=X))
