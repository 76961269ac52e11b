"""Networks by their definition, and problems that need a memory."""

import ast

import numpy as np

import naive
from cgpcore.plugin import problem
from own_problems import task_of

SIGNAL = np.random.default_rng(0).uniform(-1, 1, (12, 2))
STREAM = np.random.default_rng(1).random((40, 2)) < 0.5


def genome_in_time(genome, functions, rows):
    """Runs every node at every step. Returns the outputs, and the nodes that they depend on."""
    features, memories, width = genome.features, genome.memories, genome.genes.shape[1] - 1
    constants = genome.inputs - features - memories
    weights, nodes = genome.constants[constants:].reshape(-1, width), range(genome.inputs, genome.nodes_end)
    meanings = naive.GATES if rows.dtype == bool else naive.NUMPY
    before, outputs = np.zeros(len(nodes), rows.dtype), []

    def sources(slot):
        return genome.genes[slot, 1 : 1 + (genome.arity[genome.genes[slot, 0]] if slot in nodes else 1)].tolist()

    def links(slot, values):
        read = [values[source] for source in sources(slot)]
        return [w * v for w, v in zip(weights[slot - genome.inputs], read, strict=False)] if weights.size else read

    for row in rows:
        values = [*row, *before[:memories], *genome.constants[:constants]]
        for slot in nodes:
            function, arguments = functions[genome.genes[slot, 0]], links(slot, values)
            if function.arity == 1 and weights.size:
                arguments = [sum(arguments[1:], arguments[0])]
            values.append(rows.dtype.type(meanings[function.name](*arguments)))
        outputs.append([links(slot, values)[0] for slot in range(genome.nodes_end, len(genome.genes))])
        before = values[genome.inputs :]
    seen, waiting = set(), list(range(genome.nodes_end, len(genome.genes)))
    while waiting:
        if (slot := waiting.pop()) not in seen:
            seen.add(slot)
            is_memory = features <= slot < features + memories
            waiting += [genome.inputs + slot - features] if is_memory else sources(slot) * (slot >= genome.inputs)
    return np.array(outputs), sorted(slot - genome.inputs for slot in seen if slot in nodes)


@np.errstate(all="ignore")
def text_in_time(expression, rows):
    """The outputs of a stored expression, in which `name[t - 1]` is that name's value on the row before."""
    before, outputs = {}, []
    for row in rows:
        names = {f"x{i}": value for i, value in enumerate(row)}
        for line in ast.parse(expression).body:
            name = line.targets[0].id if isinstance(line, ast.Assign) else "y0"
            if isinstance(line.value, ast.Subscript):
                names[name] = before.get(line.value.value.id, rows.dtype.type(0))
            else:
                names[name] = naive._value(line.value, names)
        before = names
        outputs.append([value for name, value in names.items() if name[0] == "y"])
    return np.array(outputs, rows.dtype)


def error_of_sums(outputs):
    return float(np.mean((outputs[:, 0] - np.cumsum(np.sin(SIGNAL[:, 0]))) ** 2))


def wrong_carries(outputs):
    return float(np.mean(outputs[3:, 0] != (STREAM[:-3, 0] & STREAM[1:-2, 1]) ^ (np.arange(37) % 7 == 0)))


@problem(inputs=2)
def running_sum(program, rng, settings):
    return error_of_sums(program(SIGNAL))


@problem(inputs=2, domain="bool")
def late_carry(program, rng, settings):
    return wrong_carries(program(STREAM))


SUMS, CARRIES = task_of(running_sum), task_of(late_carry)


def loss_in_time(task, outcome):
    error, rows = (error_of_sums, SIGNAL) if task is SUMS else (wrong_carries, STREAM)
    return error(text_in_time(outcome["expression"], rows))
