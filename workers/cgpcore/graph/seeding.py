"""Writing a given formula or circuit into a genome, for a search to start from."""

from collections import Counter
from collections.abc import Sequence

from cgpcore.expressions.expression import Expression, ExpressionError, Operation
from cgpcore.expressions.functions import Function
from cgpcore.graph.genome import Genome


def _free_slot(genome: Genome, sources: Sequence[int], taken: set[int], earliest: int) -> int:
    """The first free node from `earliest` on that can reach these sources."""
    nodes = [source for source in sources if source >= genome.inputs]
    for slot in range(max([earliest, *nodes]), genome.nodes_end):
        first, beyond = genome.reach[slot].tolist()
        if slot not in taken and all(first <= node < beyond for node in nodes):
            return slot
    raise ExpressionError("it does not fit the genome; give more nodes or columns, or a larger levels_back")


def write_expression(genome: Genome, expression: Expression, functions: Sequence[Function]) -> None:
    """Its nodes take the first places that they can. The other genes stay, and `uses` is not brought up to date."""
    outputs = len(genome.genes) - genome.nodes_end
    if len(expression.roots) != outputs:
        raise ExpressionError(f"it has {len(expression.roots)} outputs, and the problem {outputs}")
    if lacking := [function.name for function in expression.functions() if function not in functions]:
        raise ExpressionError(f"it uses {lacking[0]}, which is not among `functions`")
    if (count := Counter(map(type, expression.steps))[float]) > len(genome.constants):
        raise ExpressionError(f"it has {count} constants; give constants: true, and a constant_count of that many")
    slots, taken, constants, earliest = list(range(expression.inputs)), set[int](), 0, genome.inputs
    for step in expression.steps:
        if isinstance(step, Operation):
            sources = [slots[source] for source in step.sources]
            slots.append(_free_slot(genome, sources, taken, earliest))
            genome.genes[slots[-1], : 1 + len(sources)] = [functions.index(step.function), *sources]
            taken.add(slots[-1])
            while earliest in taken:
                earliest += 1
        else:
            genome.constants[constants] = step
            slots.append(expression.inputs + constants)
            constants += 1
    genome.genes[genome.nodes_end :, 1] = [slots[root] for root in expression.roots]
