"""Finding a few divisors that determine the pivot on the sampled rows on which it matters.

The rows fall into *classes* by the values of the chosen signals. A class is *mixed* while it has rows on which the
pivot must be 1 and rows on which it must be 0, and the signals are a *support* once no class is mixed.
"""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import (
    LANES,
    is_empty,
    load,
    ones,
    plus,
    prefer_small_code,
    shifted,
    splat,
    store,
    total,
)
from cgpcore.compiler.jit import inline, noinline, signed
from cgpcore.compiler.rng import below
from cgpcore.searches.drift.mapped.kernels.network import USES
from cgpcore.searches.drift.mapped.kernels.workspace import CLASSES, Workspace, column, lowest_bit

_GUESSES, _FEW = 12, 4
_HALF, _LOWER = 32, 2**32 - 1


@noinline
def split(space: Workspace, signal: int) -> None:
    """Divide each mixed class by a signal, and keep the parts that are still mixed."""
    prefer_small_code()
    scratch, size, at, classes = space.scratch, space.sampled, column(space, signal), space.state.classes
    for i in range(classes - 1, -1, -1):
        old, new = (CLASSES + 2 * i) * size, (CLASSES + 2 * classes) * size
        high_on = high_off = low_on = low_off = splat(np.uint64(0))
        for q in range(size):
            x, on, off = load(space.values, at + q), load(scratch, old + q), load(scratch, old + size + q)
            store(scratch, new + q, on & x)
            store(scratch, new + size + q, off & x)
            store(scratch, old + q, on & ~x)
            store(scratch, old + size + q, off & ~x)
            high_on, high_off, low_on, low_off = (
                high_on | on & x,
                high_off | off & x,
                low_on | on & ~x,
                low_off | off & ~x,
            )
        classes += not (is_empty(high_on) | is_empty(high_off))
        if is_empty(low_on) | is_empty(low_off):
            classes -= 1
            for q in range(2 * size):
                store(scratch, old + q, load(scratch, (CLASSES + 2 * classes) * size + q))
    space.state.classes = classes


@noinline
def classify(space: Workspace, rows: int, first: int, end: int, left_out: int) -> None:
    """Make the mixed classes of the two columns from `rows` on, by a stretch of the `support` but one."""
    prefer_small_code()
    for q in range(2 * space.sampled):
        store(space.scratch, CLASSES * space.sampled + q, load(space.scratch, rows * space.sampled + q))
    space.state.classes = 1
    for i in range(first, end):
        if i != left_out:
            split(space, space.support[i])
    if end - first <= (left_out >= 0):
        split(space, 0)  # The constant divides nothing, but drops a class that is not mixed.


@inline
def _settles(space: Workspace, signal: int) -> bool:
    """Whether it leaves no class mixed."""
    size, at = space.sampled, column(space, signal)
    for i in range(space.state.classes):
        first = (CLASSES + 2 * i) * size
        agree = differ = splat(np.uint64(0))
        for q in range(size):
            x, on, off = (
                load(space.values, at + q),
                load(space.scratch, first + q),
                load(space.scratch, first + size + q),
            )
            agree, differ = agree | on & x | off & ~x, differ | on & ~x | off & x
            if not (is_empty(agree) | is_empty(differ)):
                return False
    return True


@inline
def _rows_where(space: Workspace, at: int, inverted: int, mixed: int) -> int:
    """Of a class's rows on which a column is true, the on-rows, and in the upper half of the word the off-rows."""
    size, first, flip = space.sampled, (CLASSES + 2 * mixed) * space.sampled, splat(np.uint64(-inverted))
    on = off = splat(np.uint64(0))
    for q in range(size):
        x = load(space.values, at + q) ^ flip
        on = plus(on, ones(load(space.scratch, first + q) & x))
        off = plus(off, ones(load(space.scratch, first + size + q) & x))
    return int(total(on | shifted(off, splat(np.uint64(_HALF)))))


@inline
def _pairs_left(space: Workspace, signal: int) -> int:
    """The pairs of an on-row and an off-row that would still share a class. The `stack` has each class's rows."""
    at, pairs = column(space, signal), 0
    for mixed in range(space.state.classes):
        high = _rows_where(space, at, 0, mixed)
        low = space.stack[mixed] - high
        pairs += (high >> _HALF) * (high & _LOWER) + (low >> _HALF) * (low & _LOWER)
    return pairs


@inline
def _first_row(space: Workspace, rows: int) -> tuple[int, int]:
    """The word and the bit of the first row in a column of the scratch space, which must have one."""
    first, word = LANES * rows * space.sampled, 0
    while not space.scratch[first + word]:
        word += 1
    return word, lowest_bit(signed(space.scratch[first + word]))


@inline
def _sift(space: Workspace, signals: Array, count: int, mixed: int) -> int:
    """Put those signals on the `stack` that tell one on-row of a class from one off-row. Returns their number.

    A signal that settles the class must do that, and this test needs no branch.
    """
    on_word, on_bit = _first_row(space, CLASSES + 2 * mixed)
    off_word, off_bit = _first_row(space, CLASSES + 2 * mixed + 1)
    kept = 0
    for i in range(count):
        at, space.stack[kept] = LANES * column(space, signals[i]), signals[i]
        kept += (signed(space.values[at + on_word]) >> on_bit ^ signed(space.values[at + off_word]) >> off_bit) & 1
    return kept


@noinline
def _last_signal(space: Workspace, taboo: int) -> int:
    """A random divisor that completes the support, more likely one outside the pivot's MFFC; or -1."""
    chosen, weights, count = -1, 0, _sift(space, space.listed, space.state.divisors, 0)
    for mixed in range(1, space.state.classes):
        if count > _FEW:
            count = _sift(space, space.stack, count, mixed)
    for i in range(count):
        signal = space.stack[i]
        if _settles(space, signal) and signal != taboo:
            weight = 3 if space.network.nodes[signal, USES] else 1
            weights += weight
            chosen = signal if below(space.rng, weights) < weight else chosen
    return chosen


@noinline
def _helpful_signal(space: Workspace, taboo: int) -> int:
    """The best of a few random divisors, half of which are near the pivot; or -1."""
    chosen, fewest = -1, 1 << 62
    for mixed in range(space.state.classes):
        space.stack[mixed] = _rows_where(space, column(space, 0), 1, mixed)
    for guess in range(_GUESSES):
        is_near = guess & 1 or not space.state.divisors
        signal = space.near[below(space.rng, space.state.near)]
        signal = signal if is_near else space.listed[below(space.rng, space.state.divisors)]
        pairs = _pairs_left(space, signal)
        if signal != taboo and pairs < fewest:
            chosen, fewest = signal, pairs
    return chosen


@noinline
def complete_support(space: Workspace, rows: int, first: int, end: int, most: int, taboo: int) -> int:
    """Add `listed` divisors to a stretch of the `support`, up to `most` in all. Returns its new end, or -1."""
    prefer_small_code()
    support = space.support
    classify(space, rows, first, end, -1)
    while space.state.classes:
        signal = _last_signal(space, taboo) if end - first < most else -1
        if signal < 0 and end - first + 1 < most:
            signal = _helpful_signal(space, taboo)
        if signal < 0:
            return -1
        support[end] = signal
        end += 1
        split(space, signal)
    for i in range(first + 1, end):
        j = first + below(space.rng, i - first + 1)
        support[i], support[j] = support[j], support[i]
    for i in range(end - 1, first - 1 if below(space.rng, 4) else end, -1):  # A needless signal is a way to drift.
        classify(space, rows, first, end, i)
        if not space.state.classes:
            end -= 1
            support[i] = support[end]
    return end


@noinline
def projected(space: Workspace, rows: int, first: int, end: int) -> tuple[int, int]:
    """The on-set and the off-set of the two columns from `rows` on, as truth tables over a stretch of the support."""
    prefer_small_code()
    scratch, size, on, off = space.scratch, space.sampled, 0, 0
    minterms = CLASSES * size
    for q in range(size):
        must_be_on, must_be_off = load(scratch, rows * size + q), load(scratch, (rows + 1) * size + q)
        store(scratch, minterms, must_be_on | must_be_off)
        for i in range(end - first):
            x = load(space.values, column(space, space.support[first + i]) + q)
            for row in range(1 << i):
                both = load(scratch, minterms + row)
                store(scratch, minterms + row, both & ~x)
                store(scratch, minterms + row + (1 << i), both & x)
        for row in range(1 << end - first):
            on |= int(not is_empty(load(scratch, minterms + row) & must_be_on)) << row
            off |= int(not is_empty(load(scratch, minterms + row) & must_be_off)) << row
    return on, off
