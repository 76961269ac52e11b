"""A genome's scores beside its loss: numbers that the problem returns, and quantities of the graph."""

import math
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.intrinsics import part
from cgpcore.compiler.jit import kernel
from cgpcore.compiler.structs import Callback, Closure, Struct
from cgpcore.graph.genome import copy_of
from cgpcore.graph.quantities import ACTIVE_NODES, COMPILED, REUSE, Ruler, measure_graph, new_ruler
from cgpcore.objectives.objective import Objective, no_twins
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import INVALID, Progress, spend
from cgpcore.runs.settings import nearest
from cgpcore.variation.guards import RuleError

SCORE = numba.boolean(numba.float64, numba.float64[::1])

_SOURCE = np.dtype(
    [("factor", np.float64), ("offset", np.float64), ("told", np.int64), ("measured", np.int64), ("sign", np.float64)]
)
"""Where a score comes from: the loss times a factor plus an offset, unless the factor is 0; or else a place among the
problem's numbers; or, where the problem has none, a place among the quantities. -1 is no place."""


class _Scorer(Struct):
    sources: Array
    resolution: float
    told: Array
    ruler: Ruler
    measured: Array
    """The built-in quantities, and then the plug-ins'."""
    measures: bool
    counts_nodes_only: bool
    twins: Closure
    counts_twins: bool
    measure_in_python: Callback
    asks_python: bool
    complain: Callback
    """Raises an error for the score `failed.column`, unless the program is to blame."""
    failed: Any
    progress: Progress


@kernel
def _score(scorer: _Scorer, loss: float, scores: Array) -> bool:
    measured, valid = scorer.measured, loss < INVALID
    if scorer.counts_nodes_only:
        genome, count = scorer.ruler.genome, 0
        for uses in part(genome.uses, genome.inputs, genome.nodes_end - genome.inputs):
            count += uses > 0
        measured[ACTIVE_NODES] = count
    elif valid and scorer.measures:
        spend(scorer.progress, measure_graph(scorer.ruler, measured))
        if scorer.counts_twins:
            measured[REUSE] += scorer.twins(scorer.ruler.occurrences)
    if valid and scorer.asks_python:
        scorer.measure_in_python()
    if scorer.resolution:
        loss = np.floor(loss / scorer.resolution) * scorer.resolution
    for column in range(scores.size if valid else 0):
        source, value = scorer.sources[column], np.nan
        if source.factor:
            value = source.factor * loss + source.offset
        elif source.told >= 0:
            value = scorer.told[source.told]
        if value != value and source.measured >= 0:
            value = measured[source.measured]
        if value != value:
            scorer.failed.column = column
            scorer.complain()
        scores[column] = source.sign * value
        valid &= abs(value) < np.inf
    for column in range(0 if valid else scores.size):
        scores[column] = np.inf
    return valid


def scorer(objective: Objective, parts: Parts, names: Sequence[str], signs: Sequence[int]) -> Closure:
    """`score(loss, scores)` writes these scores of the genome, which has true `uses` and has just been evaluated.

    It tells whether the genome is valid, which takes a valid loss and finite scores. If not, all scores are infinite.
    """
    quantities = {name: parts.quantities[name] for name in names if name in parts.quantities}
    plugged = [each for each in quantities.values() if each.measure not in COMPILED]
    places = {each.name: COMPILED.index(each.measure) for each in quantities.values() if each not in plugged}
    measures, counts_twins = bool(places), REUSE in places.values()
    counts_nodes_only = list(places.values()) == [ACTIVE_NODES]
    places |= {each.name: len(COMPILED) + i for i, each in enumerate(plugged)}
    measured, failed = np.zeros(len(COMPILED) + len(plugged)), record(scalars("column"))
    told, told_names = objective.numbers()
    sources = [
        (
            *objective.scores_from_loss().get(name, (0.0, 0.0)),
            told_names.index(name) if name in told_names else -1,
            places.get(name, -1),
            sign,
        )
        for name, sign in zip(names, signs, strict=True)
    ]

    def measure_in_python() -> float:
        for each in plugged:
            value = each.measure(copy_of(objective.genome))
            if not isinstance(value, int | float | np.number | np.bool_) or math.isnan(value):
                raise RuleError(f"the quantity {each.name!r} must be a number, and is {value!r:.40}")
            measured[places[each.name]] = value
        return 0.0

    def complain() -> float:
        name = names[failed["column"]]
        objective.refuse_score(name, lambda known: nearest(name, dict.fromkeys([*known, *parts.quantities])))
        return 0.0

    state = _Scorer(
        sources=np.array(sources, _SOURCE),
        resolution=objective.resolution,
        told=told,
        ruler=new_ruler(objective.genome),
        measured=measured,
        measures=measures,
        counts_nodes_only=counts_nodes_only,
        twins=objective.twins if counts_twins else no_twins(objective.genome),
        counts_twins=counts_twins,
        measure_in_python=Callback(measure_in_python),
        asks_python=bool(plugged),
        complain=Callback(complain),
        failed=failed,
        progress=objective.progress,
    )
    return Closure(_score, state, SCORE)
