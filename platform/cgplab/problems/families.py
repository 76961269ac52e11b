"""The built-in Boolean problems. All numbers have their lowest bit first."""

import re
from collections.abc import Callable

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.tasks.truth_table import TruthTable
from cgplab.errors import InputError

MAX_INPUTS = 20
EXAMPLES = ("parity3", "encode16", "decode4", "multiply3", "add3")


def bits(numbers: Array, width: int) -> Array:
    octets = numbers.astype("<u4")[:, None].view(np.uint8)
    return np.unpackbits(octets, axis=1, count=width, bitorder="little").view(bool)


def _parity(n: int) -> tuple[Array, Array]:
    rows = np.arange(2**n)
    return bits(rows, n), (np.bitwise_count(rows) % 2 == 0)[:, None]


def _encode(n: int) -> tuple[Array, Array]:
    return np.eye(n, dtype=bool), bits(np.arange(n), (n - 1).bit_length())


def _decode(n: int) -> tuple[Array, Array]:
    return bits(np.arange(2**n), n), np.eye(2**n, dtype=bool)


def _multiply(n: int) -> tuple[Array, Array]:
    rows = np.arange(4**n)
    return bits(rows, 2 * n), bits((rows % 2**n) * (rows >> n), 2 * n)


def _add(n: int) -> tuple[Array, Array]:
    rows = np.arange(4**n)
    return bits(rows, 2 * n), bits(rows % 2**n + (rows >> n), n + 1)


_FAMILIES: dict[str, tuple[Callable[[int], tuple[Array, Array]], int, int]] = {
    "parity": (_parity, 1, MAX_INPUTS),
    "encode": (_encode, 2, 256),
    "decode": (_decode, 1, 10),
    "multiply": (_multiply, 1, MAX_INPUTS // 2),
    "add": (_add, 1, MAX_INPUTS // 2),
}


def built_in_table(name: str) -> TruthTable | None:
    match = re.fullmatch(r"([a-z]+)([0-9]{1,18})", name)
    if not match or match[1] not in _FAMILIES:
        return None
    rows, smallest, largest = _FAMILIES[match[1]]
    if not smallest <= int(match[2]) <= largest:
        raise InputError(f"{name} is beyond the limits, which are {match[1]}{smallest} and {match[1]}{largest}")
    return TruthTable.from_rows(*rows(int(match[2])))
