"""The README counts only benchmark problems that are unlike those used in tuning, by `benchmarks/held_out.py`."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from sympy import sympify

held_out = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "held_out.py")))


@pytest.mark.parametrize(
    ("formula", "part"),
    [
        ("-3 * z * a / sqrt(1 - a**2 / b**2)", held_out.SAME_FORM),
        ("z * b / sqrt(1 - a**2 / b**2)", held_out.NEW),
        ("a - b", held_out.NEW),
        ("a**b", held_out.NEW),
        ("sqrt(a * b / c)", held_out.MONOMIAL),
        ("a * (b / (2 * pi))**2", held_out.MONOMIAL),
    ],
)
def test_a_held_out_law_is_new_unless_it_is_a_monomial_or_a_tuning_law_renamed_and_scaled(formula, part):
    formulas = [sympify(text) for text in ("m * v / sqrt(1 - v**2 / c**2)", "x + y", formula)]
    assert held_out.parts_of_laws(formulas) == [held_out.TUNING, held_out.TUNING, part]


def test_a_held_out_table_is_new_unless_its_family_was_used_in_tuning():
    names = ["579_fri_c0_250_5", "1027_ESL", "581_fri_c3_500_25", "561_cpu", "210_cloud", "573_cpu_act"]
    assert list(held_out.parts_of_tables(names)[2::3]) == [held_out.SAME_FAMILY, held_out.NEW]
