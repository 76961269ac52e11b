"""A technology as the tables that the kernels read."""

from functools import lru_cache

import numpy as np

from cgpcore.circuits.cells import MOST_PINS, Cell, Surface, Technology
from cgpcore.circuits.mapped import PINS
from cgpcore.compiler.arrays import Array
from cgpcore.searches.drift.mapped.forms import TREE_PINS, Forms, forms_of
from cgpcore.searches.drift.mapped.kernels.network import CostModel

_CAPACITANCE_STEP = 2.0**-20
"""Multiples of this add up exactly, so a load does not depend on the order of its readers."""
_USUAL_FANOUT = 3
_BUFFER = 0b10
_FANOUT_OF_CELLS, _FANOUT_OF_LUTS = 0.15, 0.55
"""In unit areas, the price of the logarithm of a fanout."""
_PRICED_FANOUT = 64


def _interpolated(points: Array, values: Array, at: Array) -> Array:
    """Along the first axis, and beyond the ends in a straight line."""
    if len(points) == 1:
        return np.repeat(values, len(at), 0)
    low = np.clip(np.searchsorted(points, at) - 1, 0, len(points) - 2)
    share = ((at - points[low]) / (points[low + 1] - points[low]))[:, None]
    return np.asarray(values[low] + share * (values[low + 1] - values[low]))


def _on_grid(surface: Surface, slews: Array, loads: Array) -> Array:
    return _interpolated(surface.loads, _interpolated(surface.slews, surface.values, slews).T, loads).T


def _patches(surface: Surface, slews: Array, loads: Array) -> Array:
    """For each rectangle of a grid, a to d of the bilinear a + b·slew + c·load + d·slew·load."""
    values, slew, load = _on_grid(surface, slews, loads), slews[:-1, None], loads[:-1]
    by_slew, by_load = np.diff(values, axis=0) / np.diff(slews)[:, None], np.diff(values, axis=1) / np.diff(loads)
    d = np.diff(by_slew, axis=1) / np.diff(loads)
    b, c = by_slew[:, :-1] - d * load, by_load[:-1] - d * slew
    return np.stack([values[:-1, :-1] - b * slew - c * load - d * slew * load, b, c, d], -1).reshape(-1, 4)


def _grid(cell: Cell) -> tuple[Array, Array]:
    """The slews and loads of all of the cell's tables. On this finer grid each table keeps its values."""
    surfaces = [surface for pin in cell.pins for surface in (*pin.delays, *pin.slews)]
    slews, loads = (np.unique(np.concatenate([[], *(each[axis] for each in surfaces)])) for axis in (0, 1))
    return slews if len(slews) > 1 else np.arange(2.0), loads if len(loads) > 1 else np.arange(2.0)


def _cell_patches(cell: Cell, slews: Array, loads: Array) -> Array:
    patches = np.zeros((len(cell.pins), 2, (len(slews) - 1) * (len(loads) - 1), 8))
    for i, pin in enumerate(cell.pins):
        for edge, surfaces in enumerate(zip(pin.delays, pin.slews, strict=True)):
            patches[i, edge] = np.hstack([_patches(surface, slews, loads) for surface in surfaces])
    return patches.reshape(-1, 8)


def _inner_points(axes: list[Array]) -> Array:
    """A line for each cell, which ends with infinity."""
    points = np.full((len(axes), max(map(len, axes))), np.inf)
    for line, axis in zip(points, axes, strict=True):
        line[: len(axis) - 2] = axis[1:-1]
    return points


def _unit_delay(technology: Technology) -> float:
    """That of the smallest cell with two or more pins, under a usual load."""
    if technology.lut:
        return 1.0
    pin = min((cell for cell in technology.cells if len(cell.pins) > 1), key=lambda cell: cell.area).pins[0]
    load = np.array([_USUAL_FANOUT * pin.capacitances[0]])
    return max([1e-3, *(float(_on_grid(each, each.slews[:1], load)[0, 0]) for each in pin.delays)])


def _matches(forms: Forms) -> list[Array]:
    """For each number of signals, the forms that read no others, from the cheapest up."""
    trees, lists = forms.cheapest[forms.cheapest >= 0], []
    for signals in range(MOST_PINS + 1):
        found = trees if signals <= TREE_PINS else np.flatnonzero(forms.nodes[:, PINS] == signals)
        for unread in range(signals, TREE_PINS):
            tables = forms.tables[found]
            found = found[(tables ^ tables >> (1 << unread)) & ~forms.tables[unread] & 0xFFFF == 0]
        lists.append(found[np.argsort(forms.areas[found], kind="stable")])
    return lists


@lru_cache(8)
def cost_model(technology: Technology) -> CostModel:
    """All searches of a process share it."""
    cells, forms = technology.cells, forms_of(technology)
    capacitances, senses = np.zeros((len(cells), MOST_PINS, 2)), np.zeros((len(cells), MOST_PINS), np.int64)
    sizes: dict[tuple[int, int], list[int]] = {}
    for number, cell in enumerate(cells):
        sizes.setdefault((len(cell.pins), cell.table), []).append(number)
        for i, pin in enumerate(cell.pins):
            capacitances[number, i], senses[number, i] = pin.capacitances, pin.sense
    next_size = np.zeros(len(cells), np.int64)
    for ring in sizes.values():
        next_size[ring] = np.roll(ring, -1)
    grids, matches = [*map(_grid, cells)], _matches(forms)
    patches, matched = [_cell_patches(cell, *grid) for cell, grid in zip(cells, grids, strict=True)], np.hstack(matches)
    first_patches = np.cumsum([0, *map(len, patches[:-1])])
    fanout_price = technology.unit_area * (_FANOUT_OF_LUTS if technology.lut else _FANOUT_OF_CELLS)
    return CostModel(
        lut=technology.lut,
        widest=technology.lut or max(TREE_PINS, *(len(cell.pins) for cell in cells)),
        unit_area=float(technology.unit_area),
        unit_delay=_unit_delay(technology),
        areas=np.array([cell.area for cell in cells], float),
        fanout_prices=fanout_price * np.log(np.maximum(1, np.arange(_PRICED_FANOUT))),
        next_size=next_size,
        buffer=min(sizes.get((1, _BUFFER), [0]), key=lambda number: cells[number].area),
        buffers_ports=not technology.lut,
        capacitances=np.round(capacitances / _CAPACITANCE_STEP) * _CAPACITANCE_STEP,
        senses=senses,
        slews=_inner_points([slews for slews, _ in grids]),
        loads=_inner_points([loads for _, loads in grids]),
        grids=np.array([(at, len(s) - 1, len(c) - 1) for at, (s, c) in zip(first_patches, grids, strict=True)]),
        patches=np.vstack([*patches, np.zeros(8)]),
        forms=forms.nodes,
        form_areas=forms.areas,
        form_tables=forms.tables,
        cheapest=forms.cheapest,
        matches=matched,
        match_tables=forms.tables[matched],
        match_areas=forms.areas[matched],
        first_match=np.cumsum([0, *map(len, matches)]),
    )
