"""Circuits computed row by row, and random ones to try things on."""

from itertools import product

import numpy as np

import naive
from cgpcore.circuits.builder import Builder
from cgpcore.circuits.circuit import CODES
from cgpcore.circuits.specification import Specification, as_number
from cgpcore.searches.drift.starts.sums import added
from cgpcore.tasks.netlist import Netlist
from cgpcore.tasks.truth_table import TruthTable

MEANINGS = {
    "and": lambda a, b, c: a & b,
    "or": lambda a, b, c: a | b,
    "nand": lambda a, b, c: ~(a & b),
    "nor": lambda a, b, c: ~(a | b),
    "xor": lambda a, b, c: a != b,
    "xnor": lambda a, b, c: a == b,
    "not": lambda a, b, c: ~a,
    "mux": lambda a, b, c: np.where(a, b, c),
    "maj": lambda a, b, c: 1 * a + b + c >= 2,
}
NAMES = {code: name for name, code in CODES.items()}


def all_rows(inputs):
    """Input 0 is the lowest bit of the row's number."""
    return np.array(list(product([False, True], repeat=inputs)))[:, ::-1]


def outputs_of(circuit, rows):
    nodes = [np.zeros(len(rows), bool), *rows.T]
    for *literals, code in circuit.gates.tolist():
        nodes.append(MEANINGS[NAMES[code]](*(nodes[each // 2] ^ bool(each % 2) for each in literals)))
    return np.column_stack([nodes[each // 2] ^ bool(each % 2) for each in circuit.outputs.tolist()])


def numbers(bits):
    return bits @ 2 ** np.arange(bits.shape[1])


def random_circuit(seed, inputs, gates, outputs):
    """Each gate reads a recent signal, so that most gates are in use."""
    rng, builder = np.random.RandomState(seed), Builder(inputs)
    signals = list(builder.inputs)
    for _ in range(gates):
        a, b = (int(rng.choice(pool)) ^ rng.randint(2) for pool in (signals[-outputs - 3 :], signals))
        signals.append(builder.xor(a, b) if rng.rand() < 0.3 else builder.and_(a, b))
    return builder.circuit(signals[-outputs:])


def specification(rows, wanted, care=None):
    care = np.ones_like(wanted) if care is None else care
    return Specification(len(rows), *([as_number(column) for column in bits.T] for bits in (rows, wanted & care, care)))


def random_function(seed, inputs, outputs, cared=1.0):
    """The rows, the wanted outputs, those that matter, and all that as a task."""
    rng, rows = np.random.RandomState(seed), all_rows(inputs)
    wanted, care = rng.rand(len(rows), outputs) < 0.5, rng.rand(len(rows), outputs) < cared
    return rows, wanted, care, TruthTable.from_rows(rows, wanted, care)


def random_netlist(seed, inputs, gates, outputs):
    names = (tuple(f"{letter}{i}" for i in range(count)) for letter, count in (("a", inputs), ("z", outputs)))
    return Netlist(random_circuit(seed, inputs, gates, outputs), *names)


def worst_error(task, expression):
    """Of a stored circuit's outputs as one number, on a table's rows or on random rows of a netlist."""
    if isinstance(task, Netlist):
        rows = np.random.RandomState(0).rand(2000, task.circuit.inputs) < 0.5
        wanted, care = outputs_of(task.circuit, rows), True
    else:
        rows, wanted, care = (
            np.unpackbits(words.T.copy().view(np.uint8), axis=1, bitorder="little").T == 1
            for words in (task.inputs, task.outputs, task.care)
        )
    return abs(numbers(naive.circuit_outputs(expression, rows) & care) - numbers(wanted & care)).max()


def adder(bits):
    builder = Builder(2 * bits)
    return builder.circuit(added(builder, [[*builder.inputs[i::bits]] for i in range(bits)] + [[]]))


def value_of(bits, number):
    unsigned, width = numbers(bits[:, number.outputs]), len(number.outputs)
    return np.where(number.is_signed & (unsigned >= 2 ** (width - 1)), unsigned - 2**width, unsigned)
