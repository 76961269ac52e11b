"""Replacing the pivot by a multiplexer or a majority gate."""

from cgpcore.circuits.circuit import MAJ, MUX
from cgpcore.compiler.intrinsics import is_empty, load, prefer_small_code, store
from cgpcore.compiler.jit import kernel, noinline, signed
from cgpcore.compiler.rng import below
from cgpcore.searches.drift.kernels.resubstitution import nearby_divisor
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

_TRIES = 4


@noinline
def _equal_where_unlike(space: Workspace, a: int, b: int) -> int:
    """A constant or a divisor with the pivot's wanted values on the rows where two literals differ, or else -1."""
    prefer_small_code()
    values, on, off = space.values, scratch(space, INNER_ON), scratch(space, INNER_OFF)
    for q in range(space.sampled):
        rows = literal_quad(space, a, q) ^ literal_quad(space, b, q)
        store(values, on + q, load(values, scratch(space, ON) + q) & rows)
        store(values, off + q, load(values, scratch(space, OFF) + q) & rows)
    found, to_beat, divisors = -1, TOO_LATE, space.state.divisors
    first = below(space.rng, divisors + 1)
    for i in range(divisors + 1):
        position = (first + i) % (divisors + 1)
        literal, q = 1 if position == divisors else 2 * signed(space.order[position]), 0
        while q < space.sampled:
            value = literal_quad(space, literal, q)
            if not is_empty(load(values, on + q) & ~value | load(values, off + q) & value):
                break
            q += 1
        if q == space.sampled and divisor_cost(space, literal, 1) < to_beat:
            found, to_beat = literal, divisor_cost(space, literal, 1)
    return found


@noinline
def _right_where_alike(space: Workspace, a: int, b: int) -> bool:
    prefer_small_code()
    for q in range(space.sampled):
        x, y = literal_quad(space, a, q), literal_quad(space, b, q)
        on, off = load(space.values, scratch(space, ON) + q), load(space.values, scratch(space, OFF) + q)
        if not is_empty(on & ~(x | y) | off & x & y):
            return False
    return True


@kernel
def find_wide_gate(space: Workspace) -> float:
    """Draw a multiplexer's select or two inputs of a majority gate, and look for the others."""
    prefer_small_code()
    for _ in range(_TRIES):
        a, b, c = 2 * nearby_divisor(space), 2 * nearby_divisor(space), -1
        code = MUX if below(space.rng, 2) else MAJ
        if not allows(space, code) or max(divisor_cost(space, a, 1), divisor_cost(space, b, 1)) >= TOO_LATE:
            continue
        if code == MUX:
            b = _equal_where_unlike(space, a, 0)
            c = _equal_where_unlike(space, a, 1) if b >= 0 else -1
        else:
            b = below(space.rng, 2) if a == b else b
            c = _equal_where_unlike(space, a, b) if _right_where_alike(space, a, b) else -1
        if c >= 0:
            write_gate(space, space.state.pivot, code, a, b, c)
            return 1.0
    return 0.0
