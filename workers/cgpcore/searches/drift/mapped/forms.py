"""The cheapest small tree of cells for each function of four signals, and single cells for those of five and six."""

from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from cgpcore.circuits.cells import CONSTANT, MOST_PINS, Cell, Technology
from cgpcore.circuits.mapped import COLUMNS, node_of
from cgpcore.circuits.specification import counting_inputs
from cgpcore.compiler.arrays import Array

TREE_PINS = 4
FUNCTIONS = 2**2**TREE_PINS
_LARGEST_TREE, _LARGEST_PAIRED = 4.5, 2.1
"""In unit areas."""
_LEVELS = 3


class Forms(NamedTuple):
    """A *form* is a cell whose pins read other forms. The first `MOST_PINS` stand for the signals themselves."""

    nodes: Array
    areas: Array
    tables: Array
    """The function of the whole tree."""
    cheapest: Array
    """For each function of four signals its form, or -1."""


def _applied(cell: Cell, signals: list[Array]) -> Array:
    """The cell's output for these arrays of truth tables, by Shannon's expansion."""

    def expanded(table: int, pins: int) -> Array:
        if pins == 0:
            return np.full(1, -table, np.int64)
        half = 2 ** (pins - 1)
        low, high = expanded(table & (1 << half) - 1, pins - 1), expanded(table >> half, pins - 1)
        return np.asarray(low ^ (low ^ high) & signals[pins - 1])

    return expanded(cell.table, len(signals))


class _Finder:
    def __init__(self, technology: Technology) -> None:
        self._cells, self._unit = technology.cells, technology.unit_area
        self.nodes = np.zeros((MOST_PINS + 2, COLUMNS), np.int64)
        self.nodes[MOST_PINS:] = node_of(CONSTANT, 0, ()), node_of(CONSTANT, 1, ())
        self.tables = np.array([*counting_inputs(MOST_PINS), 0, 2**64 - 1], np.uint64).view(np.int64)
        self.areas = np.zeros(len(self.tables))
        self.cheapest = np.full(FUNCTIONS, -1)
        for form in (*range(TREE_PINS), MOST_PINS, MOST_PINS + 1):
            self.cheapest[self.tables[form] % FUNCTIONS] = form

    def _up_to(self, area: float) -> Array:
        forms = self.cheapest[self.cheapest >= 0]
        return np.asarray(forms[(self.areas[forms] <= area) & (self.areas[forms] > 0)])

    def offer(self, number: int, children: Array) -> None:
        """Keep those of the cell's uses that are cheaper than what is known. Each line has a form for each pin."""
        cell = self._cells[number]
        areas, tables = cell.area + self.areas[children].sum(1), _applied(cell, list(self.tables[children.T]))
        is_tree = len(cell.pins) <= TREE_PINS
        known = self.cheapest[tables % FUNCTIONS]
        better = np.flatnonzero((known < 0) | (areas < self.areas[known] - 1e-9 * self._unit) | (not is_tree))
        better = better[np.argsort(areas[better], kind="stable")]
        better = better[np.unique(tables[better], return_index=True)[1]]
        if is_tree:
            self.cheapest[tables[better] % FUNCTIONS] = len(self.areas) + np.arange(len(better))
        nodes = np.tile(node_of(number, cell.table, [0] * len(cell.pins)), (len(better), 1))
        nodes[:, : len(cell.pins)] = children[better]
        self.nodes = np.concatenate([self.nodes, nodes])
        self.areas, self.tables = np.append(self.areas, areas[better]), np.append(self.tables, tables[better])

    def offer_trees(self, number: int, known: int) -> None:
        """The cell with one of the first `known` forms on one pin, or with two small ones if it has two pins."""
        cell = self._cells[number]
        pins, below = len(cell.pins), self._up_to(max(_LARGEST_TREE * self._unit - cell.area, self._unit))
        below = below[below < known]
        others = np.array([*permutations(range(TREE_PINS), pins - 1)], np.int64)
        for pin in range(pins):
            self.offer(number, np.insert(np.tile(others, (len(below), 1)), pin, np.repeat(below, len(others)), 1))
        if pins == 2:
            small = self._up_to(_LARGEST_PAIRED * self._unit)
            self.offer(number, np.stack(np.meshgrid(small, small), -1).reshape(-1, 2))


def forms_of(technology: Technology) -> Forms:
    """Only the smallest cell of each function is used. The search itself tries the other sizes."""
    finder, cells = _Finder(technology), technology.cells
    by_area = [] if technology.lut else sorted(range(1, len(cells)), key=lambda number: -cells[number].area)
    smallest = sorted({(len(cells[number].pins), cells[number].table): number for number in by_area}.values())
    for number in smallest:
        pins = len(cells[number].pins)
        uses = product(range(TREE_PINS), repeat=pins) if pins <= TREE_PINS else permutations(range(pins))
        finder.offer(number, np.array(sorted(uses, key=lambda use: -len(set(use)))))
    for _ in range(1, _LEVELS):
        known = len(finder.areas)
        for number in smallest:
            if len(cells[number].pins) <= TREE_PINS:
                finder.offer_trees(number, known)
    return Forms(finder.nodes, finder.areas, finder.tables, finder.cheapest)
