"""The schedule of every curve and history: at most one point in each quarter of a doubling of a count."""

from cgpcore.compiler.intrinsics import bits_of
from cgpcore.compiler.jit import small

_POINTS_A_DOUBLING, _BITS_OF_A_QUARTER = 4, 2
POINTS = 63 * _POINTS_A_DOUBLING


def point_of(count: int) -> int:
    """The number of the point to which a count of 1 or more belongs."""
    doublings = count.bit_length() - 1
    return _POINTS_A_DOUBLING * (doublings - 1) + (count << _BITS_OF_A_QUARTER >> doublings)


@small
def compiled_point_of(count: int) -> int:
    """The same for kernels, from the exponent and two more bits of the count as a float."""
    return (bits_of(float(count)) >> 52 - _BITS_OF_A_QUARTER) - 1023 * _POINTS_A_DOUBLING


def next_point_after(count: int) -> int:
    """The least count that belongs to a later point."""
    step = 1 << max(0, count.bit_length() - 1 - _BITS_OF_A_QUARTER)
    return count - count % step + step
