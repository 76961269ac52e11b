"""What `drift` does for a netlist's depth, its XORs and its don't-cares; fronts; and relative errors."""

from itertools import pairwise
from random import Random

import numpy as np
import pytest

import naive
from cgpcore.circuits.builder import Builder, rebuilt
from cgpcore.circuits.circuit import XOR
from cgpcore.circuits.number import Number
from cgpcore.circuits.xors import with_xors
from cgpcore.runs.settings import SettingError
from cgpcore.searches.drift.balancing import balanced
from cgpcore.tasks.netlist import Netlist
from naive_circuits import adder, all_rows, outputs_of, random_circuit, value_of
from searches import finish, start


def netlist(circuit, **more):
    names = tuple(f"x{i}" for i in range(circuit.inputs)), tuple(f"y{i}" for i in range(len(circuit.outputs)))
    return Netlist(circuit, *names, **more)


def finished(task, evaluations=30_000, **given):
    return finish(task, "drift", 0, {"evaluations": evaluations}, **given)


def parities(inputs=24, outputs=12):
    """Each output is a chain of XORs of its own, so that much could be shared."""
    builder, random, ends = Builder(inputs), Random(0), []
    for _ in range(outputs):
        ends.append(0)
        for literal in random.sample(builder.inputs[:10], 7):
            ends[-1] = builder.xor(ends[-1], literal)
    return builder.circuit(ends)


FAST_ADDER = balanced(balanced(adder(6), True), True)


@pytest.mark.parametrize("gates", [{}, {"functions": ["xaig"]}])
def test_a_netlist_comes_back_no_deeper_unless_that_is_allowed(gates):
    kept, free = (finished(netlist(FAST_ADDER), **gates, **more) for more in ({}, {"max_depth": "none"}))
    assert kept["solved"]
    assert kept["extra"]["depth"] <= FAST_ADDER.depth < free["extra"]["depth"]
    assert free["active_nodes"] < kept["active_nodes"]


def test_in_other_gates_an_xor_counts_as_its_parts():
    outcome = finished(netlist(FAST_ADDER), functions=["aig"])
    assert outcome["solved"]
    assert outcome["extra"]["depth"] <= outcome["extra"]["max_depth"] == rebuilt(FAST_ADDER, has_xor=False).depth


def test_a_front_trades_gates_against_depth_and_the_result_is_its_smallest_within_the_given_depth():
    outcome, rows = finished(netlist(FAST_ADDER), 100_000, objective="front"), all_rows(12)
    front = outcome["extra"]["front"]
    assert len(front) >= 3
    assert all(a["depth"] < b["depth"] and a["gates"] > b["gates"] for a, b in pairwise(front))
    assert outcome["expression"] == [each for each in front if each["depth"] <= FAST_ADDER.depth][-1]["expression"]
    for entry in front:
        np.testing.assert_array_equal(naive.circuit_outputs(entry["expression"], rows), outputs_of(FAST_ADDER, rows))


@pytest.mark.parametrize("settings", [{"objective": "front", "functions": ["aig"]}, {"max_relative_error": 0.2}])
def test_a_restored_search_goes_on_as_the_first_does(settings):
    first, second = (start(netlist(adder(4)), "drift", **settings).search for _ in range(2))
    for search in (first, second):
        search.counts.max_evaluations = search.counts.max_iterations = 10**9
    for _ in range(40):
        first.advance(1)
    second.restore({name: array.copy() for name, array in first.state().items()})
    for search in (first, second) * 20:
        search.advance(1)
    assert first.solution() == second.solution()


def test_xors_that_are_written_as_ands_are_found_and_regrouped():
    given = rebuilt(parities(), has_xor=False)
    assert set(with_xors(given).gates[:, -1]) == {XOR}
    assert finished(netlist(given), 100_000, functions=["aig"])["active_nodes"] < 0.55 * len(given)


def carry_chain(bits=16):
    """Monotone, though it is written with XORs and multiplexers."""
    builder, carry = Builder(2 * bits), 0
    for a, b in zip(builder.inputs[:bits], builder.inputs[bits:], strict=True):
        carry = builder.mux(builder.xor(a, b), carry, a)
    return builder.circuit([carry])


@pytest.mark.parametrize(("circuit", "gates"), [(carry_chain(), "and or"), (rebuilt(parities(), False), "xor")])
def test_a_wide_netlist_is_put_into_incomplete_gates_that_can_express_it(circuit, gates):
    outcome, rows = (
        finished(netlist(circuit), 2000, functions=gates.split()),
        np.random.RandomState(0).rand(999, circuit.inputs) < 0.5,
    )
    np.testing.assert_array_equal(naive.circuit_outputs(outcome["expression"], rows), outputs_of(circuit, rows))
    assert "~" not in outcome["expression"]
    with pytest.raises(SettingError, match="no circuit of these gates"):
        start(netlist(adder(12)), "drift", functions=gates.split())


@pytest.mark.parametrize("number", [Number.of_all(6), Number((4, 0, 2, 1, 5), True)])
@pytest.mark.parametrize("share", [0.1, 0.29, 1.5])
def test_a_relative_bound_holds_on_every_row_and_so_a_zero_stays(number, share):
    circuit, rows = random_circuit(5, 10, 90, 6), all_rows(10)
    outcome = finished(netlist(circuit, number=number), 60_000, max_relative_error=share)
    right = value_of(outputs_of(circuit, rows), number)
    for entry in outcome["extra"]["front"]:
        errors = abs(value_of(naive.circuit_outputs(entry["expression"], rows), number) - right)
        assert not errors[right == 0].any()
        assert (errors[right != 0] / abs(right[right != 0])).max() == entry["worst_relative_error"] <= share
    assert outcome["extra"]["worst_error"] or share < 1
