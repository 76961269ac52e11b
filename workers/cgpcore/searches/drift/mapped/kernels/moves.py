"""Resubstitution. A move makes fresh cells and says what they stand for, and `annealing` then keeps or undoes that.

A move gets an `allowance`, the area that it may add, and returns whether it has proposed anything.
"""

import numpy as np

from cgpcore.circuits.cells import CONSTANT, LUT, MOST_PINS
from cgpcore.circuits.mapped import CELL, COLUMNS, PINS, TABLE
from cgpcore.compiler.intrinsics import is_empty, load, prefer_small_code, splat, store
from cgpcore.compiler.jit import inline, noinline, signed
from cgpcore.compiler.rng import below, random_bits
from cgpcore.searches.drift.mapped.forms import TREE_PINS
from cgpcore.searches.drift.mapped.kernels.support import classify, complete_support, projected
from cgpcore.searches.drift.mapped.kernels.workspace import (
    CLASSES,
    INNER_OFF,
    INNER_ON,
    OFF,
    ON,
    Workspace,
    are_equal,
    column,
    kept_area,
    reference,
    simulate,
)

_TRIES = 4


@noinline
def fresh_cell(space: Workspace, anchor: int) -> int:
    """A spare node that reads nothing yet."""
    prefer_small_code()
    state = space.state
    node = space.spare[state.spares - 1 - state.fresh]
    space.fresh[state.fresh], space.anchors[state.fresh] = node, anchor
    state.fresh += 1
    for field in range(COLUMNS):
        space.network.nodes[node, field] = 0
    return int(node)


@noinline
def built(space: Workspace, form: int, anchor: int) -> int:
    """Make the cells of a form on the signals of the `support`. Returns its output."""
    prefer_small_code()
    if form < MOST_PINS:
        return int(space.support[form])
    nodes, forms, first = space.network.nodes, space.network.costs.forms, space.state.fresh
    root, made = fresh_cell(space, anchor), first
    space.stack[made] = form
    while made < space.state.fresh:
        node, form = space.fresh[made], space.stack[made]
        nodes[node, PINS], nodes[node, CELL], nodes[node, TABLE] = (
            forms[form, PINS],
            forms[form, CELL],
            forms[form, TABLE],
        )
        for pin in range(forms[form, PINS]):
            child = space.stack[space.state.fresh] = forms[form, pin]
            nodes[node, pin] = space.support[child] if child < MOST_PINS else fresh_cell(space, anchor)
        made += 1
    for i in range((made - first) // 2):  # A cell must come after those that it reads.
        space.fresh[first + i], space.fresh[made - 1 - i] = space.fresh[made - 1 - i], space.fresh[first + i]
    return root


@noinline
def _fresh_lut(space: Workspace, rows: int, first: int, end: int) -> int:
    """A LUT on a stretch of the `support`. Where it is free, it is all 0, all 1 or random."""
    prefer_small_code()
    on, off = projected(space, rows, first, end)
    node, nodes, way = fresh_cell(space, space.state.pivot), space.network.nodes, below(space.rng, 3)
    table = on | ~off & (-way if way < 2 else signed(random_bits(space.rng)))
    for pin in range(MOST_PINS):
        if pin < end - first:
            nodes[node, pin] = space.support[first + pin]
        else:
            table &= (1 << (1 << pin)) - 1
            table |= table << (1 << pin)
    nodes[node, PINS], nodes[node, CELL], nodes[node, TABLE] = end - first, LUT if end > first else CONSTANT, table
    return node


@inline
def _matching_form(space: Workspace, signals: int, room: float) -> int:
    """One of the cheapest forms that give the pivot from the `support` within this area, or -1."""
    costs = space.network.costs
    on, off = projected(space, ON, 0, signals)
    chosen, found, care = -1, 0, on | off
    for i in range(costs.first_match[signals], costs.first_match[signals + 1]):
        if costs.match_areas[i] > room:
            break
        if costs.match_tables[i] & care == on:
            found += 1
            chosen = costs.matches[i] if below(space.rng, found) == 0 else chosen
            room = costs.match_areas[i] if below(space.rng, 8) else room
    return chosen


@inline
def _changes_nothing(space: Workspace, form: int) -> bool:
    """Whether the form is the pivot's own cell on its own signals, in whatever order."""
    nodes, forms, pivot = space.network.nodes, space.network.costs.forms, space.state.pivot
    if form < MOST_PINS or forms[form, CELL] != nodes[pivot, CELL]:
        return False
    difference = 0
    for pin in range(forms[form, PINS]):
        if forms[form, pin] >= MOST_PINS:
            return False
        difference += space.support[forms[form, pin]] ** 3 - nodes[pivot, pin] ** 3
    return difference == 0


@inline
def _other_lut(space: Workspace, signals: int) -> int:
    """A LUT on the `support`, or -1 if it would have the pivot's own signals and, on the sample, its values."""
    nodes, pivot, new, difference = space.network.nodes, space.state.pivot, _fresh_lut(space, ON, 0, signals), 0
    for pin in range(MOST_PINS):
        difference += nodes[new, pin] ** 3 - nodes[pivot, pin] ** 3
    if difference:
        return new
    simulate(space, new, column(space, new), space.sampled, 0)
    if not are_equal(space, column(space, new), column(space, pivot), space.sampled):
        return new
    space.state.fresh -= 1
    return -1


@inline
def _two_luts(space: Workspace, kept: int, room: float, taboo: int) -> int:
    """A LUT on the kept signals and on a second LUT, which tells apart the rows that they leave mixed; or -1."""
    scratch, size, mixes = space.scratch, space.sampled, below(space.rng, 2)
    classify(space, ON, 0, kept, -1)
    if not space.state.classes:
        return -1
    for q in range(2 * size):
        store(scratch, INNER_ON * size + q, splat(np.uint64(0)))
    for i in range(space.state.classes):
        inverts = mixes & below(space.rng, 2)
        for inner in range(INNER_ON, INNER_OFF + 1):
            rows = (CLASSES + 2 * i + (inner - INNER_ON ^ inverts)) * size
            for q in range(size):
                store(scratch, inner * size + q, load(scratch, inner * size + q) | load(scratch, rows + q))
    end = complete_support(space, INNER_ON, kept, kept, space.network.costs.lut, taboo)
    if end < 0 or 2 + kept_area(space, end) > room:
        return -1
    inner = space.support[kept] = _fresh_lut(space, INNER_ON, kept, end)
    simulate(space, inner, column(space, inner), size, 0)
    return _fresh_lut(space, ON, 0, kept + 1)


@inline
def _replacement(space: Workspace, room: float) -> int:
    """Drop some of the pivot's sources, and make it from the others and new ones within this area; or -1."""
    nodes, costs, rng, pivot = space.network.nodes, space.network.costs, space.rng, space.state.pivot
    kept = nodes[pivot, PINS]
    for pin in range(kept):
        space.support[pin] = nodes[pivot, pin]
    taboo = -1
    for _ in range(min(kept, 1 + (below(rng, 3) == 0) + (below(rng, 6) == 0))):
        i, kept = below(rng, kept), kept - 1
        taboo, space.support[i] = space.support[i], space.support[kept]
    taboo = taboo if below(rng, 4) else -1
    if costs.lut and room >= 2 and below(rng, 2):
        for _ in range(below(rng, costs.lut - kept) if below(rng, 2) else 0):
            space.support[kept] = space.near[below(rng, space.state.near)]
            kept += 1
        return _two_luts(space, kept, room, taboo)
    most = costs.lut or min(
        costs.widest, max(nodes[pivot, PINS], TREE_PINS + (below(rng, 3) == 0) + (below(rng, 8) == 0))
    )
    signals = complete_support(space, ON, 0, kept, most, taboo)
    if signals < 0:
        return -1
    room -= kept_area(space, signals)
    if costs.lut:
        return _other_lut(space, signals) if room >= 1 else -1
    for i in range(signals, TREE_PINS):  # A form may read a signal on which it does not depend.
        space.support[i] = space.support[0]
    form = _matching_form(space, signals, room)
    return -1 if form < 0 or _changes_nothing(space, form) else built(space, form, pivot)


@inline
def equal_divisor(space: Workspace, count: int) -> int:
    """One of the first `divisors` that equals the pivot wherever that matters, or -1."""
    size, chosen, found = space.sampled, -1, 0
    for i in range(count):
        at, q = column(space, space.divisors[i]), 0
        while q < size:
            x = load(space.values, at + q)
            if not is_empty(load(space.scratch, ON * size + q) & ~x | load(space.scratch, OFF * size + q) & x):
                break
            q += 1
        if q == size:
            found += 1
            chosen = space.divisors[i] if below(space.rng, found) == 0 else chosen
    return chosen


@noinline
def resubstitute(space: Workspace, allowance: float) -> bool:
    prefer_small_code()
    pivot, new = space.state.pivot, -1
    room = allowance + reference(space, pivot, -1)
    for _ in range(_TRIES):
        new = _replacement(space, room)
        if new >= 0:
            space.stands_for[pivot] = new
            break
    reference(space, pivot, 1)
    return new >= 0
