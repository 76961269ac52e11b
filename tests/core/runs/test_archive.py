import numpy as np
import pytest

from cgpcore.runs.archive import pareto_front


@pytest.mark.parametrize("objectives", [1, 2, 3])
def test_the_front_is_what_comparing_every_pair_leaves_and_the_earlier_of_equals_stays(objectives):
    points = [tuple(row) for row in np.random.default_rng(objectives).integers(8, size=(60, objectives)).tolist()]
    undominated = {a for a in points if not any(b != a and np.less_equal(b, a).all() for b in points)}
    assert pareto_front(range(60), points.__getitem__) == [points.index(point) for point in sorted(undominated)]
