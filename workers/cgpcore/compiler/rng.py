"""A random generator (SplitMix64) whose whole state is one word of the search's own, and so can be checkpointed."""

from typing import Any, cast

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import bits_of, float_of, prefer_wide_vectors
from cgpcore.compiler.jit import inline, noinline, signed, small

_STEP = np.uint64(0x9E3779B97F4A7C15)
_MANTISSA = (1 << 52) - 1
_ROOT_HALF = 0x3FE6A09E667F3BCD


def generator(seed: int) -> Array:
    """The state for a seed: the first word that the seed itself would give as a state. It compiles nothing."""
    return np.asarray(cast(Any, mix).py_func(np.array([seed], np.uint64) + _STEP))


@inline
def mix(word: np.uint64) -> np.uint64:
    """A bijection on words in which every bit of the result depends on every bit given."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def random_bits(rng: Array) -> np.uint64:
    rng[0] += _STEP
    return mix(rng[0])


@inline
def scaled(bits: np.uint64, n: int) -> int:
    """The low 32 bits as a whole number from 0 to n - 1."""
    return int(signed(((bits & np.uint64(0xFFFFFFFF)) * np.uint64(n)) >> np.uint64(32)))


@small
def below(rng: Array, n: int) -> int:
    """Draw a whole number from 0 to n - 1.

    Args:
        rng: The generator that an operator is given.
        n: The number of values.

    Example:
        >>> slot = genome.inputs + below(rng, genome.nodes_end - genome.inputs)
    """
    return scaled(random_bits(rng), n)


@small
def uniform(rng: Array) -> float:
    """Draw a number from 0 up to, but not including, 1.

    Args:
        rng: The generator that an operator is given.

    Example:
        >>> one_time_in_ten = uniform(rng) < 0.1
    """
    return float(signed(random_bits(rng) >> np.uint64(11))) * 2.0**-53


@inline
def _above_zero(bits: np.uint64) -> float:
    """A number above 0, up to and including 1."""
    return float(2.0 - float_of(signed(bits >> np.uint64(12)) | (1023 << 52)))


@inline
def _minus_log(u: float) -> float:
    # To nine digits from IEEE arithmetic alone: unlike libm's, it vectorises and is the same on every CPU.
    shifted = bits_of(u) - _ROOT_HALF
    mantissa = float_of((shifted & _MANTISSA) + _ROOT_HALF)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    z = s * s
    series = 2.0 + z * (2 / 3 + z * (2 / 5 + z * (2 / 7 + z * (2 / 9))))
    return -(np.int32(shifted >> 52) * 0.6931471805599453 + s * series)


@inline
def exponential(rng: Array) -> float:
    """A draw from the exponential distribution with mean 1."""
    return _minus_log(_above_zero(random_bits(rng)))


@noinline
def fill_exponential(rng: Array, out: Array) -> None:
    """As many draws as `out` holds. The generator is a counter, so they are made side by side.

    Two short loops keep more vectors in flight than one long one.
    """
    prefer_wide_vectors()
    state = rng[0]
    for i in range(out.size):
        state += _STEP
        out[i] = _above_zero(mix(state))
    rng[0] = state
    for i in range(out.size):
        out[i] = _minus_log(out[i])


@noinline
def fill_coins(rng: Array, out: Array) -> None:
    """What as many calls of `below(rng, 2)` would give, made side by side."""
    prefer_wide_vectors()
    state = rng[0]
    for i in range(out.size):
        state += _STEP
        out[i] = scaled(mix(state), 2)
    rng[0] = state


@inline
def shuffle(rng: Array, items: Array, count: int) -> None:
    """Make the first `count` items a random sample of all, in random order."""
    for i in range(count):
        j = i + below(rng, items.size - i)
        items[i], items[j] = items[j], items[i]
