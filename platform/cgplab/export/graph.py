"""A solution as a graph in which a re-used node appears once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cgplab.export.names import output_names, printable
from cgplab.export.parsing import Operation, parse

_SHAPES = {"input": "box", "constant": "plaintext", "operator": "ellipse", "output": "box, peripheries=2"}
_COMMUTATIVE = {"+", "*", "min", "max", "and", "or", "xor", "nand", "nor", "xnor"}


class Node(NamedTuple):
    label: str
    role: Literal["input", "constant", "operator", "output"]
    sources: tuple[int, ...] = ()


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    """Each after its sources, which are places in this list. Inputs that nothing uses are left out."""


def graph_of(expression: str, features: Sequence[str], outputs: Sequence[str] = ()) -> Graph:
    program = parse(expression, len(features))
    inputs = program.used_inputs()
    place = {number: i for i, number in enumerate([*inputs, *(number for number, _ in program.numbered())])}
    nodes = [Node(features[i], "input") for i in inputs]
    for step in program.steps:
        if isinstance(step, Operation):
            nodes.append(Node(step.name, "operator", tuple(place[source] for source in step.sources)))
        else:
            nodes.append(Node(f"{step:.4g}", "constant"))
    ends = zip(output_names(program, outputs), program.roots, strict=True)
    return Graph(nodes + [Node(name, "output", (place[root],)) for name, root in ends])


def dot(expression: str, features: Sequence[str], outputs: Sequence[str] = ()) -> str:
    """Graphviz source. Where the order of two arguments matters, their arrows are numbered."""
    lines = []
    for i, node in enumerate(graph_of(expression, features, outputs).nodes):
        label = printable(node.label).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        lines.append(f'n{i} [label="{label}", shape={_SHAPES[node.role]}];')
        ordered = len(node.sources) == 2 and node.label not in _COMMUTATIVE
        for order, source in enumerate(node.sources, 1):
            lines.append(f"n{source} -> n{i}{f' [label={order}]' if ordered else ''};")
    return "\n    ".join(["digraph solution {", "rankdir=LR;", *lines]) + "\n}"
