"""The gates, as masks that choose among them without a branch, and as text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cgpcore.arrays import Array
from cgpcore.intrinsics import both, differ, splat
from cgpcore.jit import inner
from cgpcore.variation.genome import Genome

# Every gate is (a & b) ^ (a ^ b) ^ 1 with some of the three terms left out.
GATES = {
    "and": ((1, 0, 0), "{} & {}"),
    "or": ((1, 1, 0), "{} | {}"),
    "nand": ((1, 0, 1), "~({} & {})"),
    "nor": ((1, 1, 1), "~({} | {})"),
    "xor": ((0, 1, 0), "{} ^ {}"),
    "xnor": ((0, 1, 1), "~({} ^ {})"),
}


def gate_masks(names: Sequence[str]) -> Array:
    return -np.array([GATES[name][0] for name in names], np.uint64)


@inner
def gate(masks: Array, function: int, a: np.uint64, b: np.uint64) -> np.uint64:
    return np.uint64((a & b & masks[function, 0]) ^ ((a ^ b) & masks[function, 1]) ^ masks[function, 2])


@inner
def gate_of_quads(masks: Array, function: int, a: Any, b: Any) -> Any:
    terms = differ(both(both(a, b), splat(masks[function, 0])), both(differ(a, b), splat(masks[function, 1])))
    return differ(terms, splat(masks[function, 2]))


def expression(genome: Genome, names: Sequence[str]) -> str:
    """An assignment for each active gate, then one for each output."""

    def signal(slot: int) -> str:
        return f"x{slot}" if slot < genome.inputs else f"n{slot - genome.inputs}"

    active = genome.inputs + np.flatnonzero(genome.uses[genome.inputs : genome.nodes_end])
    lines = [
        f"{signal(slot)} = {GATES[names[function]][1].format(signal(a), signal(b))}"
        for slot, (function, a, b) in zip(active.tolist(), genome.genes[active].tolist(), strict=True)
    ]
    lines += [f"y{i} = {signal(source)}" for i, source in enumerate(genome.genes[genome.nodes_end :, 1].tolist())]
    return "\n".join(lines)
