"""The active part of an individual as a list of steps, whatever genome it came from."""

from typing import Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array, record, scalars
from cgpcore.intrinsics import bits_of, choose
from cgpcore.jit import inner
from cgpcore.regression.functions import ADD, MUL
from cgpcore.rng import mix

CONSTANT = -1

_STEP = np.dtype(
    [
        ("code", np.int32),
        ("gene", np.uint32),
        ("a", np.uint32),
        ("b", np.uint32),
        ("length", np.int64),
        ("hash", np.uint64),
        ("constant", np.float64),
    ]
)
_ENDS = scalars("size", "root")
_LONGEST = 10**7  # Re-use can double the length at every node.


class Program(NamedTuple):
    steps: Array
    """The features, then constants and operators. Each has the length and a hash of its unfolded expression, and the
    number of its node or constant in the genome."""
    features: int
    ends: Any


def empty_program(features: int, room: int) -> Program:
    steps = np.zeros(features + room, _STEP)
    steps["length"] = 1
    steps["hash"][:features] = np.random.PCG64(0).random_raw(features)
    return Program(steps, features, record(_ENDS))


@inner
def add_constant(program: Program, gene: int, value: float) -> int:
    at = program.ends.size
    step = program.steps[at]
    step.code, step.gene, step.a, step.b, step.length = CONSTANT, gene, 0, 0, 1
    step.constant, step.hash = value, mix(np.uint64(bits_of(value)) + np.uint64(1))
    program.ends.size += 1
    return int(at)


@inner
def add_operator(program: Program, gene: int, code: int, a: int, b: int, binary: bool) -> int:
    at = program.ends.size
    step, left, right = program.steps[at], program.steps[np.uint64(a)], program.steps[np.uint64(b)]
    step.code, step.gene, step.a, step.b = code, gene, a, b
    step.length = min(1 + left.length + binary * right.length, _LONGEST)
    # a + b and b + a are the same to the last bit, so they may share a hash.
    swap = ((code == ADD) | (code == MUL)) & (left.hash > right.hash)
    first, second = choose(swap, right.hash, left.hash), choose(swap, left.hash, right.hash)
    step.hash = mix(first * np.uint64(0x9E3779B97F4A7C15) + (second ^ np.uint64(code + 1)))
    program.ends.size += 1
    return int(at)


@inner
def length_of(program: Program) -> int:
    """The symbols of the unfolded expression, and one for the output."""
    return int(program.steps[program.ends.root].length + 1)


@inner
def hash_of(program: Program) -> np.uint64:
    return np.uint64(program.steps[program.ends.root].hash)
