"""A run's archive in arrays: the Pareto front of its objectives, or the best solution in each cell of a grid.

Kernels offer it every genome that they score. `cgpcore.runs.archive` is the same front in plain Python.
"""

from typing import Any

import numba
import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.intrinsics import part
from cgpcore.compiler.jit import inline, kernel, noinline
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.genome import Genome
from cgpcore.objectives.objective import Objective
from cgpcore.runs.curve import POINTS, compiled_point_of
from cgpcore.runs.goals import Goals
from cgpcore.runs.search import INVALID, Progress, spend
from cgpcore.searches.evolution.stock import Stock, copy_row, keep, new_stock
from cgpcore.selection.candidates import Workspace, new_workspace
from cgpcore.selection.pareto import crowding_distances, no_worse

OFFER = numba.boolean(numba.float64, numba.float64[::1])

_LOGGED_POINTS = 2000
_ROUNDING = 1e-9  # A value on the border of two cells is in the upper one, even if the division falls just short.


class Elites(Struct):
    """The first `state.size` rows are in use. A grid's last row is for the least bad of the invalid genomes."""

    genome: Genome
    stock: Stock
    loss: Array
    scores: Array
    entered: Array
    """The count of evaluations at which each row's scores came in."""
    ranges: Array
    """Descriptors × their low end, high end and cells."""
    row_of: Array
    """For each cell of the grid, 1 + its row, or 0."""
    log: Array
    """For a front, lines of evaluations and scores. For a grid, of evaluations, filled cells and the sum of losses."""
    state: Any
    """The rows in use, the lines of the log, and the counts of evaluations at the last change and when last logged."""
    workspace: Workspace
    confirm: Closure
    progress: Progress


def new_elites(objective: Objective, goals: Goals) -> Elites:
    rows, is_grid = goals.capacity + 1, bool(goals.ranges)
    lines = (POINTS, 3) if is_grid else (max(_LOGGED_POINTS, 2 * rows), 1 + len(goals.names))
    return Elites(
        genome=objective.genome,
        stock=new_stock(objective.genome, rows),
        loss=np.full(rows, np.inf),
        scores=np.zeros((rows, len(goals.names))),
        entered=np.zeros(rows, np.int64),
        ranges=np.array(goals.ranges, float).reshape(-1, 3),
        row_of=np.zeros(rows * is_grid, np.int64),
        log=np.zeros(lines),
        state=record(scalars("size", "lines", "changed_at", "logged_at")),
        workspace=new_workspace(0 if is_grid else rows),
        confirm=objective.confirm,
        progress=objective.progress,
    )


@inline
def _log_is_due(elites: Elites) -> bool:
    """The archive is logged as it stands at the end of each point of the curve in which it has changed."""
    now, before = elites.progress.counts.evaluations, elites.state.changed_at
    elites.state.changed_at = now
    return before > 0 and compiled_point_of(now) != compiled_point_of(before)


@noinline
def _write(elites: Elites, row: int, loss: float, scores: Array) -> None:
    keep(elites.genome, elites.stock, row)
    elites.loss[row] = loss
    for column in range(scores.size):
        elites.scores[row, column] = scores[column]
    spend(elites.progress, elites.genome.genes.size // 8)


@inline
def _remove(elites: Elites, row: int) -> None:
    last = elites.state.size = elites.state.size - 1
    copy_row(elites.stock, last, row)
    elites.loss[row], elites.entered[row] = elites.loss[last], elites.entered[last]
    for column in range(elites.scores.shape[1]):
        elites.scores[row, column] = elites.scores[last, column]


@inline
def _log_front(elites: Elites) -> None:
    """Add the points that have entered since last time. A log that lacks the room first drops every second line."""
    log, state = elites.log, elites.state
    if state.lines + state.size > len(log):
        state.lines //= 2
        for line in range(state.lines):
            for column in range(log.shape[1]):
                log[line, column] = log[2 * line, column]
    latest = state.logged_at
    for row in range(state.size):
        if elites.entered[row] > state.logged_at:
            log[state.lines, 0], latest = elites.entered[row], max(latest, elites.entered[row])
            for column in range(elites.scores.shape[1]):
                log[state.lines, 1 + column] = elites.scores[row, column]
            state.lines += 1
    state.logged_at = latest


@inline
def _most_crowded(elites: Elites) -> int:
    rows, distances = part(elites.workspace.lists[5], 0, elites.state.size), elites.workspace.numbers[1]
    for row in range(rows.size):
        rows[row] = row
    crowding_distances(elites.scores, rows, distances, elites.workspace)
    crowded = rows.size - 1
    for row in range(rows.size):
        crowded = row if distances[row] < distances[crowded] else crowded
    spend(elites.progress, 50 * elites.scores.size)
    return crowded


@kernel
def offer_to_front(elites: Elites, loss: float, scores: Array) -> bool:
    """Tells whether the genome has entered. Of two with equal scores the earlier stays."""
    state = elites.state
    if loss >= INVALID:
        return False
    for row in range(state.size):
        if no_worse(elites.scores[row], scores):
            return False
    if not elites.confirm(loss):
        return False
    if _log_is_due(elites):
        _log_front(elites)
    for row in range(state.size - 1, -1, -1):
        if no_worse(scores, elites.scores[row]):
            _remove(elites, row)
    new, state.size = state.size, state.size + 1
    _write(elites, new, loss, scores)
    elites.entered[new] = state.changed_at
    leaving = _most_crowded(elites) if state.size == elites.loss.size else -1
    if leaving >= 0:
        _remove(elites, leaving)
    return leaving != new


def cell_of(ranges: Array, scores: Array) -> list[int]:
    """A cell's index for each descriptor. Values beyond a range count in the cell at that end."""
    low, high, cells = ranges.T
    return np.clip(cells * (scores - low) / (high - low) + _ROUNDING, 0, cells - 1).astype(int).tolist()


@inline
def cell_number(elites: Elites, scores: Array) -> int:
    """The same, as one number."""
    number = 0
    for i in range(scores.size):
        low, high, cells = elites.ranges[i, 0], elites.ranges[i, 1], elites.ranges[i, 2]
        number = number * int(cells) + int(min(max(cells * (scores[i] - low) / (high - low) + _ROUNDING, 0), cells - 1))
    return number


@kernel
def offer_to_grid(elites: Elites, loss: float, scores: Array) -> bool:
    """Tells whether the genome has entered. An equal one takes the cell too, which is neutral drift."""
    state, spare = elites.state, elites.loss.size - 1
    if loss >= INVALID:
        if state.size == 0 and loss <= elites.loss[spare]:
            _write(elites, spare, loss, scores)
        return False
    cell = cell_number(elites, scores)
    row = elites.row_of[cell] - 1 if elites.row_of[cell] else state.size
    if loss > elites.loss[row]:
        return False
    if loss < elites.loss[row]:
        if not elites.confirm(loss):
            return False
        before = state.changed_at
        if _log_is_due(elites):
            line, total = elites.log[state.lines], 0.0
            for filled in range(state.size):
                total += elites.loss[filled]
            line[0], line[1], line[2], state.lines = before, state.size, total, state.lines + 1
        elites.row_of[cell], elites.entered[row], state.size = row + 1, state.changed_at, max(state.size, row + 1)
    _write(elites, row, loss, scores)
    return True


def elites_arrays(elites: Elites) -> dict[str, Array]:
    """For a checkpoint. Of the genomes, only the rows in use and the last."""
    own = {name: getattr(elites, name) for name in ("loss", "scores", "entered", "row_of", "log")}
    used = {name: array[: elites.state["size"]] for name, array in elites.stock.fields().items()}
    spare = {f"spare_{name}": array[-1] for name, array in elites.stock.fields().items()}
    return own | used | spare | {"state": elites.state.base}
