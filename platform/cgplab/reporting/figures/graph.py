"""A formula or a circuit drawn from left to right, in layers (Sugiyama's method)."""

from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure

from cgplab.models.export.graph import Graph
from cgplab.reporting.figures.canvas import WIDTH, legend, short, styles_by_name

Stop = tuple[int, int]
"""A node and a layer. Past its own layer a node goes on as a wire, so that no edge runs behind another node."""

MOST_NAMED = 70
_FILLS = {"input": "#dcecf7", "constant": "#eeeeee", "operator": "#ffffff", "output": "#fbe3d3"}
_SHARED_FILL = "#d3f0e3"


def layers_of(graph: Graph) -> list[int]:
    """Each node's layer, beyond those of its sources. Outputs are last, and constants just before their first use."""
    layers: list[int] = []
    for node in graph.nodes:
        layers.append(max((layers[source] + 1 for source in node.sources), default=0))
    last = max(layers)
    for number, node in enumerate(graph.nodes):
        if node.role == "output":
            layers[number] = last
        elif node.role == "constant":
            uses = [layers[user] for user, other in enumerate(graph.nodes) if number in other.sources]
            layers[number] = min(uses, default=1) - 1
    return layers


def _links(graph: Graph, layers: list[int]) -> list[tuple[Stop, Stop, float]]:
    """Each joins neighbouring layers, and has the height at which it arrives: a first operand above a second."""
    links: dict[tuple[Stop, Stop, float], None] = {}
    for number, node in enumerate(graph.nodes):
        for operand, source in enumerate(node.sources):
            for layer in range(layers[source], layers[number] - 1):
                links[(source, layer), (source, layer + 1), 0.0] = None
            port = (len(node.sources) - 1) / 2 - operand
            links[(source, layers[number] - 1), (number, layers[number]), port] = None
    return list(links)


def _heights(layers: list[int], links: list[tuple[Stop, Stop, float]]) -> dict[Stop, float]:
    """Sweep to and fro, sorting each layer by the mean height of its neighbours. A wire needs less room than a node."""
    neighbours: dict[Stop, list[Stop]] = defaultdict(list, {stop: [] for stop in enumerate(layers)})
    for start, end, _ in links:
        neighbours[start].append(end)
        neighbours[end].append(start)
    columns: list[list[Stop]] = [[] for _ in range(max(layers) + 1)]
    for stop in neighbours:
        columns[stop[1]].append(stop)
    heights = dict.fromkeys(neighbours, 0.0)
    for step in (1, -1) * 3 + (1,):
        for column in columns[::step]:
            behind = {stop: [heights[n] for n in neighbours[stop] if n[1] == stop[1] - step] for stop in column}
            wanted = {stop: sum(near) / len(near) if near else heights[stop] for stop, near in behind.items()}
            column.sort(key=wanted.__getitem__)
            room = np.array([1.0 if layers[node] == layer else 0.3 for node, layer in column])
            heights.update(zip(column, (room.cumsum() - room / 2 - room.sum() / 2).tolist(), strict=True))
    return heights


def _wires(links: list[tuple[Stop, Stop, float]], heights: dict[Stop, float], named: bool) -> np.ndarray:
    """The x and y of one line with a gap after each link, which is drawn far sooner than a line for each."""
    along = np.append(np.linspace(0, 1, 12 if named else 7), np.nan)
    bend = np.clip(along / 0.8, 0, 1) if named else along
    ends = [(start[1], heights[start], heights[end] + 0.24 * port * named) for start, end, port in links]
    layer, first, last = np.transpose(ends)[:, :, None]
    return np.array([layer + along, first + (last - first) * bend**2 * (3 - 2 * bend)]).reshape(2, -1)


def drawing_of(graph: Graph) -> Figure:
    """In a large graph the operators are small marks, told apart by their shape and colour."""
    layers = layers_of(graph)
    links = _links(graph, layers)
    heights = _heights(layers, links)
    named, depth, breadth = len(graph.nodes) <= MOST_NAMED, max(layers) + 1, np.ptp(list(heights.values())) + 1.4
    size = np.clip(0.62 * depth + 1, WIDTH, 14), np.clip(0.36 * breadth, 1.5, 10)
    figure = Figure(size, layout="constrained")
    axes = figure.subplots()
    axes.set(xlim=(-0.5, depth - 0.5), ylim=(-breadth / 2, breadth / 2))
    axes.set_axis_off()
    axes.plot(*_wires(links, heights, named), color="#7d8790", linewidth=0.8 if named else 0.3, zorder=1, snap=False)
    uses = np.bincount([source for node in graph.nodes for source in node.sources], minlength=len(layers))
    font = float(np.clip(min(40 * size[1] / breadth, 17 * size[0] / depth), 4, 9))
    marks = defaultdict(list)
    for number, node in enumerate(graph.nodes):
        x, y = layers[number], heights[number, layers[number]]
        if node.role == "operator" and not named:
            marks[node.label].append((x, y))
            continue
        fill = _SHARED_FILL if node.role == "operator" and uses[number] > 1 else _FILLS[node.role]
        box = {"boxstyle": "round,pad=0.3", "facecolor": fill, "edgecolor": "#56606a", "linewidth": 0.6}
        side = {"input": "right", "output": "left"}.get(node.role, "center")
        outermost = x in (0, depth - 1)
        axes.text(x, y, short(node.label, 20), ha=side, va="center", fontsize=font, bbox=box, in_layout=outermost)
    if styles := styles_by_name(marks):
        for label, style in styles.items():
            xs, ys = np.transpose(marks[label])
            axes.scatter(xs, ys, font**2, style.colour, marker=style.marker, linewidths=0)
        legend(figure, {label: style.line | {"linestyle": ""} for label, style in styles.items()})
    return figure
