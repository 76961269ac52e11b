"""Slow, obvious versions of what the kernels do."""

import ast
import math
import operator
from collections import Counter

import numpy as np
import scipy.special

GATES = {
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xor": lambda a, b: a ^ b,
    "xnor": lambda a, b: ~(a ^ b),
    "not": lambda a: ~a,
    "mux": lambda select, a, b: np.where(select, a, b),
    "maj": lambda a, b, c: a.astype(int) + b + c >= 2,
    "zero": lambda: np.False_,
    "one": lambda: np.True_,
}
NUMPY = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "min": np.minimum, "max": np.maximum},
    **{"exp": np.exp, "pow": np.power, "log": np.log, "sqrt": np.sqrt, "sin": np.sin, "cos": np.cos},
    **{"asin": np.arcsin, "acos": np.arccos, "square": np.square, "abs": np.abs, "tanh": np.tanh},
    **{"log10": np.log10, "neg": np.negative, "atan": np.arctan, "erf": scipy.special.erf},
    **{"sigmoid": scipy.special.expit, "relu": lambda a: np.where(a < 0, 0.0, a)},
}
_OPERATORS = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.USub: operator.neg},
    ast.UAdd: operator.pos,
    **{ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor, ast.Invert: operator.inv},
}


def _value(node, names):
    match node:
        case ast.Name():
            return names[node.id]
        case ast.Constant():
            return np.False_ if node.value == 0 and type(node.value) is int else node.value
        case ast.UnaryOp():
            return _OPERATORS[type(node.op)](_value(node.operand, names))
        case ast.BinOp():
            return _OPERATORS[type(node.op)](_value(node.left, names), _value(node.right, names))
    return NUMPY[node.func.id](*(_value(argument, names) for argument in node.args))


def formula_values(expression, x):
    with np.errstate(all="ignore"):
        return _value(ast.parse(expression, mode="eval").body, {f"x{i}": column for i, column in enumerate(x.T)})


def circuit_outputs(expression, rows):
    names = {f"x{i}": column for i, column in enumerate(rows.T)}
    for statement in ast.parse(expression).body:
        names[statement.targets[0].id] = _value(statement.value, names)
    return np.column_stack(
        [np.broadcast_to(values, len(rows)).astype(rows.dtype) for name, values in names.items() if name[0] == "y"]
    )


def genome_outputs(genes, nodes_end, functions, rows):
    """Follows links wherever they point, so it also serves for DAG."""
    known = dict(enumerate(rows.T))

    def value(slot):
        if slot not in known:
            gate = GATES[functions[genes[slot, 0]]]
            known[slot] = np.broadcast_to(gate(*map(value, genes[slot, 1 : 1 + gate.__code__.co_argcount])), len(rows))
        return known[slot]

    return np.column_stack([value(source) for source in genes[nodes_end:, 1]])


def uses(genome):
    """The number of active links to each node."""
    counts, waiting = Counter(), genome.genes[genome.nodes_end :, 1].tolist()
    while waiting:
        slot = waiting.pop()
        counts[slot] += 1
        if counts[slot] == 1 and slot >= genome.inputs:
            waiting += genome.genes[slot, 1 : 1 + genome.arity[genome.genes[slot, 0]]].tolist()
    return [counts[slot] for slot in range(genome.inputs, genome.nodes_end)]


def individual(objective, genes, constants, x):
    """The values of a packed grid or of a tree, unfolded, and its length."""
    functions, features, is_tree = objective.frame.functions, x.shape[1], objective.shape.tree_size > 0

    def apply(function, children):
        parts = [unfold(child) for child in children[: functions[function].arity]]
        return NUMPY[functions[function].name](*(values for values, _ in parts)), 1 + sum(n for _, n in parts)

    def unfold(place):
        if is_tree:
            terminal = int(genes[place]) - len(functions)
            if terminal < 0:
                return apply(genes[place], [2 * place + 1, 2 * place + 2])
            return (x[:, terminal] if terminal < features else np.full(len(x), constants[place])), 1
        node = place - features - len(constants)
        if node >= 0:
            return apply(genes[3 * node], genes[3 * node + 1 : 3 * node + 3].tolist())
        return (x[:, place] if place < features else np.full(len(x), constants[place - features])), 1

    with np.errstate(all="ignore"):
        values, length = unfold(0 if is_tree else int(genes[-1]))
    return values, length + 1


def equidistant_places(active):
    """Algorithm 2 of the Equidistant-Reorder paper: each node's new place, given which nodes are active."""
    nodes, count = len(active), sum(active)
    spaced = [i * nodes // count - 1 for i in range(1, count + 1)]
    for_active, for_others = iter(spaced), iter(sorted(set(range(nodes)) - set(spaced)))
    return [next(for_active if is_active else for_others) for is_active in active]


def relative_loss(values, y, scaling):
    with np.errstate(all="ignore"):
        if not np.isfinite(values).all():
            return math.inf
        if scaling:
            centred = (values - values.mean()) / (np.abs(values).max() or 1)
            slope = 0 if centred.std() <= 1e-12 else np.mean(centred * (y - y.mean())) / centred.var()
            values = y.mean() + slope * centred
        return np.mean((values - y) ** 2) / y.var()


def entropy(*columns):
    counts = Counter(zip(*(column.tolist() for column in columns), strict=True))
    return -sum(n / len(columns[0]) * math.log(n / len(columns[0])) for n in counts.values())


def similarity(population, initial, i, j):
    now, then = ([entropy(p[:, i]), entropy(p[:, j]), entropy(p[:, i], p[:, j])] for p in (population, initial))
    if 0 in then or now[2] == 0:
        return 0.0
    joint = 2 * now[2] / then[2]
    return (now[0] / then[0] + now[1] / then[1] - joint) / joint
