"""The ways to a correct circuit that a search tries, and the first circuit of a task."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from random import Random

from cgpcore.circuits import covers
from cgpcore.circuits.builder import Builder, TooLargeError
from cgpcore.circuits.circuit import MOST_GATES, Circuit
from cgpcore.circuits.libraries import GateLibrary
from cgpcore.circuits.specification import MOST_INPUTS, Specification
from cgpcore.searches.drift.starts import sums
from cgpcore.searches.drift.starts.bidecomposition import bidecomposed
from cgpcore.searches.drift.starts.diagrams import POSITIVE_DAVIO, diagram, greedy_expansions
from cgpcore.searches.drift.starts.orders import good_orders
from cgpcore.searches.drift.starts.trees import trees

Recipe = Callable[[Builder], list[int]]
"""Returns the outputs' literals, or none if it does not apply."""

_BITS_TO_ORDER = 2**22
_WIDEST_BEAM = 8
_GATES_TIMES_ROWS = 2 * 10**7
_LEAST_GROUP = 3
_LARGEST_FIRST_SUM = 5000


class Recipes:
    """For the rows of one table. They look only at its values, so the order and the names of signals do not matter."""

    def __init__(self, rows: Specification) -> None:
        self._rows = rows

    @cached_property
    def _table(self) -> Specification:
        return self._rows.over(self._rows.inputs)

    @cached_property
    def _orders(self) -> list[tuple[int, ...]]:
        """A large table is judged by some of its outputs."""
        table = self._table
        step = max(1, len(table.on) * table.rows // _BITS_TO_ORDER)
        some = Specification(table.rows, table.inputs, table.on[::-step], table.care[::-step])
        return good_orders(some, max(1, min(_WIDEST_BEAM, _BITS_TO_ORDER // 32 // (len(some.on) * table.rows))))

    def _ordered(self, order: Sequence[int] | None) -> tuple[list[int], Specification]:
        order = order or self._orders[0]
        return [2 * (i + 1) for i in order], self._table.over([self._table.inputs[i] for i in order])

    def _shannon(self, order: Sequence[int] | None, builder: Builder) -> list[int]:
        return diagram(builder, *self._ordered(order))

    def _davio(self, order: Sequence[int] | None, greedy: bool, builder: Builder) -> list[int]:
        signals, table = self._ordered(order)
        return diagram(builder, signals, table, greedy_expansions(table) if greedy else [POSITIVE_DAVIO] * len(signals))

    def _bidecomposed(self, order: Sequence[int] | None, builder: Builder) -> list[int]:
        return bidecomposed(builder, *self._ordered(order))

    def _products(self, order: Sequence[int] | None, shallow: bool, builder: Builder) -> list[int]:
        signals, table = self._ordered(order)
        found = (covers.shorter_cover(*rows, signals, builder.limit) for rows in zip(table.on, table.care, strict=True))
        return [(covers.flat if shallow else covers.factored)(builder, cover) ^ sign for cover, sign in found]

    def _trees(self, builder: Builder) -> list[int]:
        return trees(builder, dict(zip(builder.inputs, self._rows.inputs, strict=True)), self._rows, chained=True)

    def _polynomial(self, step: int, builder: Builder) -> list[int]:
        return sums.polynomial(builder, self._table, list(range(len(self._table.on)))[::step])

    def _reordered_polynomial(self, builder: Builder) -> list[int]:
        table, outputs = self._table, list(range(len(self._table.on)))
        if len(outputs) > sums.WIDEST_SUM or len(outputs) * table.rows > _BITS_TO_ORDER:
            return []
        order = sums.lowest_bit_first(table)
        return [] if order in (outputs, outputs[::-1]) else sums.polynomial(builder, table, order)

    def _parities(self, builder: Builder) -> list[int]:
        return [bit for output in range(len(self._table.on)) for bit in sums.polynomial(builder, self._table, [output])]

    def _counting(self, count: Callable[[Builder, Sequence[int]], list[int]], builder: Builder) -> list[int]:
        """Each group of symmetric inputs is replaced by how many of them are true."""
        table, groups = self._table, sorted(sums.symmetric_groups(self._table), key=len)
        if len(groups[-1]) < _LEAST_GROUP:
            return []
        signals = [bit for group in groups for bit in (count(builder, group) if len(group) >= _LEAST_GROUP else group)]
        values = builder.circuit(signals).simulate(table.inputs, table.true)
        if count is sums.sorted_bits:
            return trees(builder, dict(zip(signals, values, strict=True)), table)
        return diagram(builder, signals, table.over(values))

    def made(self, recipe: Recipe, library: GateLibrary, limit: int) -> Circuit | None:
        """None if it does not apply, passes the limit, or cannot be put into these gates."""
        builder = Builder(len(self._rows.inputs), limit, library.has_xor)
        with suppress(TooLargeError):
            if outputs := recipe(builder):
                circuit = library.mapped(builder.circuit(outputs))
                return circuit if library.is_complete or self._rows.is_met_by(circuit) else None
        return None

    def first(self, library: GateLibrary) -> Circuit | None:
        """The smaller of the two that are quickest to make, or else any."""
        inputs = len(self._rows.inputs)
        if inputs > MOST_INPUTS:
            return self.made(self._trees, library, MOST_GATES)
        circuit = self.made(partial(self._polynomial, 1), library, _LARGEST_FIRST_SUM)
        plain = self.made(partial(self._shannon, range(inputs)), library, len(circuit or ()) or MOST_GATES)
        if circuit is not None or plain is not None:
            return min((each for each in (plain, circuit) if each is not None), key=len)
        others: list[Recipe] = [partial(self._shannon, None)]
        if not library.is_complete:  # These need no AND for a sum modulo 2, and no inverter for a monotone function.
            others += self._parities, partial(self._products, None, False)
        return next((made for each in others if (made := self.made(each, library, MOST_GATES)) is not None), None)

    def all(self, gates: int, shallow: bool, restart: int, seed: int) -> list[Recipe]:
        """Those to try on a table that is known to need no more than these gates. Restarts take other orders."""
        if len(self._rows.inputs) > MOST_INPUTS:
            return []
        order = None
        if restart:
            random = Random(f"{seed} {restart}")
            order = list(random.choice(self._orders))
            for _ in range(random.randrange(len(order))):
                order.insert(random.randrange(len(order)), order.pop(random.randrange(len(order))))
        recipes: list[Recipe] = [
            *(partial(self._polynomial, step) for step in (1, -1)[: len(self._rows.on)]),
            self._reordered_polynomial,
            *(partial(self._counting, count) for count in (sums.counted, sums.sorted_bits)),
            partial(self._shannon, order),
            *(partial(self._davio, order, greedy) for greedy in (True, False)),
            partial(self._products, order, shallow),
        ]
        if gates * self._table.rows <= _GATES_TIMES_ROWS:
            recipes += [self._trees, partial(self._bidecomposed, order)]
        return recipes
