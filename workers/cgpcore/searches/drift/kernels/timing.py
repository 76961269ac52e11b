"""Keeping the outputs within their deadlines, which are levels: numbers of gates on a path."""

from cgpcore.circuits.circuit import CODE
from cgpcore.compiler.intrinsics import prefer_small_code
from cgpcore.compiler.jit import kernel
from cgpcore.searches.drift.kernels.workspace import Workspace

_HASTE = 0.5


@kernel
def find_lateness(space: Workspace) -> float:
    """Bring the levels up to date. Returns by how much the latest output misses its deadline."""
    prefer_small_code()
    levels, gates, lateness = space.levels, space.gates, 0
    for i in range(space.first_gate, space.state.nodes):
        node = space.order[i]
        levels[node] = 1 + max(levels[gates[node, 0] >> 1], levels[gates[node, 1] >> 1], levels[gates[node, 2] >> 1])
    for output in range(len(space.outputs)):
        lateness = max(lateness, levels[space.outputs[output] >> 1] - space.due[output])
    return float(lateness)


@kernel
def find_deadline(space: Workspace) -> float:
    """The pivot may rise as far as the outputs allow. One that is too late already may not rise, and is hurried."""
    prefer_small_code()
    distance, state, latest = space.stack, space.state, 2**30
    for i in range(state.cone_size):
        node, longest = space.cone[i], 0
        for field in range(CODE):
            source = space.gates[node, field] >> 1
            if space.in_cone[source]:
                longest = max(longest, distance[source] + 1)
        distance[node] = longest
    for output in range(len(space.outputs)):
        if space.in_cone[space.outputs[output] >> 1]:
            latest = min(latest, space.due[output] - distance[space.outputs[output] >> 1])
    state.latest = max(latest, space.levels[state.pivot])
    state.haste = _HASTE if latest < state.latest else 0.0
    return 0.0
