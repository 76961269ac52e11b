"""Running a decoded program on rows that a user's problem supplies, a block of them at a time.

A recurrent program takes its rows one by one, as steps in time, and keeps its memory from call to call.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np

from cgpcore.compiler.arrays import Array, aligned, record, scalars
from cgpcore.compiler.intrinsics import choose, part
from cgpcore.compiler.jit import inline, kernel
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.expressions.functions import Function
from cgpcore.graph.program import CONSTANT, WEIGHTED, WEIGHTED_MORE, Program
from cgpcore.objectives import elementary
from cgpcore.objectives.circuits.simulation import any_gate, gate_masks
from cgpcore.objectives.loops import APPLY, RELU, SIGMOID, TANH, applier, codes_of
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


class _Recurrent(Struct):
    """A circuit's bits are numbers here too, since a step in time has only one row."""

    program: Program
    apply: Closure
    codes: Array
    """For each function, which built-in one it is."""
    values: Array
    """For each step, its value."""
    memory: Array
    """For each delay, the value that it has on the next row."""
    seen: Any
    progress: Progress


class _Gates(Struct):
    masks: Array


@kernel
def _apply_gate(gates: _Gates, function: int, out: Array, a: Array, b: Array, c: Array) -> None:
    out[0] = any_gate(gates.masks, function, np.uint64(a[0]), np.uint64(b[0]), np.uint64(c[0])) & np.uint64(1)


@inline
def _step_in_time(machine: _Recurrent) -> None:
    """Links and neurons are worked out here, since a call would cost more than they do."""
    program, values, value = machine.program, machine.values, 0.0
    for delay in range(program.totals.delays):
        values[program.delays[delay]] = machine.memory[delay]
    for i in range(np.uint64(program.features), np.uint64(program.totals.size)):
        step = program.steps[i]
        if step.function == WEIGHTED_MORE:
            value += step.constant * values[step.a]
        elif step.function == WEIGHTED:
            value = step.constant * values[step.a]
        elif step.function < 0:
            value = step.constant if step.function == CONSTANT else values[i]
        elif machine.codes[step.function] == TANH:
            value = elementary.tanh(values[step.a])
        elif machine.codes[step.function] == SIGMOID:
            value = 1.0 / (1.0 + elementary.exp(-values[step.a]))
        elif machine.codes[step.function] == RELU:
            value = choose(values[step.a] < 0.0, 0.0, values[step.a])
        else:
            a, b, c = part(values, step.a, 1), part(values, step.b, 1), part(values, step.c, 1)
            machine.apply(step.function, part(values, i, 1), a, b, c)
            value = values[i]
        values[i] = value
    for delay in range(program.totals.delays):
        machine.memory[delay] = values[program.steps[program.delays[delay]].a]


@kernel
def _run_in_time(machine: _Recurrent, rows: Array, out: Array) -> None:
    program, values = machine.program, machine.values
    inputs, outputs = program.features, program.roots.size
    for row in range(rows.size // inputs):
        for feature in range(inputs):
            values[feature] = rows[row * inputs + feature]
        _step_in_time(machine)
        for output in range(outputs):
            value = values[program.roots[output]]
            out[row * outputs + output] = value
            machine.seen.extreme += not abs(value) < _EXTREME
        spend(machine.progress, 10 + 4 * program.totals.size)


class Machine(Struct):
    run: Closure
    """`run(rows, out)`, both of them rows × signals in one dimension."""
    program: Program
    seen: Any
    """How many outputs were not finite or near to it, since this was last set to 0."""
    blank: Array
    """An empty array of the signals' type."""
    memory: Array
    """Empty unless the program is recurrent."""


def new_machine(program: Program, functions: Sequence[Function], is_circuit: bool, progress: Progress) -> Machine:
    seen, steps = record(scalars("extreme")), len(program.steps)
    blank, memory = np.zeros(0, bool if is_circuit else float), np.zeros(len(program.delays))
    signature = numba.void(numba.typeof(blank), numba.typeof(blank))
    if len(memory):
        apply = Closure(_apply_gate, _Gates(gate_masks(functions)), APPLY) if is_circuit else applier(functions)
        recurrent = _Recurrent(program, apply, codes_of(functions), np.zeros(steps), memory, seen, progress)
        run = Closure(_run_in_time, recurrent, signature)
    elif is_circuit:
        run = Closure(
            _run_gates, _Logic(program, gate_masks(functions), np.zeros(steps, np.uint64), progress), signature
        )
    else:
        block = max(8, min(_LARGEST_BLOCK, _MOST_VALUES // steps))
        arithmetic = _Arithmetic(program, applier(functions), aligned(steps * block, np.float64), block, seen, progress)
        run = Closure(_run_functions, arithmetic, signature)
    return Machine(run, program, seen, blank, memory)


class Candidate:
    """What a problem gets as `program`."""

    def __init__(self, machine: Machine) -> None:
        self._run, self._state, self._totals = machine.run.function, machine.run.state, machine.program.totals
        self._inputs, self._outputs = machine.program.features, len(machine.program.roots)
        self._dtype, self._memory = machine.blank.dtype, machine.memory

    @property
    def active_nodes(self) -> int:
        return int(self._totals["nodes"])

    def reset(self) -> None:
        """Clear a recurrent program's memory."""
        self._memory.fill(0)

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
