"""One attempt's best-first search, and the attempts for one target."""

from itertools import pairwise

import pytest

from cgpcore.formulas.writing import length
from cgpcore.searches.laws.best_first import Beam, BestFirstSearch
from cgpcore.searches.laws.target_search import TargetSearch, building_blocks
from formulas import CALLS, front_of, normal, sample_of, values, written

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

LAW = "x0 * x1 + sin(x2)"


def grown(allowed):
    front = front_of(sample_of(LAW))
    features, beam = front.rows.features, Beam()
    search = BestFirstSearch(front.scorer, features, CALLS, allowed, front.constraints, False, (), [0], beam)
    search.start_from([search.best_constant])
    while beam.waiting and beam.steps < 5 and not search.is_precise:
        search.step()
    return beam


def test_each_incumbent_beats_the_last_until_the_law_is_grown_from_a_constant():
    beam = grown(lambda _: True)
    assert all(a.cost > b.cost for a, b in pairwise(beam.incumbents))
    assert all(a.cost <= b.cost for a, b in pairwise(beam.waiting))
    assert values(beam.incumbents[-1].formula) == pytest.approx(sample_of(LAW).y)


def test_only_allowed_formulas_are_kept():
    beam = grown(lambda formula: length(formula, ["mul", "div", "pow"]) is not None)
    assert not any("sin" in written(scored.formula) for scored in beam.incumbents + beam.waiting)


def test_building_blocks_are_the_subgraphs_without_intercept_and_slope():
    assert set(map(written, building_blocks([normal("2.0 * x0 * sin(x1) + 1.0")]))) >= {"x0 * sin(x1)", "sin(x1)"}


@pytest.mark.parametrize(("noise", "is_over"), [(0, True), (0.01, False)])
def test_the_attempts_end_only_at_an_exact_law(noise, is_over):
    search = TargetSearch(front_of(sample_of("x0 / x1", noise)), CALLS, (), 0.0, None, [0])
    for _ in range(4):
        search.step([])
    assert (written(search.front.best.formula).endswith("x0 / x1"), search.is_over) == (True, is_over)
