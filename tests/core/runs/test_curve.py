from cgpcore.runs.curve import POINTS, compiled_point_of, next_point_after, point_of


def test_kernels_and_python_keep_one_schedule():
    for count in [*range(1, 600), *(3**power for power in range(32))]:
        assert compiled_point_of(count) == point_of(count) < POINTS
        assert point_of(next_point_after(count) - 1) == point_of(count) < point_of(next_point_after(count))


def test_a_doubling_has_four_points():
    assert [count for count in range(64, 128) if point_of(count) > point_of(count - 1)] == [64, 80, 96, 112]
