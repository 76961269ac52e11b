"""A plug-in's function as a gate. It is written with `&`, `|`, `^` and `~`, so its circuits need no plug-in later."""

from collections.abc import Callable, Mapping
from itertools import permutations, product
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.functions import GATES, Function

Row = tuple[bool, ...]
Cube = tuple[bool | None, ...]
"""The value that each argument must have, or None where it may have either."""


def _on_set(function: Callable[..., Any], arity: int) -> set[Row] | None:
    """None unless it gives True, False, 1 or 0 for all Booleans."""
    try:
        with np.errstate(all="raise"):
            table = {row: function(*map(np.bool_, row)) for row in product((False, True), repeat=arity)}
        return {row for row, value in table.items() if value} if set(table.values()) <= {0, 1} else None
    except Exception:  # A function of numbers may raise anything at Booleans.
        return None


def _rows(cube: Cube) -> set[Row]:
    return set(product(*((False, True) if bit is None else (bit,) for bit in cube)))


def _cover(on_set: set[Row], arity: int) -> list[Cube]:
    """Few products whose sum is the function: each time the one that adds most rows, and of those the shortest."""
    cubes = [cube for cube in product((None, True, False), repeat=arity) if _rows(cube) <= on_set]
    cover, left = list[Cube](), on_set
    while left:
        cover.append(max(cubes, key=lambda cube: (len(_rows(cube) & left), cube.count(None))))
        left = left - _rows(cover[-1])
    return cover


def _sign(cover: list[Cube]) -> str:
    terms = [" & ".join(f"{'~' * (not bit)}{{{i}}}" for i, bit in enumerate(cube) if bit is not None) for cube in cover]
    return " | ".join(f"({term})" if "&" in term and len(terms) > 1 else term for term in terms)


def own_gate(function: Callable[..., Any], arity: int) -> Function | None:
    """None unless it makes a bit of bits, and each of its arguments matters."""
    if not arity or not (on_set := _on_set(function, arity)):
        return None
    if any(all((*row[:i], not row[i], *row[i + 1 :]) in on_set for row in on_set) for i in range(arity)):
        return None
    cover = _cover(on_set, arity)

    def of_bits(*arguments: Array) -> Array:
        result = arguments[0] & ~arguments[0]
        for cube in cover:
            term = arguments[0] | ~arguments[0]
            for argument, bit in zip(arguments, cube, strict=True):
                term = term if bit is None else term & (argument if bit else ~argument)
            result = result | term
        return result

    same = (gate.sign for gate in GATES.values() if gate.arity == arity and set(gate.on_set) == on_set)
    is_symmetric = all(other in on_set for row in on_set for other in permutations(row))
    return Function(function.__name__, arity, of_bits, next(same, _sign(cover)), commutative=is_symmetric)


def gates_among(functions: Mapping[str, Function]) -> dict[str, Function]:
    """The built-in gates, and those of plug-ins."""
    return GATES | {name: function.gate for name, function in functions.items() if function.gate}
