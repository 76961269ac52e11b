"""A solution as a graph in which a re-used node appears once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cgpcore.expressions.expression import Expression, Operation
from cgplab.models.export.names import distinct, opened, printable
from cgplab.models.export.readable import significant

_SHAPES = {"input": "box", "constant": "plaintext", "operator": "ellipse", "output": "box, peripheries=2"}


class Node(NamedTuple):
    label: str
    role: Literal["input", "constant", "operator", "output"]
    sources: tuple[int, ...] = ()
    ordered: bool = False
    """Whether the order of its sources matters."""


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    """Each after its sources, which are places in this list. Inputs that nothing uses are left out."""


def graph_of(expression: Expression, features: Sequence[str], outputs: Sequence[str] = (), digits: int = 4) -> Graph:
    """A delay is drawn twice, as a register is: once where it is read, and once where its next value is written."""
    expression, features, outputs = opened(expression, features, outputs)
    inputs = expression.used_inputs()
    place = {number: i for i, number in enumerate([*inputs, *(number for number, _ in expression.numbered())])}
    nodes = [Node(features[i], "input") for i in inputs]
    for step in expression.steps:
        if isinstance(step, Operation):
            function, sources = step.function, tuple(place[source] for source in step.sources)
            label = function.name if expression.is_circuit else function.sign or function.name
            nodes.append(Node(label, "operator", sources, function.arity > 1 and not function.commutative))
        elif isinstance(step, float):
            nodes.append(Node(significant(step, digits), "constant"))
    names = distinct([*features, *outputs])[len(features) :]
    ends = zip(names, expression.roots, strict=True)
    return Graph(nodes + [Node(name, "output", (place[root],)) for name, root in ends])


def dot(expression: Expression, features: Sequence[str], outputs: Sequence[str] = (), digits: int = 4) -> str:
    """Graphviz source. Where the order of the arguments matters, their arrows are numbered."""
    lines = []
    for i, node in enumerate(graph_of(expression, features, outputs, digits).nodes):
        label = printable(node.label).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        lines.append(f'n{i} [label="{label}", shape={_SHAPES[node.role]}];')
        for order, source in enumerate(node.sources, 1):
            lines.append(f"n{source} -> n{i}{f' [label={order}]' if node.ordered else ''};")
    return "\n    ".join(["digraph solution {", "rankdir=LR;", *lines]) + "\n}"
