"""Proving two circuits equal with a SAT solver, by SAT sweeping (Kuehlmann, Paruthi, Krohm and Ganai, 2002).

Inner signals that agree on random rows are proved equal from the inputs onwards, and merged. Most of a result is near
to its netlist, so little is left to prove at the outputs.
"""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Literal, NamedTuple

from cgpcore.circuits.builder import Builder, rebuilt
from cgpcore.circuits.checking import random_inputs
from cgpcore.circuits.circuit import AND, Circuit
from cgplab.interrupts import held_interrupts
from cgplab.processes import ONE_THREAD, Channel, ChildError, ChildProcess

_ROWS = 4096
_TRUE = 2**_ROWS - 1
_CONFLICTS_A_SIGNAL = 1000
_WATCH_SECONDS = 0.1


class Proof(NamedTuple):
    answer: Literal["equal", "different", "unknown"]
    counterexample: tuple[bool, ...] = ()
    """The inputs' values on a row where the circuits differ."""


def _variable(literal: int) -> int:
    return (1 + (literal >> 1)) * (-1 if literal & 1 else 1)


class _Miter:
    """Both circuits in one graph. The solver is told only of the gates that a question depends on."""

    def __init__(self, inputs: int) -> None:
        from pysat.solvers import Solver

        self._builder, self._solver = Builder(inputs), Solver(name="cadical153", bootstrap_with=[[-1]])
        self._values = [0, *random_inputs(inputs, _ROWS)]
        self._told = set(range(inputs + 1))
        self._alike: dict[int, int] = {}
        """For values on the random rows, the first literal that has them."""
        for node in range(inputs + 1):
            self._first_alike(2 * node)

    def _value(self, literal: int) -> int:
        return self._values[literal >> 1] ^ _TRUE * (literal & 1)

    def _first_alike(self, literal: int) -> int:
        sign = self._value(literal) & 1
        return self._alike.setdefault(self._value(literal ^ sign), literal ^ sign) ^ sign

    def _tell(self, *literals: int) -> None:
        waiting = [literal >> 1 for literal in literals]
        while waiting:
            if (node := waiting.pop()) not in self._told:
                self._told.add(node)
                first, second, _, code = self._builder.definition(node)
                a, b, y = _variable(first), _variable(second), _variable(2 * node)
                xor = [[-y, a, b], [-y, -a, -b], [y, -a, b], [y, a, -b]]
                self._solver.append_formula([[-y, a], [-y, b], [y, -a, -b]] if code == AND else xor)
                waiting += first >> 1, second >> 1

    def differ(self, a: int, b: int, conflicts: int | None = None) -> bool | None:
        """None if that is still open after so many conflicts."""
        if a == b:
            return False
        self._tell(a, b)
        for case in ([_variable(a), -_variable(b)], [-_variable(a), _variable(b)]):
            if conflicts:
                self._solver.conf_budget(conflicts)
            if (found := (self._solver.solve_limited if conflicts else self._solver.solve)(case)) is not False:
                return found and True
            self._solver.add_clause([-each for each in case])
        return False

    def counterexample(self) -> tuple[bool, ...]:
        true = set(self._solver.get_model())
        return tuple(_variable(literal) in true for literal in self._builder.inputs)

    def add(self, circuit: Circuit, sweep: bool) -> list[int]:
        """Returns the outputs' literals."""
        circuit, builder = rebuilt(circuit, has_xor=True), self._builder
        nodes = [0, *builder.inputs]
        for a, b, _, code in circuit.gates.tolist():
            literal = builder.gate(code, nodes[a >> 1] ^ (a & 1), nodes[b >> 1] ^ (b & 1))
            if literal >> 1 == len(self._values):
                x, y = map(self._value, builder.definition(literal >> 1)[:2])
                self._values.append(x & y if code == AND else x ^ y)
                alike = self._first_alike(literal)
                if sweep and self.differ(literal, alike, _CONFLICTS_A_SIGNAL) is False:
                    literal = alike
            nodes.append(literal)
        return [nodes[output >> 1] ^ (output & 1) for output in circuit.outputs.tolist()]


def _serve(channel: Channel) -> None:
    first, second = channel.receive()
    miter = _Miter(first.inputs)
    pairs = zip(miter.add(first, sweep=False), miter.add(second, sweep=True), strict=True)
    differ = any(miter.differ(a, b) for a, b in pairs)
    channel.send(Proof("different", miter.counterexample()) if differ else Proof("equal"))


def _ask(child: ChildProcess, first: Circuit, second: Circuit) -> Proof:
    try:
        child.send((first, second))
        return Proof(*child.receive())
    except ChildError:
        return Proof("unknown")


def prove(first: Circuit, second: Circuit, seconds: float) -> Proof:
    """The answer is unknown if the time runs out, Ctrl-C is pressed, or the solver's process fails."""
    deadline = time.monotonic() + seconds
    with held_interrupts() as interrupt, ThreadPoolExecutor(1) as pool:
        if seconds <= 0 or interrupt.has_come:
            return Proof("unknown")
        child = ChildProcess(_serve, ONE_THREAD)
        try:
            answer = pool.submit(_ask, child, first, second)
            while not (answer.done() or interrupt.has_come or time.monotonic() > deadline):
                wait([answer], _WATCH_SECONDS)
        finally:
            child.end()
        return answer.result()
