"""Static timing analysis with unit delays, so that a time is a level: the most gates on a path."""

from cgpcore.circuits.circuit import CODE
from cgpcore.compiler.intrinsics import prefer_small_code
from cgpcore.compiler.jit import kernel
from cgpcore.searches.drift.kernels.workspace import Workspace

_DELAY_PENALTY = 0.5


@kernel
def find_negative_slack(space: Workspace) -> float:
    """Bring the levels up to date. Returns by how much the worst output misses its required time, or 0."""
    prefer_small_code()
    levels, gates, negative_slack = space.levels, space.gates, 0
    for i in range(space.first_gate, space.state.nodes):
        node = space.order[i]
        levels[node] = 1 + max(levels[gates[node, 0] >> 1], levels[gates[node, 1] >> 1], levels[gates[node, 2] >> 1])
    for output in range(len(space.outputs)):
        negative_slack = max(negative_slack, levels[space.outputs[output] >> 1] - space.required_times[output])
    return float(negative_slack)


@kernel
def find_required_time(space: Workspace) -> float:
    """The pivot may rise as far as the outputs allow. With negative slack it may not, and delay is penalised."""
    prefer_small_code()
    distance, state, required_time = space.stack, space.state, 2**30
    for i in range(state.tfo_size):
        node, longest = space.tfo[i], 0
        for field in range(CODE):
            source = space.gates[node, field] >> 1
            if space.in_tfo[source]:
                longest = max(longest, distance[source] + 1)
        distance[node] = longest
    for output in range(len(space.outputs)):
        if space.in_tfo[space.outputs[output] >> 1]:
            required_time = min(required_time, space.required_times[output] - distance[space.outputs[output] >> 1])
    state.required_time = max(required_time, space.levels[state.pivot])
    state.delay_penalty = _DELAY_PENALTY if required_time < state.required_time else 0.0
    return 0.0
