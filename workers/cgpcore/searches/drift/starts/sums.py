"""Circuits that add: for outputs that are a sum of products, and for inputs of which only the count matters."""

from collections.abc import Sequence

import numpy as np

from cgpcore.circuits.builder import Builder, TooLargeError
from cgpcore.circuits.specification import Specification, as_bits
from cgpcore.compiler.arrays import Array

WIDEST_SUM = 62


def added(builder: Builder, columns: list[list[int]]) -> list[int]:
    """The bits of a sum. Column `i` has the literals of weight 2^i; a carry out of the last column is dropped."""
    bits = []
    for column, following in zip(columns, [*columns[1:], []], strict=True):
        while len(column) > 1:
            column.sort(key=lambda literal: -builder.levels[literal >> 1])
            a, b, c = column.pop(), column.pop(), column.pop() if column else 0
            both, half = builder.and_(a, b), builder.xor(a, b)
            following.append(builder.or_(both, builder.and_(half, c)))
            column.append(builder.xor(half, c))
        bits.append(column[0] if column else 0)
    return bits


def weighted_sum(builder: Builder, terms: Sequence[tuple[int, int]], constant: int, width: int) -> list[int]:
    """The constant plus each literal times its weight, modulo 2^width. A weight gets the fewest digits ±1."""
    columns: list[list[int]] = [[] for _ in range(width)]
    for literal, weight in terms:
        plain = (weight % 2**width).bit_count() <= ((3 * weight ^ weight) >> 1 & 2**width - 1).bit_count()
        for bit in range(width):
            if weight >> bit & 1:
                negative = not plain and weight >> bit & 3 == 3
                columns[bit].append(literal ^ negative)
                constant -= negative << bit  # -x is (not x) - 1
                weight += (1 if negative else -1) << bit
    for bit in range(width):
        columns[bit] += [1] * (constant >> bit & 1)
    return added(builder, columns)


def _coefficients(numbers: Array) -> Array:
    """From a number on each row of a full table to the weight of each product of inputs, by Möbius' inversion."""
    weights = numbers.astype(np.int64)
    for i in range(len(weights).bit_length() - 1):
        halves = weights.reshape(-1, 2, 2**i)
        halves[:, 1] -= halves[:, 0]
    return weights


def lowest_bit_first(table: Specification) -> list[int]:
    """The outputs in the order in which they look most like a sum: each next bit leaves the fewest products."""
    left = {output: _coefficients(as_bits(on, table.rows)) for output, on in enumerate(table.on)}
    order, weights = list[int](), np.zeros(table.rows, np.int64)
    for bit in range(len(left)):
        products = {each: np.count_nonzero((weights + (own << bit)) % (2 << bit)) for each, own in left.items()}
        order.append(min(products, key=products.__getitem__))
        weights += left.pop(order[-1]) << bit
    return order


def polynomial(builder: Builder, table: Specification, outputs: Sequence[int]) -> list[int]:
    """Read in this order as one number, the outputs are a polynomial in the inputs. Sums have short ones."""
    if len(outputs) > WIDEST_SUM:
        raise TooLargeError
    numbers = np.zeros(table.rows, np.int64)
    for bit, output in enumerate(outputs):
        numbers |= as_bits(table.on[output], table.rows).astype(np.int64) << bit
    weights = _coefficients(numbers) & 2 ** len(outputs) - 1
    if 4 * np.count_nonzero(weights) > builder.limit + 64:
        raise TooLargeError
    terms = [
        (builder.all_of(literal for i, literal in enumerate(builder.inputs) if product >> i & 1), int(weights[product]))
        for product in (1 + np.flatnonzero(weights[1:])).tolist()
    ]
    bits = weighted_sum(builder, terms, int(weights[0]), len(outputs))
    return [bits[outputs.index(output)] for output in sorted(outputs)]


def symmetric_groups(table: Specification) -> list[list[int]]:
    """The inputs' literals, in groups within which any two can be swapped without a change to the table."""

    def swappable(i: int, j: int, inverted: int) -> bool:
        first, second = table.inputs[i], table.inputs[j]
        rows, shift = (~first & ~second, 2**j + 2**i) if inverted else (first & ~second, 2**j - 2**i)
        return not any((signal ^ signal >> shift) & rows for signal in (*table.on, *table.care))

    groups: list[list[int]] = []
    for j in range(len(table.inputs)):
        homes = ((group, sign) for group in groups for sign in (0, 1) if swappable(group[0] // 2 - 1, j, sign))
        if home := next(homes, None):
            home[0].append(2 * (j + 1) + home[1])
        else:
            groups.append([2 * (j + 1)])
    return groups


def counted(builder: Builder, literals: Sequence[int]) -> list[int]:
    """How many of the literals are true, in binary."""
    return weighted_sum(builder, [(literal, 1) for literal in literals], 0, len(literals).bit_length())


def sorted_bits(builder: Builder, literals: Sequence[int]) -> list[int]:
    """The same in unary, true values first, by Batcher's odd-even merge."""

    def merged(a: list[int], b: list[int]) -> list[int]:
        if not a or not b:
            return a + b
        if len(a) == len(b) == 1:
            return [builder.or_(a[0], b[0]), builder.and_(a[0], b[0])]
        (first, *even), odd = merged(a[::2], b[::2]), merged(a[1::2], b[1::2])
        pairs = [bit for x, y in zip(even, odd, strict=False) for bit in merged([x], [y])]
        return [first, *pairs, *even[len(odd) :], *odd[len(even) :]]

    half = len(literals) // 2
    return merged(sorted_bits(builder, literals[:half]), sorted_bits(builder, literals[half:])) if half else [*literals]
