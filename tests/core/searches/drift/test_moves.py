"""The kernel and the windows, against circuits that are computed row by row."""

import numpy as np
import pytest

from cgpcore.circuits.builder import Builder
from cgpcore.circuits.goal import Goal
from cgpcore.circuits.libraries import XAIG, GateLibrary
from cgpcore.circuits.number import Number
from cgpcore.compiler.rng import generator
from cgpcore.runs.search import new_progress
from cgpcore.searches.drift.annealer import Annealer, Cooling, ErrorLimits, Timing
from cgpcore.searches.drift.balancing import balanced
from cgpcore.searches.drift.episodes import Episodes
from cgpcore.searches.drift.error_schedule import measured
from cgpcore.searches.drift.sample import SampledRows
from naive_circuits import NAMES, adder, all_rows, numbers, outputs_of, random_circuit, specification, value_of

LIBRARIES = ["aig", "xaig", "and or nand nor xor xnor", "nand", "nor", "and xor", "or xnor", "mux", "maj not"]
LIBRARIES += ["and or not mux maj"]
every_library = pytest.mark.parametrize(
    "library", [GateLibrary.named(each.split()) for each in LIBRARIES], ids=LIBRARIES
)
AIG = GateLibrary.named(["aig"])
ROWS = all_rows(11)
HOT = Cooling(3000, 1.5, 0.1)


def sample_of(wanted, care=None, with_values=False):
    """One quad of eight, so that many moves are refuted."""
    sample = SampledRows.of(specification(ROWS, wanted, care).shuffled(), with_values)
    sample.size[0] = 1
    return sample


@every_library
@pytest.mark.parametrize("seed", [0, 2])
def test_moves_keep_every_output_that_matters_and_use_only_the_library(library, seed):
    source = random_circuit(seed, 11, 70, 4)
    wanted, care = outputs_of(source, ROWS), np.random.RandomState(seed).rand(len(ROWS), 4) < 0.5 + seed / 4
    annealer, sample, start = Annealer(generator(seed)), sample_of(wanted, care), library.mapped(source)
    circuit = start
    for _ in range(2):  # The second call gets the rows in the order that the first has left.
        best, circuit = annealer.run(circuit, sample, library, HOT)
        for each in (best, circuit):
            assert not ((outputs_of(each, ROWS) != wanted) & care).any()
            assert len(each.pruned()) == len(each) >= len(best)
            assert library.has(each) or (library.free_inverters and set(each.gates[:, 3]) <= library.codes)
    assert len(best) < len(start)


def test_a_row_that_refutes_a_move_joins_the_sample_and_no_row_is_lost():
    builder = Builder(11)
    circuit = builder.circuit([builder.all_of(builder.inputs)])
    sample = sample_of(outputs_of(circuit, ROWS))
    Annealer(generator(0)).run(circuit, sample, AIG, HOT)
    rows = numbers(np.unpackbits(sample.inputs[1:].view(np.uint8), axis=1, bitorder="little").T)
    assert sorted(rows) == list(range(len(ROWS)))
    assert 2**11 - 1 in rows[:256]


@pytest.mark.parametrize("gate", ["mux", "maj"])
def test_a_gate_of_three_inputs_is_found(gate):
    builder, library = Builder(3), GateLibrary.named(["and", "or", "not", gate])
    source = builder.circuit([(builder.mux if gate == "mux" else builder.majority)(*builder.inputs)])
    sample = SampledRows.of(specification(all_rows(3), outputs_of(source, all_rows(3))), False)
    best, _ = Annealer(generator(0)).run(library.mapped(source), sample, library, HOT)
    assert [NAMES[code] for code in best.gates[:, 3]] == [gate]


@every_library
def test_no_move_passes_a_required_time(library):
    circuit = library.mapped(random_circuit(4, 11, 70, 4))
    sample = sample_of(outputs_of(circuit, ROWS))
    found = Annealer(generator(0)).run(circuit, sample, library, HOT, Timing(0, circuit.depth - 2))
    assert max(each.depth for each in found) <= circuit.depth


@pytest.mark.parametrize(("worst", "left"), [(3, 10**9), (255, 3000), (9, 0)])
@pytest.mark.parametrize("number", [Number.of_all(8), Number(tuple(range(8)), True), Number((7, 2, 5, 4, 6), True)])
def test_relaxed_moves_keep_within_both_bounds_on_the_error(worst, left, number):
    circuit = random_circuit(5, 11, 90, 8)
    wanted, care = outputs_of(circuit, ROWS), np.random.RandomState(0).rand(len(ROWS), 8) < 0.9
    sample, limits = sample_of(wanted, care, with_values=True), ErrorLimits(worst, left, 0.0, number)
    for each in Annealer(generator(0)).run(circuit, sample, XAIG, HOT, limits=limits):
        found, right, others = outputs_of(each, ROWS) & care, wanted & care, number.others(8)
        errors = abs(value_of(found, number) - value_of(right, number))
        np.testing.assert_array_equal(found[:, others], right[:, others])
        assert errors.max() <= worst
        assert min(left, 1) <= errors.sum() <= left
        assert measured(each, specification(ROWS, wanted, care), number)[1:3] == (errors.max(), errors.sum())


@every_library
@pytest.mark.parametrize("timed", [False, True])
def test_windows_keep_the_function_and_the_depth(library, timed):
    start = circuit = library.mapped(random_circuit(6, 40, 300, 12))
    episodes = Episodes(None, Goal(library, False, *[np.inf] * 3), generator(0), new_progress().counts)
    for _ in range(3):
        circuit = episodes.in_windows(circuit, 3 * 10**7, start.depth if timed else None).last
    rows = np.random.RandomState(0).rand(4000, 40) < 0.5
    np.testing.assert_array_equal(outputs_of(circuit, rows), outputs_of(start, rows))
    assert len(circuit) < len(start)
    assert circuit.depth <= start.depth or not timed


@pytest.mark.parametrize("has_xor", [False, True])
def test_balancing_cuts_the_depth_of_a_chain_of_carries(has_xor):
    start, rows = adder(16), np.random.RandomState(0).rand(4000, 32) < 0.5
    flatter = balanced(balanced(start, has_xor), has_xor)
    np.testing.assert_array_equal(numbers(outputs_of(flatter, rows)), numbers(rows[:, :16]) + numbers(rows[:, 16:]))
    assert flatter.depth <= 0.6 * start.depth
