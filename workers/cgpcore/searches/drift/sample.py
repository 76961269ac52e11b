"""Simulation patterns for the kernels, with a sample at the front that gathers counterexamples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from cgpcore.circuits.specification import Specification, counting_inputs
from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import LANES

_FEW_REFUTED, _MANY_REFUTED = 0.1, 0.25


@dataclass(frozen=True, eq=False)
class SampledRows:
    """Both tables are signals × words of 64 rows, in whole quads of four words."""

    inputs: Array
    """The constant 0, and the inputs."""
    outputs: Array
    """For each output the rows that matter, and then for an approximate circuit the right values of each.

    Under a relative bound, the bits of the most error that each row may have come last.
    """
    size: Array
    """One number, `sampled`."""
    has_all: bool = True
    """Whether they are all the rows that matter."""

    @classmethod
    def of(cls, rows: Specification, with_values: bool, bounds: Sequence[int] = ()) -> "SampledRows":
        outputs = [*rows.care, *(rows.on if with_values else ()), *bounds]
        return cls(rows.words([0, *rows.inputs]).copy(), rows.words(outputs).copy(), np.array([min(4, rows.quads)]))

    @property
    def quads(self) -> int:
        return int(self.inputs.shape[1]) // LANES

    @property
    def sampled(self) -> int:
        """The quads on which moves are looked for."""
        return int(self.size[0])

    def adapt(self, refuted: float) -> None:
        """Given the share of moves that the other rows have refuted. A small sample is quick, but misleads."""
        step = 1 + self.sampled // 4
        if refuted > _MANY_REFUTED:
            self.size[0] = min(self.quads, self.sampled + step)
        elif refuted < _FEW_REFUTED:
            self.size[0] = max(1, self.sampled - 1)

    def arrays(self) -> dict[str, Array]:
        return {"sample_inputs": self.inputs, "sample_outputs": self.outputs, "sample_size": self.size}


@cache
def _shuffled_rows(inputs: int) -> SampledRows:
    return SampledRows.of(Specification(2**inputs, counting_inputs(inputs), [0], [2**2**inputs - 1]).shuffled(), False)


def every_row(inputs: int) -> SampledRows:
    """For a window. Its one line of rows that matter stands for all outputs."""
    rows = _shuffled_rows(inputs)
    return SampledRows(rows.inputs.copy(), rows.outputs.copy(), np.minimum(rows.size, 2))


def random_rows(inputs: int, quads: int) -> SampledRows:
    """Each has a share of true inputs of its own, so that long ANDs and ORs take both values."""
    rng = np.random.default_rng(0)
    bits = rng.random((1 + inputs, 64 * LANES * quads), np.float32) < rng.beta(0.7, 0.7, 64 * LANES * quads)
    bits[0] = False
    care = np.full((1, LANES * quads), np.iinfo(np.uint64).max, np.uint64)
    return SampledRows(np.packbits(bits, axis=1).view(np.uint64), care, np.array([2]), has_all=False)
