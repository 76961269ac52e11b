"""The SAT solver that proves moves, against trying every row."""

import numba
import numpy as np
import pytest

from cgpcore.circuits.cells import MOST_PINS
from cgpcore.circuits.mapped import PINS, TABLE, node_of
from cgpcore.searches.drift.mapped.kernels.solver import (
    FIRST_PIN,
    SATISFIED,
    UNDECIDED,
    UNSATISFIABLE,
    new_solver,
    solve,
)

XOR = 0b0110


@numba.njit
def solved(solver, most_conflicts):
    return solve(solver, most_conflicts)


def solver_for(gates, inputs):
    """Each gate is a table and its sources, which come after it. The free variables are the last."""
    solver = new_solver(len(gates) + inputs)
    for variable, (table, sources) in enumerate([*gates, *[(0, [])] * inputs]):
        solver.gates[variable] = node_of(0, table, sources)
        solver.gates[variable, len(sources) : MOST_PINS] = variable
    solver.gates[len(gates) :, TABLE] = FIRST_PIN
    solver.state.variables = len(solver.gates)
    return solver


def naive_values(gates, inputs):
    """Variables × rows."""
    values = np.zeros((len(gates) + inputs, 2**inputs), np.uint64)
    values[len(gates) :] = np.arange(2**inputs) >> np.arange(inputs)[:, None] & 1
    for variable, (table, sources) in reversed([*enumerate(gates)]):
        line = sum((values[source] << np.uint64(pin) for pin, source in enumerate(sources)), values[0] * np.uint64(0))
        values[variable] = np.uint64(table) >> line & np.uint64(1)
    return values


def random_gates(rng, count, inputs):
    """Some read a source twice or are constant. The first asks for six values at once, which is often impossible."""
    gates = []
    for variable in range(count):
        sources = rng.integers(variable + 1, count + inputs, rng.integers(7) if variable else 6).tolist()
        table = int(rng.integers(2**64, dtype=np.uint64)) if variable else 1 << int(rng.integers(64))
        gates.append((table % 2**2 ** len(sources), sources))
    return gates


def test_it_finds_values_exactly_where_some_row_has_them():
    rng, answers = np.random.default_rng(0), []
    for _ in range(400):
        gates = random_gates(rng, int(rng.integers(2, 40)), inputs := int(rng.integers(1, 9)))
        solver, values = solver_for(gates, inputs), naive_values(gates, inputs)
        solver.phases[:] = rng.integers(2, size=len(solver.phases))
        answers.append(solved(solver, 10**6))
        assert answers[-1] == (SATISFIED if values[0].any() else UNSATISFIABLE)
        if answers[-1] == SATISFIED:
            assert solver.values.tolist() in values[:, values[0] == 1].T.tolist()
    assert min(answers.count(SATISFIED), answers.count(UNSATISFIABLE)) > 50


@pytest.mark.parametrize(("most_conflicts", "answer"), [(10**6, UNSATISFIABLE), (5, UNDECIDED)])
def test_two_orders_of_a_parity_are_proved_equal_unless_the_conflicts_run_out(most_conflicts, answer):
    inputs, gates = 8, [(XOR, [1, 8])]
    for order in (range(8), (3, 0, 6, 2, 7, 4, 1, 5)):
        *others, last = (15 + i for i in order)
        for i, source in enumerate(others):
            gates.append((XOR, [source, len(gates) + 1 if i < 6 else last]))
    solver = solver_for(gates, inputs)
    assert (solver.gates[: len(gates), PINS] == 2).all()
    assert solved(solver, most_conflicts) == answer
