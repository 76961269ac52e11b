"""A function with don't-cares, as the on-set and the care set of each output."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from cgpcore.circuits.circuit import Circuit
from cgpcore.compiler.arrays import Array
from cgpcore.tasks.truth_table import TruthTable

MOST_INPUTS = 20
"""Of a table that is written out in full."""
QUAD_ROWS = 256

_BITS_AT_ONCE = 2**30


def as_number(bits: Array) -> int:
    """A signal as a whole number with a bit for each row. Python's operators then work on all rows at once."""
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")


def as_bits(number: int, rows: int) -> Array:
    octets = np.frombuffer(number.to_bytes(-(-rows // 8), "little"), np.uint8)
    return np.unpackbits(octets, count=rows, bitorder="little").view(bool)


@cache
def counting_inputs(inputs: int) -> tuple[int, ...]:
    """The inputs on all rows, where input `i` is bit `i` of the row's number."""
    return tuple(as_number(np.arange(2**inputs) >> i & 1) for i in range(inputs))


@dataclass(frozen=True, eq=False)
class Specification:
    """Signals as whole numbers: the inputs, and for each output the rows on which it is 1 and those that matter."""

    rows: int
    inputs: Sequence[int]
    on: Sequence[int]
    care: Sequence[int]

    @classmethod
    def of_table(cls, table: TruthTable) -> "Specification":
        arrays = table.inputs, table.outputs & table.care, table.care
        signals = ([int.from_bytes(column.tobytes(), "little") for column in array.T] for array in arrays)
        return cls(64 * len(table.inputs), *signals)

    @classmethod
    def of_circuit(cls, circuit: Circuit, rows: int, inputs: Sequence[int]) -> "Specification":
        """What the circuit does on these rows. A large one is simulated on some of them at a time."""
        on, size = [0] * len(circuit.outputs), min(rows, 1 << (_BITS_AT_ONCE // (1 + len(circuit))).bit_length() - 1)
        for start in range(0, rows, size):
            true = (1 << min(size, rows - start)) - 1
            part = circuit.simulate([signal >> start & true for signal in inputs], true)
            on = [whole | values << start for whole, values in zip(on, part, strict=True)]
        return cls(rows, inputs, on, [(1 << rows) - 1] * len(on))

    def is_met_by(self, circuit: Circuit) -> bool:
        found = self.of_circuit(circuit, self.rows, self.inputs).on
        return all(values & care == on for values, on, care in zip(found, self.on, self.care, strict=True))

    @property
    def true(self) -> int:
        return (1 << self.rows) - 1

    @property
    def quads(self) -> int:
        return -(-self.rows // QUAD_ROWS)

    @cached_property
    def used_rows(self) -> int:
        """Those on which some output matters."""
        used = 0
        for care in self.care:
            used |= care
        return used

    def _reordered(self, places: Array, rows: int) -> "Specification":
        """Row `i` of the rows in use goes to `places[i]`, and any other row is a don't-care."""
        used = as_bits(self.used_rows, self.rows)

        def moved(signal: int) -> int:
            bits = np.zeros(rows, bool)
            bits[places] = as_bits(signal, self.rows)[used]
            return as_number(bits)

        return Specification(rows, *([*map(moved, signals)] for signals in (self.inputs, self.on, self.care)))

    def over(self, inputs: Sequence[int]) -> "Specification":
        """The same outputs as a full table over these signals, which must decide them. Rows are in counting order."""
        numbers = np.zeros(self.rows, np.int32)
        for i, signal in enumerate(inputs):
            numbers |= as_bits(signal, self.rows).astype(np.int32) << i
        places = numbers[as_bits(self.used_rows, self.rows)]
        table = Specification(self.rows, (), self.on, self.care)._reordered(places, 2 ** len(inputs))
        return Specification(table.rows, counting_inputs(len(inputs)), table.on, table.care)

    def shuffled(self) -> "Specification":
        """Without the rows that do not matter, and with the others in an order that is random, but always the same."""
        rows = self.used_rows.bit_count()
        return self._reordered(np.random.RandomState(0).permutation(rows), rows)

    def words(self, signals: Sequence[int]) -> Array:
        """A line of whole quads for each signal."""
        octets = b"".join(signal.to_bytes(self.quads * QUAD_ROWS // 8, "little") for signal in signals)
        return np.frombuffer(octets, "<u8").reshape(len(signals), self.quads * QUAD_ROWS // 64)
