"""Learning the linkage tree: normalised mutual information between genes, with the bias correction of Virgolin et al.
(2021), clustered by UPGMA."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import prefer_wide_vectors
from cgpcore.compiler.jit import inline, kernel, signed
from cgpcore.compiler.rng import uniform
from cgpcore.compiler.structs import Struct
from cgpcore.searches.evolution.individuals import Encoding

CONSTANT_BINS = 100

_FIXED_POINT = 2.0**32


class Subsets(Struct):
    """The family of subsets. Each is a run of `genes`, from its start to its stop."""

    genes: Array
    starts: Array
    stops: Array
    places: Array
    """Where each gene is in `genes`."""


class Frequencies(Struct):
    """Counts of the values of a population's genes."""

    symbols: Array
    """Genes × individuals, with each gene's values numbered from 0."""
    distinct: Array
    cells: Array
    """For the pair of genes in hand, where in `counts` each individual's two values are counted."""
    counts: Array
    gains: Array
    """What c·log c gains from a count of c to c + 1. In whole numbers, so that sums don't depend on their order."""
    entropy: Array
    """Genes × genes: the joint entropies of all pairs, with single genes' on the diagonal."""


def new_frequencies(encoding: Encoding, genes: int, size: int) -> Frequencies:
    values = encoding.genome.nodes_end + len(encoding.genome.arity) + CONSTANT_BINS
    counted = np.arange(size + 1.0)
    gains = np.diff(np.rint(counted * np.log(np.maximum(counted, 1)) * _FIXED_POINT).astype(np.int64))
    counts = np.zeros(max(values, min(values, size) ** 2), np.uint32)
    symbols, cells = np.empty((genes, size), np.uint16), np.empty(size, np.uint32)
    return Frequencies(symbols, np.zeros(genes, np.int64), cells, counts, gains, np.zeros((genes, genes)))


@inline
def _number_values(encoding: Encoding, genes: Array, constants: Array, gene: int, frequencies: Frequencies) -> None:
    """In a tree, each bin of constants is a value of its own."""
    genome, numbers, distinct, largest = encoding.genome, frequencies.counts, 0, 0
    constant = genome.arity.size + genome.inputs - genome.constants.size
    for individual in range(len(genes)):
        value = signed(genes[individual, gene])
        if encoding.is_tree and value == constant and encoding.high > encoding.low:
            share = (constants[individual, gene] - encoding.low) / (encoding.high - encoding.low)
            value += int(min(max(share * CONSTANT_BINS, 0.0), CONSTANT_BINS - 1.0))
        if numbers[value] == 0:
            distinct, largest = distinct + 1, max(largest, value)
            numbers[value] = distinct
        frequencies.symbols[gene, individual] = numbers[value] - 1
    numbers[: largest + 1] = 0
    frequencies.distinct[gene] = distinct


@inline
def _joint_entropy(frequencies: Frequencies, i: int, j: int) -> float:
    a, b, cells, counts = frequencies.symbols[i], frequencies.symbols[j], frequencies.cells, frequencies.counts
    width, used, total = np.uint32(frequencies.distinct[j]), frequencies.distinct[i] * frequencies.distinct[j], 0
    for k in range(a.size):  # Apart from the counting, so that it is vectorised.
        cells[k] = a[k] * width + b[k]
    for k in range(a.size):
        cell = cells[k]
        count = counts[cell]
        total += frequencies.gains[count]
        counts[cell] = count + 1
    if used < 8 * a.size:
        counts[:used] = 0
    else:
        for k in range(a.size):
            counts[cells[k]] = 0
    return float(np.log(a.size) - total / _FIXED_POINT / a.size)


@kernel
def measure_entropies(
    encoding: Encoding, genes: Array, constants: Array, frequencies: Frequencies, done: int, effort: int
) -> int:
    """Go on from pair number `done`. Returns where to go on next time, or -1 when `frequencies.entropy` is complete."""
    prefer_wide_vectors()
    count, entropy = genes.shape[1], frequencies.entropy
    i, back = divmod(done, count)
    while i < count:
        if effort <= 0:
            return int(i * count + back)
        j = i - back
        if back == 0:
            _number_values(encoding, genes, constants, i, frequencies)
        if (
            frequencies.distinct[i] == 1 or frequencies.distinct[j] == 1
        ):  # A converged gene adds nothing to the other's entropy.
            joint = 0.0 if back == 0 else entropy[i, i] + entropy[j, j]
        else:
            joint = _joint_entropy(frequencies, i, j)
            effort -= 2 * len(genes)
        entropy[i, j] = entropy[j, i] = joint
        effort -= 10 if back else 10 * len(genes)
        i, back = (i, back + 1) if back < i else (i + 1, 0)
    return -1


def similarity(entropy: Array, initial: Array) -> Array:
    """Mutual information over joint entropy, with each entropy as a share of the initial population's."""
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = entropy / initial
        single, joint = shares.diagonal(), 2 * shares
        normalised = (single[:, None] + single - joint) / joint
    return np.where(np.isfinite(normalised), normalised, 0.0)


@kernel
def upgma(similar: Array, rng: Array, merges: Array, sizes: Array, chain: Array) -> None:
    """Merge the most similar clusters, by a chain of nearest neighbours. A merged cluster keeps its first's number.

    A trace of noise breaks ties at random. In the first generation all pairs tie, and would otherwise make a chain.
    """
    n = len(similar)
    for i in range(n):
        sizes[i], similar[i, i] = 1, -np.inf
        for j in range(i):
            similar[i, j] = similar[j, i] = similar[i, j] + 1e-12 * uniform(rng)
    depth = 0
    for merge in range(n - 1):
        if depth == 0:
            chain[0], depth = 0, 1
        while True:
            a = chain[depth - 1]
            b = chain[depth - 2] if depth > 1 else a
            previous = b
            for other in range(n):
                if similar[a, other] > similar[a, b]:
                    b = other
            if depth > 1 and b == previous:
                break
            chain[depth], depth = b, depth + 1
        a, b, depth = min(a, b), max(a, b), depth - 2
        merges[merge, 0], merges[merge, 1] = a, b
        for other in range(n):
            mean = (sizes[a] * similar[a, other] + sizes[b] * similar[b, other]) / (sizes[a] + sizes[b])
            similar[a, other] = similar[other, a] = mean
            similar[other, b] = -np.inf
        sizes[a] += sizes[b]


@kernel
def _lay_out(merges: Array, sizes: Array, starts: Array, subsets: Subsets) -> None:
    """Undo the merges, last first, giving each cluster a run of the genes. The root is never listed."""
    sizes[:] = 1
    for merge in range(len(merges)):
        sizes[merges[merge, 0]] += sizes[merges[merge, 1]]
    starts[0] = 0
    for merge in range(len(merges) - 1, -1, -1):
        a, b = merges[merge, 0], merges[merge, 1]
        sizes[a] -= sizes[b]
        starts[b] = starts[a] + sizes[a]
        subsets.starts[2 * merge], subsets.stops[2 * merge] = starts[a], starts[b]
        subsets.starts[2 * merge + 1], subsets.stops[2 * merge + 1] = starts[b], starts[b] + sizes[b]
    for gene in range(sizes.size):
        subsets.genes[starts[gene]], subsets.places[gene] = gene, starts[gene]


def new_subsets(genes: int, constants: int) -> Subsets:
    """Room for a linkage tree, and after it a subset for each constant. Constants are numbered after the genes."""
    starts = np.append(np.zeros(2 * genes - 2), genes + np.arange(constants)).astype(np.uint32)
    return Subsets(np.arange(genes + constants, dtype=np.uint32), starts, starts + 1, np.arange(genes, dtype=np.uint16))


def learn_tree(similar: Array, rng: Array, subsets: Subsets) -> None:
    merges, (sizes, scratch) = np.empty((len(similar) - 1, 2), np.int64), np.empty((2, len(similar)), np.int64)
    upgma(similar, rng, merges, sizes, scratch)
    _lay_out(merges, sizes, scratch, subsets)
