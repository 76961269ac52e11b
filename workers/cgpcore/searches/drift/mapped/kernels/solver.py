"""A SAT solver for small networks of truth tables, by conflict-driven clause learning (Marques-Silva and Sakallah).

It is called for single moves, so it has no time to write a network as clauses. It propagates values through the truth
tables themselves, and works out why a value was implied only when a conflict asks for that.

Each variable is the output of a *gate*, which is a line like a node of a `MappedCircuit`. A free variable is a gate
that repeats itself. A *literal* is twice a variable plus a value.
"""

from typing import Any

import numpy as np

from cgpcore.circuits.cells import MOST_PINS
from cgpcore.circuits.mapped import COLUMNS, PINS, TABLE
from cgpcore.circuits.specification import counting_inputs
from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.intrinsics import choose, prefer_small_code
from cgpcore.compiler.jit import inline, noinline
from cgpcore.compiler.structs import Struct

UNSATISFIABLE, SATISFIED, UNDECIDED = range(3)
UNSET = 2
FIRST_PIN = -0x5555555555555556
"""The truth table that repeats a gate's first pin."""

_STATE = scalars("variables", "assigned", "propagated", "level", "end", "effort", floats=("bump",))
"""The `effort` adds up, in propagated variables, until its reader takes it away."""
_NONE = -1
"""As a reason it stands for a decision, and in a linked list for the end."""
_NEXT, _SIZE, _LITERALS = 0, 2, 3
"""A learned clause has the next clause that watches each of its first two literals, its size, and its literals."""
_CLAUSE_WORDS = 2**15
_RECENCY = 1.1
"""How much more a conflict adds to the activity of its variables than the one before it did."""
_LOOKS_A_PROPAGATION = 32


class Solver(Struct):
    unchecked = True

    state: Any
    gates: Array
    phases: Array
    """The value that a decision gives each variable."""
    values: Array
    rows_where: Array
    """For a pin and its value, or `UNSET`, the rows of a truth table that agree with it."""

    trail: Array
    places: Array
    levels: Array
    reasons: Array
    """The gate that implied each variable, or the number of gates plus the place of such a clause."""
    activity: Array
    first_reader: Array
    next_reader: Array
    """Linked lists of the pins that read each variable. A pin's number is its gate's times 8, plus its own."""

    clauses: Array
    first_watcher: Array
    causes: Array
    cause_rows: Array
    is_seen: Array


def new_solver(most_variables: int) -> Solver:
    ones = np.array(counting_inputs(MOST_PINS), np.uint64).view(np.int64)
    lists = ("phases", "values", "trail", "places", "levels", "reasons", "first_reader", "is_seen")
    return Solver(
        state=record(_STATE),
        gates=np.zeros((most_variables, COLUMNS), np.int64),
        rows_where=np.column_stack([~ones, ones, ones | ~ones]),
        activity=np.zeros(most_variables),
        next_reader=np.empty(8 * most_variables, np.int64),
        clauses=np.empty(_CLAUSE_WORDS + _LITERALS + most_variables, np.int64),
        first_watcher=np.empty(2 * most_variables, np.int64),
        causes=np.empty(most_variables + MOST_PINS, np.int64),
        cause_rows=np.empty(MOST_PINS + 1, np.int64),
        **{name: np.zeros(most_variables, np.int64) for name in lists},
    )


@inline
def _assign(solver: Solver, variable: int, value: int, reason: int) -> None:
    state = solver.state
    solver.values[variable], solver.reasons[variable] = value, reason
    solver.levels[variable], solver.places[variable] = state.level, state.assigned
    solver.trail[state.assigned] = variable
    state.assigned += 1


@noinline
def _holds(solver: Solver, gate: int) -> bool:
    """Whether some row of the gate's table agrees with the values so far. What all such rows share is assigned."""
    gates, values, rows, table = solver.gates, solver.values, -1, solver.gates[gate, TABLE]
    for pin in range(MOST_PINS):  # The table does not depend on the pins that the gate lacks.
        rows &= solver.rows_where[pin, values[gates[gate, pin]]]
    if values[gate] == UNSET:
        if rows & table == 0 or rows & ~table == 0:
            _assign(solver, gate, int(rows & table != 0), gate)
        return True
    rows &= choose(values[gate] == 1, table, ~table)
    for pin in range(gates[gate, PINS] if rows else 0):
        high = rows & solver.rows_where[pin, 1]
        if (values[gates[gate, pin]] == UNSET) & ((high == 0) | (high == rows)):
            _assign(solver, gates[gate, pin], int(high != 0), gate)
    return rows != 0


@inline
def _watch(solver: Solver, clause: int, which: int) -> None:
    literal = solver.clauses[clause + _LITERALS + which]
    solver.clauses[clause + _NEXT + which], solver.first_watcher[literal] = solver.first_watcher[literal], clause


@inline
def _is_false(solver: Solver, literal: int) -> bool:
    return bool(solver.values[literal >> 1] == 1 - (literal & 1))


@inline
def _propagate_clauses(solver: Solver, false: int) -> int:
    """Visit the clauses that watch a literal which has become false. Returns the reason of a conflict, or `_NONE`."""
    clauses, conflict, clause = solver.clauses, _NONE, solver.first_watcher[false]
    solver.first_watcher[false] = _NONE
    while clause != _NONE:
        first = clause + _LITERALS
        own = int(clauses[first + 1] == false)
        following, other = clauses[clause + _NEXT + own], clauses[first + 1 - own]
        if conflict == _NONE and solver.values[other >> 1] != other & 1:
            i, end = first + 2, first + clauses[clause + _SIZE]
            while i < end and _is_false(solver, clauses[i]):
                i += 1
            if i < end:
                clauses[first + own], clauses[i] = clauses[i], false
            elif solver.values[other >> 1] == UNSET:
                _assign(solver, other >> 1, other & 1, len(solver.gates) + clause)
            else:
                conflict = len(solver.gates) + clause
        _watch(solver, clause, own)
        clause = following
    return conflict


@inline
def _propagate(solver: Solver) -> int:
    """Returns the reason of a conflict, or `_NONE`."""
    state = solver.state
    while state.propagated < state.assigned:
        variable = solver.trail[state.propagated]
        state.propagated, state.effort = state.propagated + 1, state.effort + 1
        if solver.reasons[variable] != variable and not _holds(solver, variable):
            return int(variable)
        pin = solver.first_reader[variable]
        while pin != _NONE:
            if not _holds(solver, pin >> 3):
                return int(pin >> 3)
            pin = solver.next_reader[pin]
        conflict = _propagate_clauses(solver, 2 * variable + 1 - solver.values[variable])
        if conflict != _NONE:
            return conflict
    return _NONE


@inline
def _causes_in_gate(solver: Solver, gate: int, implied: int) -> int:
    """Of the gate's variables, a few earlier ones that leave no row in which the implied one has the other value."""
    gates, causes, count, rows = solver.gates, solver.causes, 0, -1
    before = solver.state.assigned if implied == _NONE else solver.places[implied]
    for pin in range(gates[gate, PINS] + 1):
        is_output = pin == gates[gate, PINS]
        variable = gate if is_output else gates[gate, pin]
        value = solver.values[variable]
        if value != UNSET and solver.places[variable] <= before:
            value ^= variable == implied
            agreeing = gates[gate, TABLE] ^ value - 1 if is_output else solver.rows_where[pin, value]
            if variable == implied or solver.levels[variable] == 0 or solver.is_seen[variable]:
                rows &= agreeing
            else:
                causes[count], solver.cause_rows[count] = variable, agreeing
                count += 1
    needed = 0
    for i in range(count):
        without = rows
        for later in range(i + 1, count):
            without &= solver.cause_rows[later]
        if without:
            causes[needed], rows = causes[i], rows & solver.cause_rows[i]
            needed += 1
    return needed


@inline
def _find_causes(solver: Solver, reason: int, implied: int) -> int:
    """List the `causes` of an implied variable, or of a conflict. Those that were seen before may be left out."""
    if reason < len(solver.gates):
        return _causes_in_gate(solver, reason, implied)
    clause = reason - len(solver.gates)
    for i in range(solver.clauses[clause + _SIZE]):
        solver.causes[i] = solver.clauses[clause + _LITERALS + i] >> 1
    return int(solver.clauses[clause + _SIZE])


@inline
def _learn(solver: Solver, conflict: int) -> int:
    """Write the clause of the first unique implication point at the `end`, with its two latest literals first."""
    state, clauses, first = solver.state, solver.clauses, solver.state.end + _LITERALS
    size, waiting, place, variable, reason = 1, 0, state.assigned, _NONE, conflict
    while True:
        for i in range(_find_causes(solver, reason, variable)):
            cause = solver.causes[i]
            if cause != variable and solver.levels[cause] and not solver.is_seen[cause]:
                solver.is_seen[cause] = True
                solver.activity[cause] += state.bump
                if solver.levels[cause] == state.level:
                    waiting += 1
                else:
                    clauses[first + size] = 2 * cause + 1 - solver.values[cause]
                    size += 1
        place -= 1
        while not solver.is_seen[solver.trail[place]]:
            place -= 1
        variable, waiting = solver.trail[place], waiting - 1
        solver.is_seen[variable], reason = False, solver.reasons[variable]
        if waiting == 0:
            break
    clauses[first], clauses[state.end + _SIZE] = 2 * variable + 1 - solver.values[variable], size
    for i in range(first + 1, first + size):
        solver.is_seen[clauses[i] >> 1] = False
        if solver.levels[clauses[i] >> 1] > solver.levels[clauses[first + 1] >> 1]:
            clauses[i], clauses[first + 1] = clauses[first + 1], clauses[i]
    state.bump *= _RECENCY
    return size


@inline
def _jump_back(solver: Solver, conflict: int) -> None:
    """To the level at which the learned clause implies its first literal."""
    state, clause, size = solver.state, solver.state.end, _learn(solver, conflict)
    state.level = solver.levels[solver.clauses[clause + _LITERALS + 1] >> 1] if size > 1 else 0
    while solver.levels[solver.trail[state.assigned - 1]] > state.level:
        state.assigned -= 1
        variable = solver.trail[state.assigned]
        solver.phases[variable], solver.values[variable] = solver.values[variable], UNSET
    for which in range(2 if size > 1 else 0):
        _watch(solver, clause, which)
    state.propagated, state.end = state.assigned, clause + _LITERALS + size
    literal = solver.clauses[clause + _LITERALS]
    _assign(solver, literal >> 1, literal & 1, len(solver.gates) + clause)


@inline
def _most_active(solver: Solver) -> int:
    """Of the variables without a value, and of equals the first."""
    chosen, most = _NONE, -1.0
    solver.state.effort += solver.state.variables // _LOOKS_A_PROPAGATION
    for variable in range(solver.state.variables):
        if (solver.activity[variable] > most) & (solver.values[variable] == UNSET):
            chosen, most = variable, solver.activity[variable]
    return chosen


@inline
def _begin(solver: Solver) -> None:
    state = solver.state
    state.assigned, state.propagated, state.level, state.end, state.bump = 0, 0, 0, 0, 1.0
    for variable in range(state.variables):
        solver.values[variable], solver.activity[variable], solver.first_reader[variable] = UNSET, 0.0, _NONE
        solver.first_watcher[2 * variable] = solver.first_watcher[2 * variable + 1] = _NONE
    for gate in range(state.variables - 1, -1, -1):
        for pin in range(solver.gates[gate, PINS]):
            source = solver.gates[gate, pin]
            solver.next_reader[8 * gate + pin], solver.first_reader[source] = (
                solver.first_reader[source],
                8 * gate + pin,
            )


@noinline
def solve(solver: Solver, most_conflicts: int) -> int:
    """Look for `values` of the first `state.variables` that agree with their gates and make variable 0 true."""
    prefer_small_code()
    state = solver.state
    _begin(solver)
    _assign(solver, 0, 1, _NONE)
    while True:
        conflict = _propagate(solver)
        if conflict == _NONE:
            variable = _most_active(solver)
            if variable == _NONE:
                return SATISFIED
            state.level += 1
            _assign(solver, variable, solver.phases[variable], _NONE)
        elif state.level == 0:
            return UNSATISFIABLE
        elif most_conflicts == 0 or state.end > _CLAUSE_WORDS:
            return UNDECIDED
        else:
            most_conflicts -= 1
            _jump_back(solver, conflict)
