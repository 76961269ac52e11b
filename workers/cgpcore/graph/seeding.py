"""Writing a given formula or circuit into a genome, for a search to start from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cgpcore.expressions.expression import Delay, Expression, ExpressionError, Operation
from cgpcore.expressions.functions import Function
from cgpcore.graph.genome import Genome
from cgpcore.graph.program import OF_LINKS


def _free_slot(genome: Genome, sources: Sequence[int], taken: set[int], earliest: int) -> int:
    """The first free node from `earliest` on that can reach these sources."""
    nodes = [source for source in sources if source >= genome.inputs]
    for slot in range(max([earliest, *nodes]), genome.nodes_end):
        first, beyond = genome.reach[slot].tolist()
        if slot not in taken and all(first <= node < beyond for node in nodes):
            return slot
    raise ExpressionError("it does not fit the genome; give more nodes or columns, or a larger levels_back")


def _unweighted(expression: Expression, links: int) -> tuple[Expression, dict[int, list[float]]]:
    """A network's nodes, each with its links as its sources; and the weights by step, with the outputs' under -1.

    It undoes what `expression_of` does. A link that is written without a weight has the weight 1.
    """
    steps, weights = dict(expression.numbered()), dict[int, list[float]]()

    def operands(number: int, function: Function) -> tuple[int, ...]:
        step = steps.get(number)
        return step.sources if isinstance(step, Operation) and step.function is function else ()

    def split(number: int, terms: Sequence[int]) -> tuple[int, ...]:
        sources, weights[number] = list(terms), [1.0] * len(terms)
        for i, term in enumerate(terms):
            if (factors := operands(term, OF_LINKS[0])) and isinstance(weight := steps.get(factors[0]), float):
                weights[number][i], sources[i] = weight, factors[1]
        return tuple(sources)

    nodes = dict(steps)
    for number, (function, sources) in expression.operations():
        terms = list(sources)
        while function.arity == 1 and len(terms) < links and (added := operands(terms[0], OF_LINKS[1])):
            terms[:1] = added
        nodes[number] = Operation(function, split(number, terms))
    return replace(expression, steps=tuple(nodes.values()), roots=split(-1, expression.roots)), weights


def _write_weights(genome: Genome, slots: Mapping[int, int], weights: Mapping[int, list[float]]) -> None:
    """The links that a neuron has beyond those given read the first feature, with the weight 0."""
    table = genome.constants[genome.inputs - genome.features - genome.memories :].reshape(-1, genome.genes.shape[1] - 1)
    table[genome.nodes_end - genome.inputs :, 0] = weights[-1]
    for number in slots.keys() & weights.keys():
        slot, given = slots[number], weights[number]
        spare = int(genome.arity[genome.genes[slot, 0]]) - len(given)
        table[slot - genome.inputs, : len(given) + spare] = given + [0.0] * spare
        genome.genes[slot, 1 + len(given) : 1 + len(given) + spare] = 0


def write_expression(genome: Genome, expression: Expression, functions: Sequence[Function]) -> None:
    """Its nodes take the first places that they can. The other genes stay, and `uses` is not brought up to date."""
    outputs, first_constant = len(genome.genes) - genome.nodes_end, genome.features + genome.memories
    if len(expression.roots) != outputs:
        raise ExpressionError(f"it has {len(expression.roots)} outputs, and the problem {outputs}")
    if expression.delays() and not genome.memories:
        raise ExpressionError("it reads values from the step before; give recurrent: 0.1")
    if genome.weighted:
        expression, weights = _unweighted(expression, int(genome.arity[genome.is_neuron].max(initial=1)))
    steps = {number: expression.steps[number - expression.inputs] for number in expression.needed()}
    operations = {number: step for number, step in steps.items() if isinstance(step, Operation)}
    constants = {number: step for number, step in steps.items() if isinstance(step, float)}
    if lacking := [function.name for function, _ in operations.values() if function not in functions]:
        raise ExpressionError(f"it uses {lacking[0]}, which is not among `functions`")
    if (count := len(constants)) > genome.inputs - first_constant:
        raise ExpressionError(f"it has {count} constants; give constants: true, and a constant_count of that many")
    genome.constants[:count] = list(constants.values())
    slots = dict(enumerate(range(expression.inputs))) | {
        number: first_constant + i for i, number in enumerate(constants)
    }
    taken, earliest = set[int](), genome.inputs
    for number, (_, sources) in operations.items():
        slots[number] = _free_slot(genome, [slots.get(source, 0) for source in sources], taken, earliest)
        taken.add(slots[number])
        while earliest in taken:
            earliest += 1
    for number, step in steps.items():
        if isinstance(step, Delay):
            slots[number] = genome.features + slots[step.source] - genome.inputs
    for number, (function, sources) in operations.items():
        genome.genes[slots[number], : 1 + len(sources)] = [functions.index(function), *(slots[i] for i in sources)]
    genome.genes[genome.nodes_end :, 1] = [slots[root] for root in expression.roots]
    if genome.weighted:
        _write_weights(genome, slots, weights)
