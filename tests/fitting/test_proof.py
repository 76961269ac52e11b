"""The SAT solver's answers, against simulation of every row."""

import math
import signal
import threading

import numpy as np
import pytest

from cgpcore.circuits.builder import Builder
from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.libraries import GateLibrary
from cgpcore.circuits.specification import counting_inputs
from cgplab.fitting import proof
from cgplab.fitting.proof import Proof, prove
from naive_circuits import random_circuit


def multiplier(bits, swapped):
    builder = Builder(2 * bits)
    a, b = (builder.inputs[:bits], builder.inputs[bits:])[:: -1 if swapped else 1]
    total = [0] * bits
    for shift, factor in enumerate(b):
        carry = 0
        for i in range(shift, bits):
            term = builder.and_(factor, a[i - shift])
            total[i], carry = builder.xor(builder.xor(total[i], term), carry), builder.majority(total[i], term, carry)
    return builder.circuit(total)


@pytest.mark.parametrize("seed", range(20))
def test_the_miter_finds_exactly_the_outputs_that_differ(seed):
    first = random_circuit(seed, 14, 120, 6)
    second = GateLibrary.named(["nand"]).mapped(first)
    gates = second.gates.copy()
    gates[np.random.RandomState(seed).randint(len(gates)), 0] = 1
    second, miter = Circuit(14, gates, second.outputs), proof._Miter(14)
    pairs = zip(miter.add(first, sweep=False), miter.add(second, sweep=True), strict=True)
    values = zip(*(each.simulate(counting_inputs(14), 2**2**14 - 1) for each in (first, second)), strict=True)
    assert [miter.differ(*pair) for pair in pairs] == [a != b for a, b in values]


def test_a_difference_on_one_row_among_trillions_is_found():
    builder = Builder(48)
    row = tuple(i % 3 == 0 for i in range(48))
    rare = builder.all_of([literal ^ (not bit) for literal, bit in zip(builder.inputs, row, strict=True)])
    assert prove(builder.circuit([rare]), builder.circuit([0]), 60) == Proof("different", row)


def test_a_proof_that_runs_out_of_time_has_no_answer():
    assert prove(multiplier(4, False), multiplier(4, True), 60).answer == "equal"
    assert prove(multiplier(32, False), multiplier(32, True), 0.5).answer == "unknown"


def test_ctrl_c_ends_a_proof_without_an_answer():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
        assert prove(multiplier(32, False), multiplier(32, True), math.inf).answer == "unknown"
    finally:
        signal.signal(signal.SIGINT, before)
