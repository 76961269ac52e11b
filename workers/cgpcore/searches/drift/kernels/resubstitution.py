"""Resubstitution: one or two gates over divisors that are 1 on the pivot's on-set and 0 on its off-set.

The divisors are compared by simulation, as in Lee, Riener, Mishchenko, Brayton and De Micheli (2022).
"""

import numpy as np

from cgpcore.circuits.circuit import CODE, NOT, WIRE, XNOR, XOR
from cgpcore.compiler.intrinsics import is_empty, lane, load, ones, prefer_small_code, splat, store, total
from cgpcore.compiler.jit import inline, noinline, signed
from cgpcore.compiler.rng import below, uniform
from cgpcore.searches.drift.kernels.workspace import (
    INNER_OFF,
    INNER_ON,
    OFF,
    ON,
    TOO_LATE,
    Workspace,
    allows,
    divisor_cost,
    literal_quad,
    scratch,
    write_gate,
)

_PARTNERS = 200
_PROBED_QUADS = 6
_HASHED_QUADS = 6
_TOURNAMENT, _COUNTED_QUADS = 6, 4
_WIRE_BONUS = 1000
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@noinline
def _find_spots(space: Workspace, column: int) -> int:
    """List in `spots` the quads in which a column has rows. Returns their number."""
    prefer_small_code()
    spots = 0
    for q in range(space.sampled):
        space.spots[spots] = q
        spots += not is_empty(load(space.values, column + q))
    return spots


@noinline
def _find_unate_divisors(space: Workspace, which: int) -> int:
    """List the literals that are true on all rows of a scratch column. Returns their number, or -1 if it has no rows.

    The rows are in random order, so the first pass rules out most divisors. Each pass tests two more quads, and the
    first quad again, which decides the sign. Verdicts are gathered in a word, as a store after each would stall.
    """
    prefer_small_code()
    values, column, found = space.values, scratch(space, which), space.literals
    spots, count = _find_spots(space, column), space.state.divisors - 1
    if spots == 0:
        return -1
    for i in range(count):
        found[which, i] = space.order[i + 1]
    p, done = space.spots[0], 0
    while count and (done == 0 or done < spots - 1):
        q, r = space.spots[min(done + 1, spots - 1)], space.spots[min(done + 2, spots - 1)]
        at_p, at_q, at_r = load(values, column + p), load(values, column + q), load(values, column + r)
        kept = first = 0
        while first < count:
            verdicts = 0
            for i in range(min(62, count - first)):
                own = found[which, first + i] * space.stride
                x, y, z = load(values, own + p), load(values, own + q), load(values, own + r)
                false, true = is_empty(at_p & x | at_q & y | at_r & z), is_empty(at_p & ~x | at_q & ~y | at_r & ~z)
                verdicts |= signed(false | true) << i
            while verdicts:
                found[which, kept] = found[which, first + ones(np.uint64(~verdicts & verdicts - 1))]
                verdicts &= verdicts - 1
                kept += 1
            first += 62
        count, done = kept, done + 2
    for i in range(count):
        node = found[which, i]
        found[which, i] = 2 * node + is_empty(load(values, column + p) & load(values, node * space.stride + p))
    space.literal_counts[which] = count
    return count


@inline
def _never_both(space: Workspace, a: int, b: int, column: int, spots: int) -> bool:
    for i in range(spots):
        q = space.spots[i]
        if not is_empty(load(space.values, column + q) & literal_quad(space, a, q) & literal_quad(space, b, q)):
            return False
    return True


@inline
def _is_old(space: Workspace, node: int, a: int, b: int) -> bool:
    """Whether it would be the pivot over the same two nodes as before, whose gate is kept as node 0."""
    first, second = space.gates[0, 0] >> 1, space.gates[0, 1] >> 1
    return node == space.state.pivot and first ^ second == (a ^ b) >> 1 and (first == a >> 1 or first == b >> 1)


@inline
def _probe(space: Workspace, which: int, count: int) -> int:
    """Gather in one quad, for each covering literal, its values on rows of the opposite column.

    Two literals whose probes overlap cannot serve. Returns the number of `spots`, the quads that have such rows.
    """
    found, column, taken = space.literals, scratch(space, which ^ 1), splat(np.uint64(0))
    for i in range(count):
        store(space.probes, i, taken)
    spots = _find_spots(space, column)
    for spot in range(min(spots, _PROBED_QUADS)):
        q = space.spots[spot]
        rows = load(space.values, column + q) & ~taken
        for i in range(count):
            store(space.probes, i, load(space.probes, i) | literal_quad(space, found[which, i], q) & rows)
        taken = taken | rows
    return spots


@noinline
def _find_and(space: Workspace, node: int, which: int, above: int, to_beat: float) -> float:
    """An AND of two literals that cover the column `which`, or one such literal alone. For OFF it is inverted."""
    prefer_small_code()
    count, inverted, found = _find_unate_divisors(space, which), which & 1, space.literals
    if count < 0 and above == 0:
        write_gate(space, node, WIRE, inverted, 0, 0)
        return -TOO_LATE
    spots = _probe(space, which, count)
    for i in range(count):
        a, probe = signed(found[which, i]), load(space.probes, i)
        for j in range(i, min(count, i + _PARTNERS)):
            if not is_empty(probe & load(space.probes, j)):
                continue
            b = signed(found[which, j])
            odd = 0 if space.free_inverters else (a ^ inverted if i == j else a) & 1
            if i == j:
                code, first, second = WIRE + odd, a ^ inverted ^ odd, 0
                cost = divisor_cost(space, a, above + odd) - (0 if odd else _WIRE_BONUS)
                usable = allows(space, code) and (odd == 1 or above == 0)
            else:
                code, first, second = 2 * odd + inverted, a ^ odd, b ^ odd
                cost = divisor_cost(space, a, above + 1) + divisor_cost(space, b, above + 1)
                usable = allows(space, code) and (space.free_inverters or (a ^ b) & 1 == 0)
            cost += uniform(space.rng)
            is_new = not (_is_old(space, node, first, second) and code == space.gates[0, CODE])
            if usable and is_new and cost < to_beat and _never_both(space, a, b, scratch(space, which ^ 1), spots):
                write_gate(space, node, code, first, second, 0)
                to_beat = cost
    return to_beat


@inline
def _signature_hash(space: Workspace, column: int, spots: int) -> np.uint64:
    """A hash of a column on the rows in `probes`. The hash of an XOR is the XOR of the hashes."""
    quad = splat(np.uint64(0))
    for i in range(spots):
        quad = quad ^ load(space.values, column + space.spots[i]) & load(space.probes, i)
    return np.uint64(lane(quad, 0) ^ lane(quad, 1) ^ lane(quad, 2) ^ lane(quad, 3))


@inline
def _bucket(space: Workspace, key: np.uint64) -> int:
    return signed(key * _GOLDEN >> np.uint64(40)) & (len(space.buckets) - 1)


@inline
def _xor_code(space: Workspace, a: int, b: int, which: int) -> int:
    """XOR or XNOR if that gate of the two nodes has the wanted values, and else -1."""
    values = space.values
    wrong_as_xor = wrong_as_xnor = splat(np.uint64(0))
    for q in range(space.sampled):
        on, off = load(values, scratch(space, which) + q), load(values, scratch(space, which + 1) + q)
        wrong = load(values, a * space.stride + q) ^ load(values, b * space.stride + q) ^ on
        wrong_as_xor, wrong_as_xnor = wrong_as_xor | wrong & (on | off), wrong_as_xnor | ~wrong & (on | off)
        if not is_empty(wrong_as_xor) and not is_empty(wrong_as_xnor):
            return -1
    return XOR if is_empty(wrong_as_xor) else XNOR


@inline
def _find_xor(space: Workspace, node: int, which: int, above: int, to_beat: float) -> float:
    """A divisor's partner is known by its hash, so all pairs are tried in one pass."""
    spots, on = 0, scratch(space, which)
    for q in range(space.sampled):
        rows = load(space.values, on + q) | load(space.values, on + space.stride + q)
        if spots < _HASHED_QUADS and not is_empty(rows):
            store(space.probes, spots, rows)
            space.spots[spots] = q
            spots += 1
    wanted = _signature_hash(space, on, spots)
    inverting = wanted ^ _signature_hash(space, on + space.stride, spots)
    for i in range(1, space.state.divisors):
        a = signed(space.order[i])
        key = _signature_hash(space, a * space.stride, spots)
        partner = min(key ^ wanted, key ^ wanted ^ inverting)
        j = space.buckets[_bucket(space, partner)]  # It may be left from an earlier move; then its key will not fit.
        space.keys[i] = key = min(key, key ^ inverting)
        space.buckets[_bucket(space, key)] = i
        if (space.keys[j] == partner) & (j < i) & (j > 0):
            b = signed(space.order[j])
            cost = divisor_cost(space, 2 * a, above + 1) + divisor_cost(space, 2 * b, above + 1) + uniform(space.rng)
            if cost < to_beat and not _is_old(space, node, 2 * a, 2 * b):
                code = _xor_code(space, a, b, which)
                if code >= 0 and allows(space, code):
                    write_gate(space, node, code, 2 * a, 2 * b, 0)
                    to_beat = cost
    return to_beat


@noinline
def find_gate(space: Workspace, node: int, above: int) -> bool:
    """Make the node a gate over divisors that fits `ON` and `OFF` or, with one gate above it, the inner columns."""
    which, first, cost = 2 * above, below(space.rng, 2), TOO_LATE / 2
    space.literal_counts[which] = space.literal_counts[which + 1] = 0
    cost = _find_and(space, node, which + first, above, cost)
    if cost >= 1:
        cost = _find_and(space, node, which + 1 - first, above, cost)
    if cost >= 0 and space.allowed >> XOR & 3 and below(space.rng, 2 if cost >= 1 else 4) == 0:
        cost = _find_xor(space, node, which, above, cost)
    return cost < TOO_LATE / 2


@noinline
def nearby_divisor(space: Workspace) -> int:
    """A divisor, most often one that the pivot read, or one that such a gate reads."""
    node = signed(space.gates[0, below(space.rng, 2)] >> 1)
    if node >= space.first_gate and below(space.rng, 2):
        node = signed(space.gates[node, below(space.rng, 2)] >> 1)
    if node == 0 or below(space.rng, 4) == 0:
        node = signed(space.order[below(space.rng, space.state.divisors)])
    return node


@inline
def _useful_literal(space: Workspace, side: int) -> int:
    """Of a few literals that cover one column, the one that is true on the fewest rows of the other."""
    chosen, fewest = 0, 2**30
    for _ in range(_TOURNAMENT):
        literal, rows = signed(space.literals[side, below(space.rng, space.literal_counts[side])]), 0
        for q in range(min(space.sampled, _COUNTED_QUADS)):
            rows += total(ones(load(space.values, scratch(space, side ^ 1) + q) & literal_quad(space, literal, q)))
        if rows < fewest:
            chosen, fewest = literal, rows
    return chosen


@inline
def find_two_gates(space: Workspace, pivot: int, inner: int) -> bool:
    """Draw the pivot's code and one of its inputs, and look for an `inner` gate that can be the other input."""
    ons, covering = space.literal_counts[ON], space.literal_counts[ON] + space.literal_counts[OFF]
    draw, side, odd = below(space.rng, 12), 0, 0
    if draw == 0 and not space.free_inverters:
        code, literal = NOT, 0
    elif (draw < 4 or covering == 0) and space.allowed >> XOR & 3:
        code, literal = (
            XOR + (draw & 1 if space.allowed >> XOR & 3 == 3 else allows(space, XNOR)),
            2 * nearby_divisor(space),
        )
    elif covering > 0:
        old = signed(space.gates[0, CODE])
        if old < XOR and below(space.rng, 4) == 0:  # Keep one input, and make the other anew for this reader alone.
            side, literal = old & 1, signed(space.gates[0, below(space.rng, 2)]) ^ old >> 1
        else:
            side = signed(below(space.rng, covering) >= ons)
            literal = _useful_literal(space, side)
        odd = 0 if space.free_inverters else literal & 1
        code = 2 * odd + side
    else:
        return False
    if not allows(space, code) or divisor_cost(space, literal, 1) >= TOO_LATE:
        return False
    values = space.values
    for q in range(space.sampled):
        true, false = load(values, scratch(space, side) + q), load(values, scratch(space, side ^ 1) + q)
        if code < XOR:
            false = false & literal_quad(space, literal, q)
        else:
            swapped = literal_quad(space, literal ^ (code & 1), q) & (true | false)
            true, false = true ^ swapped, false ^ swapped
        store(values, scratch(space, INNER_ON + odd) + q, true)
        store(values, scratch(space, INNER_OFF - odd) + q, false)
    write_gate(space, pivot, code, 2 * inner, literal ^ odd, 0)
    return find_gate(space, inner, 1)
