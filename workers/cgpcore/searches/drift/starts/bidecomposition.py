"""Bi-decomposition: a function as the AND, OR or XOR of two that each do without some of its inputs.

The conditions are those of Mishchenko, Steinbach and Perkowski (2001). A function is its `on` and `off` rows in a full
table.
"""

from collections.abc import Callable, Sequence
from itertools import combinations

from cgpcore.circuits.builder import Builder
from cgpcore.circuits.specification import Specification

Made = tuple[int, int]
"""A literal, and its values."""
Split = tuple[list[int], list[int]]
"""The inputs that only the first half reads, and those that only the second does."""

_COMPARED = 300


class _Decomposer:
    def __init__(self, builder: Builder, signals: Sequence[int], table: Specification) -> None:
        self._builder, self._signals, self._true = builder, signals, table.true
        self._high, self._low = table.inputs, [values ^ table.true for values in table.inputs]
        self._given: list[Made] = [(0, 0), *zip(signals, table.inputs, strict=True)]
        self._recent: list[Made] = []

    def _exists(self, rows: int, inputs: Sequence[int]) -> int:
        """Existential quantification: the rows that differ from one of these in those inputs alone."""
        for i in inputs:
            rows |= (rows & self._high[i]) >> 2**i | (rows & self._low[i]) << 2**i
        return rows

    def _at_zero(self, rows: int, inputs: Sequence[int]) -> int:
        """The cofactor in which those inputs are 0."""
        for i in inputs:
            rows &= self._low[i]
        return self._exists(rows, inputs)

    def _widest(self, support: list[int], fits: Callable[[list[int], list[int]], bool]) -> Split:
        """Grown from the first pair of inputs that can be kept apart."""
        for a, b in combinations(support, 2):
            if fits([a], [b]):
                first, second = [a], [b]
                for i in (each for each in support if each not in (a, b)):
                    first, second = sorted((first, second), key=len)
                    if fits([*first, i], second):
                        first.append(i)
                    elif fits(first, [*second, i]):
                        second.append(i)
                return first, second
        return [], []

    def _or_split(self, on: int, off: int, support: list[int]) -> Split:
        single = {i: self._exists(off, [i]) for i in support}

        def fits(first: list[int], second: list[int]) -> bool:
            return not on & self._exists(single[first[0]], first[1:]) & self._exists(single[second[0]], second[1:])

        return self._widest(support, fits)

    def _xor_split(self, on: int, support: list[int]) -> Split:
        def fits(first: list[int], second: list[int]) -> bool:
            rest = on ^ self._at_zero(on, second)
            return rest == self._at_zero(rest, first)

        return self._widest(support, fits)

    def function(self, on: int, off: int, support: list[int]) -> Made:
        for literal, values in self._given + self._recent:
            if (wrong := values & (on | off) ^ on) in (0, on | off):
                return (literal ^ 1, values ^ self._true) if wrong else (literal, values)
        needed = []
        for i in support:
            wide_on, wide_off = self._exists(on, [i]), self._exists(off, [i])
            if wide_on & wide_off:
                needed.append(i)
            else:
                on, off = wide_on, wide_off
        made = self._joined(on, off, needed)
        self._recent = [made, *self._recent[:_COMPARED]]
        return made

    def _joined(self, on: int, off: int, support: list[int]) -> Made:
        splits = [self._or_split(on, off, support), self._or_split(off, on, support), self._xor_split(on, support)]
        way = max(range(3), key=lambda way: (len(splits[way][0]) + len(splits[way][1]), min(map(len, splits[way]))))
        first, second = splits[way]
        if not first:
            return self._expanded(on, off, support)
        if way == 2:
            half = self._at_zero(on, second)
            (a, x), (b, y) = (self.function(part, part ^ self._true, support) for part in (half, half ^ on))
            return self._builder.xor(a, b), x ^ y
        if way == 1:
            on, off = off, on
        first_off, second_off = self._exists(off, second), self._exists(off, first)
        a, x = self.function(self._exists(on & second_off, second), first_off, support)
        b, y = self.function(self._exists(on & ~x, first), second_off, support)
        return self._builder.or_(a, b) ^ way, (x | y) ^ (self._true * way)

    def _expanded(self, on: int, off: int, support: list[int]) -> Made:
        """Where there is no bi-decomposition, by Shannon's expansion on the last input."""
        *others, i = support
        (a, x), (b, y) = (
            self.function(self._exists(on & rows, [i]), self._exists(off & rows, [i]), others)
            for rows in (self._high[i], self._low[i])
        )
        return self._builder.mux(self._signals[i], a, b), x & self._high[i] | y & self._low[i]


def bidecomposed(builder: Builder, signals: Sequence[int], table: Specification) -> list[int]:
    decomposer, inputs = _Decomposer(builder, signals, table), list(range(len(signals)))
    return [decomposer.function(on, care & ~on, inputs)[0] for on, care in zip(table.on, table.care, strict=True)]
