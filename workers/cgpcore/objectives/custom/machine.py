"""Running a decoded program on rows that a user's problem supplies, a block of them at a time."""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np

from cgpcore.compiler.arrays import Array, aligned, record, scalars
from cgpcore.compiler.intrinsics import part
from cgpcore.compiler.jit import inline, kernel
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.expressions.functions import Function
from cgpcore.graph.program import CONSTANT, Program
from cgpcore.objectives.circuits.simulation import any_gate, gate_masks
from cgpcore.objectives.loops import applier
from cgpcore.runs.search import Progress, spend

_LARGEST_BLOCK, _MOST_VALUES = 256, 2**22
_EXTREME = 1e150  # Its square is still finite.


class _Logic(Struct):
    program: Program
    masks: Array
    words: Array
    """For each step, its value on 64 rows."""
    progress: Progress


class _Arithmetic(Struct):
    program: Program
    apply: Closure
    values: Array
    """For each step, its values on a block of rows."""
    block: int
    seen: Any
    progress: Progress


@inline
def _signal(table: Array, width: int, start: int, size: int, column: int) -> Array:
    """A column of a block of a flat table is every `width`-th item of this."""
    return part(table, start * width + column, size * width)


@kernel
def _run_gates(machine: _Logic, rows: Array, out: Array) -> None:
    program, words = machine.program, machine.words
    inputs, outputs = program.features, program.roots.size
    for start in range(0, rows.size // inputs, 64):
        size = min(64, rows.size // inputs - start)
        for feature in range(inputs):
            bits, word = _signal(rows, inputs, start, size, feature), np.uint64(0)
            for row in range(np.uint64(size)):
                word |= np.uint64(bits[row * np.uint64(inputs)]) << row
            words[feature] = word
        for i in range(np.uint64(inputs), np.uint64(program.totals.size)):
            step = program.steps[i]
            words[i] = any_gate(machine.masks, step.function, words[step.a], words[step.b], words[step.c])
        for output in range(outputs):
            bits, word = _signal(out, outputs, start, size, output), words[program.roots[output]]
            for row in range(np.uint64(size)):
                bits[row * np.uint64(outputs)] = (word >> row) & np.uint64(1)
        spend(machine.progress, 64 * (inputs + outputs) + 4 * program.totals.size)


@inline
def _line(machine: _Arithmetic, step: int, size: int) -> Array:
    return part(machine.values, step * machine.block, size)


@kernel
def _run_functions(machine: _Arithmetic, rows: Array, out: Array) -> None:
    program, extreme = machine.program, 0
    inputs, outputs = program.features, program.roots.size
    for start in range(0, rows.size // inputs, machine.block):
        size = min(machine.block, rows.size // inputs - start)
        for i in range(program.totals.size):
            step, line = program.steps[i], _line(machine, i, size)
            if i < inputs:
                column = _signal(rows, inputs, start, size, i)
                for row in range(np.uint64(size)):
                    line[row] = column[row * np.uint64(inputs)]
            elif step.function == CONSTANT:
                for row in range(size):
                    line[row] = step.constant
            else:
                a, b = _line(machine, step.a, size), _line(machine, step.b, size)
                machine.apply(step.function, line, a, b, _line(machine, step.c, size))
        for output in range(outputs):
            line, column = _line(machine, program.roots[output], size), _signal(out, outputs, start, size, output)
            for row in range(np.uint64(size)):
                column[row * np.uint64(outputs)] = line[row]
                extreme += not abs(line[row]) < _EXTREME
        spend(machine.progress, program.totals.size * (10 + 2 * size))
    machine.seen.extreme += extreme


class Machine(Struct):
    run: Closure
    """`run(rows, out)`, both of them rows × signals in one dimension."""
    program: Program
    seen: Any
    """How many outputs were not finite or near to it, since this was last set to 0."""
    blank: Array
    """An empty array of the signals' type."""


def new_machine(program: Program, functions: Sequence[Function], is_circuit: bool, progress: Progress) -> Machine:
    seen, steps = record(scalars("extreme")), len(program.steps)
    if is_circuit:
        logic, bits = (
            _Logic(program, gate_masks(functions), np.zeros(steps, np.uint64), progress),
            numba.boolean[::1],
        )
        return Machine(Closure(_run_gates, logic, numba.void(bits, bits)), program, seen, np.zeros(0, bool))
    block, floats = max(8, min(_LARGEST_BLOCK, _MOST_VALUES // steps)), numba.float64[::1]
    arithmetic = _Arithmetic(program, applier(functions), aligned(steps * block, np.float64), block, seen, progress)
    return Machine(Closure(_run_functions, arithmetic, numba.void(floats, floats)), program, seen, np.zeros(0))


class Candidate:
    """What a problem gets as `program`."""

    def __init__(self, machine: Machine) -> None:
        self._run, self._state, self._totals = machine.run.function, machine.run.state, machine.program.totals
        self._inputs, self._outputs = machine.program.features, len(machine.program.roots)
        self._dtype = machine.blank.dtype

    @property
    def active_nodes(self) -> int:
        return int(self._totals["nodes"])

    def __call__(self, rows: Any) -> Array:
        """Rows × inputs in, rows × outputs out; or one row in, and one out."""
        rows = np.ascontiguousarray(rows, self._dtype)
        if not (1 <= rows.ndim <= 2 and rows.shape[-1] == self._inputs):
            raise TypeError(f"program takes rows × {self._inputs} inputs, and was given the shape {rows.shape}")
        if not rows.flags.writeable:  # numba would take it for another type.
            rows = rows.copy()
        out = np.empty((*rows.shape[:-1], self._outputs), self._dtype)
        self._run(self._state, rows.ravel(), out.ravel())
        return out
