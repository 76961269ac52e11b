"""Circuits from decision diagrams: Shannon or Davio expansion by one input after another, sharing equal cofactors."""

from collections.abc import Sequence

from cgpcore.circuits.builder import Builder
from cgpcore.circuits.specification import Specification

SHANNON, POSITIVE_DAVIO, NEGATIVE_DAVIO = range(3)

_COMPARED = 64


class _Diagram:
    """A function of the first `level` signals is the pair of its `on` and `care` rows, in counting order."""

    def __init__(self, builder: Builder, signals: Sequence[int], expansions: Sequence[int]) -> None:
        self._builder, self._signals, self._expansions = builder, signals, expansions
        self._true = [2**2**level - 1 for level in range(len(signals) + 1)]
        self._made: list[dict[int, int]] = [{0: 0, true: 1} for true in self._true]

    def _known(self, level: int, on: int, care: int) -> tuple[int, int] | None:
        made = self._made[level]
        if on in made:
            return made[on], on
        if care != self._true[level]:
            for values, _ in zip(made, range(_COMPARED), strict=False):
                if values & care == on:
                    return made[values], values
        return None

    def function(self, level: int, on: int, care: int) -> tuple[int, int]:
        """A literal that is right on the rows that matter, and its values on all rows."""
        if known := self._known(level, on, care):
            return known
        half, mask = 2 ** (level - 1), self._true[level - 1]
        low_on, low_care, high_on, high_care = on & mask, care & mask, on >> half, care >> half
        if (low_on ^ high_on) & low_care & high_care == 0:
            literal, low = self.function(level - 1, low_on | high_on, low_care | high_care)
            high = low
        elif self._expansions[level - 1] == SHANNON:
            literal, low, high = self._shannon(level - 1, (low_on, low_care), (high_on, high_care))
        elif self._expansions[level - 1] == POSITIVE_DAVIO:
            literal, low, high = self._davio(level - 1, 0, (low_on, low_care), (high_on, high_care))
        else:
            literal, high, low = self._davio(level - 1, 1, (high_on, high_care), (low_on, low_care))
        values = low | high << half
        self._made[level] |= {values: literal, values ^ self._true[level]: literal ^ 1}
        return literal, values

    def _shannon(self, level: int, low_rows: tuple[int, int], high_rows: tuple[int, int]) -> tuple[int, int, int]:
        builder, select = self._builder, self._signals[level]
        (if_low, low), (if_high, high) = self.function(level, *low_rows), self.function(level, *high_rows)
        if low & high == low:
            return builder.or_(if_low, builder.and_(select, if_high)), low, high
        if low & high == high:
            return builder.or_(if_high, builder.and_(select ^ 1, if_low)), low, high
        return builder.mux(select, if_high, if_low), low, high

    def _davio(self, level: int, sign: int, base: tuple[int, int], other: tuple[int, int]) -> tuple[int, int, int]:
        """One cofactor, XOR the difference of the two where the input has the other value."""
        literal, values = self.function(level, *base)
        change, difference = self.function(level, (values ^ other[0]) & other[1], other[1])
        joined = self._builder.xor(literal, self._builder.and_(self._signals[level] ^ sign, change))
        return joined, values, values ^ difference


def diagram(
    builder: Builder, signals: Sequence[int], table: Specification, expansions: Sequence[int] = ()
) -> list[int]:
    """The outputs of a full table whose inputs are these literals. The last input is expanded first."""
    made = _Diagram(builder, signals, expansions or [SHANNON] * len(signals))
    return [made.function(len(signals), on, care)[0] for on, care in zip(table.on, table.care, strict=True)]


def greedy_expansions(table: Specification) -> list[int]:
    """For each input from the top down, the expansion that leaves the fewest different functions."""
    functions, expansions = set(table.on), []
    for level in reversed(range(len(table.inputs))):
        true = 2**2**level - 1
        halves = [(values & true, values >> 2**level) for values in functions]
        parts = [(low, high, low ^ high) for low, high in halves]
        left = [
            {min(part[i], part[i] ^ true) for part in parts for i in kept} - {0} for kept in ((0, 1), (0, 2), (1, 2))
        ]
        expansions.append(min((POSITIVE_DAVIO, NEGATIVE_DAVIO, SHANNON), key=lambda each: len(left[each])))
        functions = left[expansions[-1]]
    return expansions[::-1]
