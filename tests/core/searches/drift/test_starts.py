from itertools import permutations

import numpy as np
import pytest

from cgpcore.circuits.builder import Builder
from cgpcore.circuits.libraries import XAIG, GateLibrary
from cgpcore.searches.drift.starts import sums
from cgpcore.searches.drift.starts.orders import good_orders
from cgpcore.searches.drift.starts.recipes import Recipes
from naive_circuits import all_rows, numbers, outputs_of, random_circuit, random_function, specification

AIG = GateLibrary.named(["aig"])
ROWS = all_rows(8)
MIXED = ROWS[:, [5, 0, 3, 6, 1, 7, 2, 4]]


def bits(values, width):
    return values[:, None] >> np.arange(width) & 1 == 1


def starts(rows, wanted, care=None, library=XAIG, restart=0):
    recipes = Recipes(specification(rows, wanted, care).shuffled())
    made = [recipes.made(each, library, 10_000) for each in recipes.all(100, bool(restart), restart, seed=0)]
    return [each for each in (recipes.first(library), *made) if each is not None]


def functions():
    for seed, inputs in enumerate([1, 2, 3, 5, 7]):
        for cared in (1.0, 0.4):
            yield random_function(seed, inputs, 3, cared)[:3]
    counts = (ROWS[:, :5] ^ [True, False, False, True, False]).sum(axis=1)
    for wanted in (
        outputs_of(random_circuit(0, 8, 25, 4), ROWS),
        bits(counts * (1 + ROWS[:, 7]), 3),
        bits(np.full(len(ROWS), 2), 2),
    ):
        yield ROWS, wanted, np.ones_like(wanted)


@pytest.mark.parametrize(("rows", "wanted", "care"), list(functions()))
@pytest.mark.parametrize(("library", "restart"), [(AIG, 0), (XAIG, 1)])
def test_every_start_is_right_on_the_rows_that_matter(rows, wanted, care, library, restart):
    circuits = starts(rows, wanted, care, library, restart)
    assert len(circuits) >= 8
    for circuit in circuits:
        assert not ((outputs_of(circuit, rows) != wanted) & care).any()


@pytest.mark.parametrize(
    ("wanted", "gates"),
    [
        (bits(numbers(MIXED[:, :4]) * numbers(MIXED[:, 4:]), 8), 64),
        (bits(numbers(MIXED[:, :4]) + numbers(MIXED[:, 4:]), 5)[:, ::-1], 17),
        (bits(numbers(MIXED[:, :4]) * numbers(MIXED[:, 4:]), 8)[:, [3, 7, 0, 5, 1, 6, 4, 2]], 64),
        (np.sort(ROWS, axis=1), 38),
        ((MIXED[:, :4].any(axis=1) ^ MIXED[:, 4:].all(axis=1))[:, None], 7),
    ],
    ids=["product", "sum, highest bit first", "product, bits in any order", "sorter", "disjoint parts"],
)
def test_structure_is_found_whatever_the_order_of_the_signals(wanted, gates):
    assert min(map(len, starts(ROWS, wanted))) <= gates


def test_few_rows_of_many_inputs_have_a_start():
    rng = np.random.RandomState(0)
    rows, wanted = rng.rand(60, 40) < 0.5, rng.rand(60, 2) < 0.5
    [circuit] = starts(rows, wanted)
    np.testing.assert_array_equal(outputs_of(circuit, rows), wanted)


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_beam_finds_the_order_with_the_fewest_nodes(seed):
    rows = all_rows(5)
    wanted = outputs_of(random_circuit(seed, 5, 14, 2), rows)

    def nodes(order):
        table = wanted[np.argsort(numbers(rows[:, order]))].T
        levels = [{tuple(each ^ each[0]) for each in table.reshape(-1, 2 << level)} for level in range(5)]
        return sum(each[: len(each) // 2] != each[len(each) // 2 :] for level in levels for each in level)

    assert nodes(good_orders(specification(rows, wanted), 10)[0]) == min(map(nodes, permutations(range(5))))


@pytest.mark.parametrize("seed", range(5))
def test_a_weighted_sum_adds_modulo_its_width(seed):
    weights, builder = np.random.RandomState(seed).randint(-200, 200, 9).tolist(), Builder(8)
    outputs = sums.weighted_sum(builder, list(zip(builder.inputs, weights, strict=False)), weights[8], 7)
    found = numbers(outputs_of(builder.circuit(outputs), ROWS))
    np.testing.assert_array_equal(found, (ROWS @ weights[:8] + weights[8]) % 2**7)
