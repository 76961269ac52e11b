"""The check of a result. It computes the expression that is stored, and shares no arithmetic with the search."""

import math
from typing import NamedTuple

import numpy as np

from cgpcore.circuits.goal import Goal
from cgpcore.circuits.number import Number
from cgpcore.circuits.specification import MOST_INPUTS, Specification, counting_inputs
from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Expression
from cgpcore.tasks.netlist import Netlist
from cgpcore.tasks.truth_table import TruthTable

RANDOM_ROWS = 2**14

_WORDS_AT_ONCE = 2**24


class Errors(NamedTuple):
    """Of the outputs as a number, over the rows that matter."""

    worst: int
    mean: float
    wrong_bits: int
    """Among the outputs that are no part of the number."""
    worst_relative: float
    """As a share of the right number. It is infinite if a 0 has become another number."""

    def are_within(self, goal: Goal) -> bool:
        is_near = self.worst <= goal.max_error and self.worst_relative <= goal.max_relative_error
        return is_near and self.mean <= goal.mean_error and not self.wrong_bits

    def stored(self, goal: Goal) -> dict[str, float]:
        relative = {"worst_relative_error": self.worst_relative} if goal.max_relative_error < math.inf else {}
        return {"worst_error": self.worst, "mean_error": self.mean} | relative


def _outputs(expression: Expression, inputs: Array) -> Array:
    """Both have a line for each word of 64 rows, and a column for each signal."""
    chunks, size = [], max(1, _WORDS_AT_ONCE // (expression.inputs + len(expression.steps) + 1))
    for start in range(0, len(inputs), size):
        values = list(np.ascontiguousarray(inputs[start : start + size].T))
        zero = np.zeros(len(inputs[start : start + size]), np.uint64)
        for _, (gate, sources) in expression.operations():
            assert gate.numpy
            constant = ~zero if not sources and gate.on_set else zero
            values.append(gate.numpy(*(values[source] for source in sources)) if sources else constant)
        chunks.append(np.column_stack([values[root] for root in expression.roots]))
    return np.concatenate(chunks)


def random_inputs(inputs: int, rows: int = RANDOM_ROWS) -> list[int]:
    """Half of the rows are even draws. In the others ones or zeros are rare, which reaches long chains of gates."""
    rng, quarter = np.random.default_rng(0), rows // 4

    def signal() -> int:
        even, *others = (int.from_bytes(rng.bytes(quarter // 4)) for _ in range(5))
        rare = others[0] & others[1] & others[2] & others[3]
        return even << 2 * quarter | rare ^ (1 << quarter) - 1

    return [signal() for _ in range(inputs)]


def table_to_check(task: TruthTable | Netlist) -> TruthTable:
    """Every row, or random rows of a netlist that has too many inputs for that."""
    if isinstance(task, TruthTable):
        return task
    count = task.circuit.inputs
    rows, inputs = (2**count, counting_inputs(count)) if count <= MOST_INPUTS else (RANDOM_ROWS, random_inputs(count))
    table = Specification.of_circuit(task.circuit, rows, inputs)
    given, on, care = (table.words(signals).T for signals in (table.inputs, table.on, table.care))
    if task.dont_cares is not None and count <= MOST_INPUTS:
        cared = care & ~table.words(Specification.of_circuit(task.dont_cares, rows, inputs).on).T
        care = cared if cared.any() else care
    return TruthTable(given, on & care, care, task.input_names, task.output_names)


def wrong_bits(expression: Expression, table: TruthTable) -> int:
    return int(np.bitwise_count((_outputs(expression, table.inputs) ^ table.outputs) & table.care).sum())


def errors(expression: Expression, table: TruthTable, number: Number) -> Errors:
    """An output bit that does not matter counts as right."""

    def bits(words: Array) -> Array:
        return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), bitorder="little").astype(np.int64)

    found, wanted = _outputs(expression, table.inputs) & table.care, table.outputs & table.care
    weights = {output: 2**bit for bit, output in enumerate(number.outputs)}
    if number.is_signed:
        weights[number.outputs[-1]] *= -1
    differences = np.abs(sum((bits(found[:, i]) - bits(wanted[:, i])) * weight for i, weight in weights.items()))
    wrong = int(np.bitwise_count((found ^ wanted)[:, number.others(wanted.shape[1])]).sum())
    rows = int(np.bitwise_count(np.bitwise_or.reduce(table.care, axis=1)).sum())
    sizes = np.abs(sum(bits(wanted[:, i]) * weight for i, weight in weights.items()))
    with np.errstate(divide="ignore"):
        relative = float((differences[differences > 0] / sizes[differences > 0]).max(initial=0))
    return Errors(int(differences.max()), int(differences.sum()) / rows, wrong, relative)


def checked_errors(expression: Expression, table: TruthTable, number: Number, goal: Goal) -> dict[str, float]:
    """The errors of a result as they are stored, which are none for an exact one. A wrong result is never returned."""
    found = errors(expression, table, number) if goal.is_approximate else None
    if not (found.are_within(goal) if found else wrong_bits(expression, table) == 0):
        raise RuntimeError("the circuit that was found is wrong; please report this as a fault of cgplab")
    return found.stored(goal) if found else {}
