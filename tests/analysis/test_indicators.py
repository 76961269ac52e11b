import itertools

import moocore
import numpy as np
import pytest

from cgplab.analysis.indicators import Indicator, given_reference
from cgplab.reporting.figures.archives import attainment

FRONT = Indicator.of({"objectives": ["size", "-reward", "depth"], "front_size": 500})
GRID = Indicator.of({"descriptors": {"depth": [0, 4, 4], "size": [0, 10, 5]}})


@pytest.mark.parametrize("seed", range(5))
def test_the_hypervolume_is_the_count_of_unit_cubes_that_the_front_dominates(seed):
    rows = np.random.default_rng(seed).integers(8, size=(6, 3)).tolist()
    front = [dict(zip(("size", "reward", "depth"), row, strict=True)) for row in rows]
    indicator = FRONT.placed([], {"size": 6, "reward": 1, "depth": 7})
    cubes = itertools.product(range(6), range(2, 9), range(7))
    count = sum(any(s <= size and r >= reward and d <= depth for s, r, d in rows) for size, reward, depth in cubes)
    assert indicator.value(indicator.points(front)) == count


def test_by_default_every_point_is_better_than_the_reference_whatever_its_scale():
    for scale in (1e-12, 1, 1e9):
        points = np.random.default_rng(0).normal(size=(20, 3)) * [scale, scale, 0]
        assert (points < FRONT.placed([points[:9], points[9:]], {}).reference).all()


def test_the_qd_score_sums_the_cells_and_a_wild_loss_neither_counts_nor_sets_the_reference():
    points = GRID.points([{"loss": loss} for loss in (1.0, 2.0, 2.0, 3.0, 1e90, None)])
    indicator = GRID.placed([points], {})
    assert (indicator.cells, indicator.stated_reference) == (20, {"loss": 3.2})
    assert indicator.value(points) == pytest.approx(4 * 3.2 - 8)


def test_the_order_of_the_objectives_is_no_difference_but_their_direction_is():
    assert Indicator.of({"objectives": ["depth", "size", "-reward"], "front_size": 10}) == FRONT
    assert Indicator.of({"objectives": ["depth", "size", "reward"], "front_size": 10}) != FRONT


def test_a_problems_own_reference_goes_before_the_common_one():
    report = {"reference": {"a": 1, "b": 2, "mine": {"a": 3}}}
    assert (given_reference(report, "mine"), given_reference(report, "other")) == ({"a": 3, "b": 2}, {"a": 1, "b": 2})


def test_the_median_attainment_surface_is_moocores():
    fronts = [moocore.filter_dominated(each) for each in np.random.default_rng(0).random((7, 12, 2))]
    sets = np.repeat(np.arange(1, 8), list(map(len, fronts)))
    at, (median,) = attainment(fronts, [0.5])
    corners = np.column_stack([at, median])[np.diff(np.minimum(median, 9), prepend=9) < 0]
    assert corners == pytest.approx(moocore.eaf(np.vstack(fronts), sets, percentiles=[50])[:, :2])
