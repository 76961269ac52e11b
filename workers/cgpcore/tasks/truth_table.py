"""A truth table as a task."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from cgpcore.compiler.arrays import Array


@dataclass(frozen=True, eq=False)
class TruthTable:
    """Rows packed into 64-bit words. Each array has a line per word and a column per signal."""

    family: ClassVar[str] = "boolean"
    default_objective: ClassVar[str] = "iterations"

    inputs: Array
    outputs: Array
    care: Array
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]

    @classmethod
    def from_rows(
        cls,
        inputs: Array,
        outputs: Array,
        care: Array | None = None,
        input_names: tuple[str, ...] = (),
        output_names: tuple[str, ...] = (),
    ) -> "TruthTable":
        """Pack arrays of bits that have a line per row."""
        care = np.ones_like(outputs) if care is None else care
        return cls(
            _packed(inputs),
            _packed(outputs & care),
            _packed(care),
            input_names or tuple(f"x{i}" for i in range(inputs.shape[1])),
            output_names or tuple(f"y{i}" for i in range(outputs.shape[1])),
        )

    @cached_property
    def bits(self) -> int:
        """The number of output bits that count."""
        return int(np.bitwise_count(self.care).sum())

    @cached_property
    def in_quads(self) -> tuple[Array, Array, Array]:
        """The three arrays with a line for each four words, in which each signal has those side by side."""
        return _in_quads(self.inputs), _in_quads(self.outputs), _in_quads(self.care)

    def input_rows(self) -> Array:
        """Rows × inputs, for the rows on which some output counts."""
        inputs, cared = (
            np.unpackbits(np.ascontiguousarray(words.T).view(np.uint8), axis=1, bitorder="little").T.view(bool)
            for words in (self.inputs, np.bitwise_or.reduce(self.care, axis=1, keepdims=True))
        )
        return np.ascontiguousarray(inputs[cared[:, 0]])

    def identity(self) -> tuple[list[Array], list[Any]]:
        return [self.inputs, self.outputs, self.care], [self.input_names, self.output_names]


def _in_quads(words: Array) -> Array:
    padded = np.pad(words, ((0, -len(words) % 4), (0, 0)))
    return padded.reshape(-1, 4, words.shape[1]).transpose(0, 2, 1).reshape(len(padded) // 4, -1).copy()


def _packed(rows: Array) -> Array:
    packed = np.packbits(rows.T, axis=1, bitorder="little")
    padded = np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))))
    return np.ascontiguousarray(padded.view("<u8").T)
