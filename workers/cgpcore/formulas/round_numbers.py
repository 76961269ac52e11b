"""The numbers that laws are made of, such as 3/2 and 2π, and what it costs to state each."""

import math
from bisect import bisect
from typing import NamedTuple


class RoundNumber(NamedTuple):
    """numerator / denominator × π^pi_power, or the square root of that."""

    numerator: int
    denominator: int
    pi_power: int = 0
    is_root: bool = False

    @property
    def value(self) -> float:
        value = self.numerator / self.denominator * math.pi**self.pi_power
        return math.sqrt(value) if self.is_root else value

    @property
    def cost(self) -> float:
        """In nats. The cheaper a number, the further a fitted constant may be from it and still become it."""
        fraction = 1.3 * math.log(self.numerator * self.denominator)
        return fraction + (0, 3.0, 4.0, 5.0)[abs(self.pi_power)] + 3.0 * self.is_root + (self[:2] != (1, 1))


def _all() -> dict[float, RoundNumber]:
    def fractions(numerators: range | tuple[int, ...], denominators: tuple[int, ...]) -> list[tuple[int, int]]:
        pairs = [(top, bottom) for top in numerators for bottom in denominators if math.gcd(top, bottom) == 1]
        return pairs + [pair[::-1] for pair in pairs]

    numbers = [RoundNumber(*pair) for pair in fractions(range(1, 13), (1, 2, 3, 4, 5))]
    numbers += [RoundNumber(*pair) for pair in fractions((15, 16, 20, 24, 25, 30, 32, 40, 50, 60, 64, 100), (1,))]
    small = fractions((1, 2, 3, 4, 6, 8, 16, 32), (1, 3))
    numbers += [RoundNumber(*pair, power) for pair in small for power in (1, -1, 2, -2, 3, -3)]
    numbers += [RoundNumber(*pair, power, True) for pair in fractions((1, 2, 3), (1,)) for power in (0, 1, -1)]
    return {number.value: number for number in sorted(numbers, key=lambda number: -number.cost)}


_BY_VALUE = _all()
_COSTS = {value: number.cost for value, number in _BY_VALUE.items()}
_VALUES = sorted(_BY_VALUE)
_ROUNDING = 4e-15


def round_number(value: float) -> RoundNumber | None:
    """The round number that this value is, whatever its sign."""
    return _BY_VALUE.get(abs(value))


def cost_of(value: float) -> float:
    """Infinite if it is no round number."""
    return _COSTS.get(abs(value), math.inf)


def neighbours(value: float, each_side: int = 1) -> list[float]:
    """The round numbers of this sign that are next to the value."""
    at = bisect(_VALUES, abs(value))
    return [math.copysign(near, value) for near in _VALUES[max(0, at - each_side) : at + each_side]]


def snapped(value: float) -> float:
    """The value, or the round number from which it differs only by the rounding of arithmetic."""
    if abs(value) not in _BY_VALUE:
        for near in neighbours(value):
            if abs(value - near) <= _ROUNDING * abs(near):
                return near
    return value
