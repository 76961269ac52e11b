"""Which numbers are round, and what they cost."""

import math
from itertools import pairwise

from cgpcore.formulas.round_numbers import cost_of, neighbours, round_number, snapped


def test_a_plainer_number_costs_less_and_any_other_is_not_round():
    assert all(a < b for a, b in pairwise(map(cost_of, [1, -2, 1.5, 2 * math.pi, 11 / 5, 1.873])))
    assert round_number(1.873) is None


def test_a_round_number_knows_its_form():
    assert round_number(-2 * math.pi) == (2, 1, 1, False)
    assert round_number(math.sqrt(2)) == (2, 1, 0, True)


def test_only_the_rounding_of_arithmetic_is_snapped_away():
    assert [snapped(each) for each in (0.1 + 0.2 - 0.8, math.sqrt(2) ** 2, 2 + 1e-12)] == [-0.5, 2, 2 + 1e-12]


def test_neighbours_enclose_the_value_and_keep_its_sign():
    above, below = neighbours(-1.873)
    assert below < -1.873 < above < 0
    assert neighbours((above + below) / 2) == [above, below]
