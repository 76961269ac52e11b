"""SOP balancing (Mishchenko, Brayton, Jang and Kravets, 2011), with one growing cut for each gate.

It lowers the depth by writing the logic on critical paths as balanced sums of products.
"""

from cgpcore.circuits.builder import Builder, rebuilt
from cgpcore.circuits.circuit import AND, Circuit
from cgpcore.circuits.covers import Cover, flat, isop
from cgpcore.circuits.specification import counting_inputs

_MOST_LEAVES = 6
_MOST_EXPANSIONS = 8
_MOST_REWRITTEN = 3000


def _level(builder: Builder, cover: Cover) -> int:
    """Signals of levels l, m, … can be joined by level log2(2^l + 2^m + …), rounded up."""
    lowest = min((builder.levels[literal >> 1] for product in cover for literal in product), default=0)
    weights = (sum(1 << builder.levels[literal >> 1] - lowest for literal in product) for product in cover)
    return lowest + (sum(1 << (weight - 1).bit_length() for weight in weights) - 1).bit_length()


def _table(builder: Builder, literal: int, leaves: list[int], inner: list[int]) -> int:
    true = 2**2 ** len(leaves) - 1
    values = dict(zip(leaves, counting_inputs(len(leaves)), strict=True))
    for node in sorted(inner):
        a, b, _, code = builder.definition(node)
        x, y = values[a >> 1] ^ true * (a & 1), values[b >> 1] ^ true * (b & 1)
        values[node] = x & y if code == AND else x ^ y
    return values[literal >> 1] ^ true * (literal & 1)


def _earliest(builder: Builder, literal: int) -> int:
    """The same signal at the lowest level found. The cut grows backwards through its latest leaf."""
    best, leaves, inner = literal, [literal >> 1], list[int]()
    while len(inner) < _MOST_EXPANSIONS and builder.levels[latest := max(leaves, key=builder.levels.__getitem__)]:
        inner.append(latest)
        leaves = sorted({*leaves, *(source >> 1 for source in builder.definition(latest)[:2])} - {latest})
        if len(leaves) > _MOST_LEAVES:
            break
        on = _table(builder, literal, leaves, inner)
        for sign, rows in enumerate((on, on ^ 2**2 ** len(leaves) - 1) if len(inner) > 1 else ()):
            cover = isop(rows, rows, [2 * leaf for leaf in leaves], 2**_MOST_LEAVES)
            if _level(builder, cover) < builder.levels[best >> 1]:
                best = flat(builder, cover) ^ sign
    return best


def balanced(circuit: Circuit, has_xor: bool) -> Circuit:
    """With free inverters. A gate is rewritten if it comes too late for a depth of three quarters of the present."""
    circuit, builder = rebuilt(circuit, has_xor), Builder(circuit.inputs, has_xor=has_xor)
    latest, nodes, rewritten = circuit.required_times(3 * circuit.depth // 4), [0, *builder.inputs], 0
    for a, b, _, code in circuit.gates.tolist():
        literal = builder.gate(code, nodes[a >> 1] ^ (a & 1), nodes[b >> 1] ^ (b & 1))
        if builder.levels[literal >> 1] > latest[len(nodes)] and rewritten < _MOST_REWRITTEN:
            literal, rewritten = _earliest(builder, literal), rewritten + 1
        nodes.append(literal)
    return builder.circuit([nodes[output >> 1] ^ (output & 1) for output in circuit.outputs.tolist()])
