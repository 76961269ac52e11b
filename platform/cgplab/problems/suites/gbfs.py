"""The truth tables of the General Boolean Function Benchmark Suite (Kalkreuth et al., 2023), at any width.

Inputs and outputs have the order and the names of the suite's PLA files, where a number has its lowest bit first.
"""

import re
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.tasks.truth_table import TruthTable
from cgplab.errors import InputError
from cgplab.problems.families import bits

PREFIX = "gbfs-"

Ports = dict[str, Array]
"""For each port, a bit or a line of bits on each row."""


def _operands(**widths: int) -> tuple[Ports, list[Array]]:
    """Every combination of the ports' values, as bits and as numbers. A width of 0 stands for a lone bit."""
    sizes = [max(1, width) for width in widths.values()]
    rows = np.arange(2 ** sum(sizes))
    numbers = [(rows >> sum(sizes[:i])) % 2**size for i, size in enumerate(sizes)]
    ports = zip(widths.items(), numbers, strict=True)
    return {name: bits(number, width) if width else number == 1 for (name, width), number in ports}, numbers


def _adder(n: int) -> tuple[Ports, Ports]:
    inputs, (a, b, carry) = _operands(A=n, B=n, Ci=0)
    return inputs, {"O": bits(a + b + carry, n + 1)}


def _adder_subtractor(n: int) -> tuple[Ports, Ports]:
    inputs, (a, b, subtracts) = _operands(A=n, B=n, T=0)
    return inputs, {"O": bits(np.where(subtracts, a - b, a + b), n + 1)}


def _alu(n: int) -> tuple[Ports, Ports]:
    """Up to a width of 4, the suite's files give the result one bit more, which is always 0."""
    inputs, (operation, a, b) = _operands(SEL=3, A=n, B=n)
    result = np.choose(operation, [a & b, a | b, a ^ b, a + b, a - b], mode="clip")
    return inputs, {"CARRY": (result >> n) & 1 == 1, "O": bits(result % 2**n, n + (n <= 4))}


def _demultiplexer(n: int) -> tuple[Ports, Ports]:
    inputs, (a, address) = _operands(A=0, ADDR=(n - 1).bit_length())
    return inputs, {"OUT": (address[:, None] == np.arange(n)) & (a[:, None] == 1)}


def _parity(n: int) -> tuple[Ports, Ports]:
    """The bit that makes the number of ones even. It is the complement of `parityN`."""
    inputs, (a,) = _operands(A=n)
    return inputs, {"O": np.bitwise_count(a) % 2 == 1}


def _identity_comparator(n: int) -> tuple[Ports, Ports]:
    inputs, _ = _operands(A=n)
    pairs = combinations(inputs["A"].T, 2)
    return inputs, {"O": np.column_stack([relation for a, b in pairs for relation in (a < b, a == b, a > b)])}


def _magnitude_comparator(n: int) -> tuple[Ports, Ports]:
    inputs, (a, b) = _operands(A=n, B=n)
    return inputs, {"LT": a < b, "EQ": a == b, "GT": a > b}


def _multiplier(n: int) -> tuple[Ports, Ports]:
    inputs, (a, b) = _operands(A=n, B=n)
    return inputs, {"P": bits(a * b, 2 * n)}


class _Family(NamedTuple):
    ports: Callable[[int], tuple[Ports, Ports]]
    widths: range
    published: tuple[int, ...]


_FAMILIES = {
    "add": _Family(_adder, range(1, 10), (3, 4, 5, 6, 7, 8)),
    "add_sub": _Family(_adder_subtractor, range(1, 10), (3, 4)),
    "alu": _Family(_alu, range(1, 9), (3, 4, 5, 6, 7, 8)),
    "demux": _Family(_demultiplexer, range(2, 257), (8, 16, 32, 64)),
    "epar": _Family(_parity, range(1, 21), (8, 9, 10, 11)),
    "icomp": _Family(_identity_comparator, range(2, 14), (3, 4, 5, 6, 7, 8, 9)),
    "mcomp": _Family(_magnitude_comparator, range(1, 11), (3, 4, 5, 6)),
    "mul": _Family(_multiplier, range(1, 11), (3, 4)),
}
SUITES = {PREFIX + name: [f"{PREFIX}{name}{n}" for n in family.published] for name, family in _FAMILIES.items()}
SUITES["gbfs"] = [member for members in SUITES.values() for member in members]


def member_named(name: str) -> str | None:
    """The usual spelling of a table's name, published or not."""
    match = re.fullmatch(r"gbfs[-_]([a-z_-]+?)[-_]?([0-9]{1,18})", name.lower())
    family = match[1].replace("-", "_") if match else ""
    return f"{PREFIX}{family}{int(match[2])}" if match and family in _FAMILIES else None


def _names(ports: Ports) -> tuple[str, ...]:
    return tuple(
        signal
        for name, port in ports.items()
        for signal in ([name] if port.ndim == 1 else [f"{name}[{i}]" for i in range(port.shape[1])])
    )


def task_of(name: str) -> TruthTable:
    stem = name.rstrip("0123456789")
    family, width = _FAMILIES[stem.removeprefix(PREFIX)], int(name.removeprefix(stem))
    if width not in family.widths:
        limits = f"{stem}{family.widths[0]} and {stem}{family.widths[-1]}"
        raise InputError(f"{name} is beyond the limits, which are {limits}")
    inputs, outputs = family.ports(width)
    rows = np.column_stack(list(inputs.values())), np.column_stack(list(outputs.values()))
    return TruthTable.from_rows(*rows, None, _names(inputs), _names(outputs))
