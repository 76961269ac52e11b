import numpy as np
import pytest

import naive
from cgpcore.expressions.functions import FUNCTIONS
from cgpcore.expressions.notation import stored_text
from cgpcore.graph.genome import draw_genes
from cgpcore.graph.packed import load, packed
from cgpcore.objectives.formulas.scores import reuse
from cgpcore.objectives.loops import applier
from cgpcore.objectives.objective import INVALID
from searches import dataset, finish, next_generation, noisy_dataset, start

SPECIAL = [0.0, 1.0, 2.0, 3.0, 0.5, np.inf, np.nan, 5e-324, 1e-310, 1e308, 709.7, 709.8, 745.0, 746.0, 2.0**53, np.pi]
SPECIAL = np.array([*SPECIAL, np.pi / 2, 1 + 2.0**-52, 1 - 2.0**-53, 1e13, 1e22])


def whole_range(rng, size):
    bits = rng.integers(0, 2**64, size, np.uint64).view(float)
    magnitudes = rng.choice([-1, 1], size) * 10.0 ** rng.uniform(-3, 15, size)
    return np.concatenate(
        [bits, magnitudes, rng.uniform(-1, 1, size), rng.uniform(-750, 750, size), rng.integers(-9, 9, size)]
    )


def applied(name, a, b):
    applier([FUNCTIONS[name]])(0, out := np.empty_like(a), a, b, b)
    return out


@pytest.mark.parametrize("name", FUNCTIONS)
@np.errstate(all="ignore")
def test_each_function_agrees_with_numpy_over_the_whole_range(name):
    rng, special = np.random.default_rng(list(FUNCTIONS).index(name)), np.append(SPECIAL, -SPECIAL)
    a = np.append(np.repeat(special, len(special)), whole_range(rng, 20_000))
    b = np.append(np.tile(special, len(special)), rng.permutation(whole_range(rng, 20_000)))
    ours, theirs = applied(name, a, b), naive.NUMPY[name](*(a, b)[: FUNCTIONS[name].arity])
    np.testing.assert_allclose(ours, theirs, rtol=5e-13 if name == "pow" else 2e-15, atol=1e-323)
    if name not in ("min", "max"):  # NumPy leaves open which of 0 and -0 these give.
        assert (np.signbit(ours) == np.signbit(theirs))[~np.isnan(theirs)].all()


@pytest.mark.parametrize("scaling", [True, False])
@pytest.mark.parametrize("scale", [1e-100, 1.0, 1e40])
def test_random_expressions_have_the_loss_that_numpy_gives(scaling, scale):
    data = noisy_dataset(rows=700)
    data = dataset(data.rows.x * [1, scale, 1 / scale], data.rows.y)
    search = start(data, nodes=12, linear_scaling=scaling, constants=True, constant_count=2).search
    train, genome, agreed, invalid = data.split(0)[0], search.genome, 0, 0
    for _ in range(400):
        draw_genes(genome, search.rng)
        values, length = naive.individual(search.objective, packed(genome), genome.constants, train.x)
        expected, loss = naive.relative_loss(values, train.y, scaling), search.objective.loss(np.inf)
        invalid += not expected < INVALID
        if length > 32 or not expected < INVALID:
            assert loss == INVALID * length
        agreed += length > 32 or not expected < INVALID or loss == pytest.approx(expected, rel=1e-7)
    assert invalid > 50
    assert agreed >= 396  # The sine of a huge exponential hangs on the last bit.


@pytest.mark.parametrize("kind", ["cgp-gomea", "gp-gomea"])
@pytest.mark.parametrize("scaling", [True, False])
def test_mixing_never_makes_an_individual_worse_and_no_shortcut_misjudges_one(kind, scaling):
    data = noisy_dataset(rows=1500)
    functions = ["add", "sub", "mul", "div", "max", "sqrt", "log"]
    settings = {"functions": functions, "linear_scaling": scaling, "constants": True, "optimize_constants": True}
    search = start(data, kind, population=40, **settings).search
    train = data.split(0)[0]
    for _ in range(4):
        population = next_generation(search)
        assert (population.parents.loss <= population.children.loss).all()
        for genes, constants, loss in zip(*population.parents.fields().values(), strict=True):
            values, length = naive.individual(search.objective, genes, constants, train.x)
            expected = naive.relative_loss(values, train.y, scaling)
            assert loss == pytest.approx(
                expected if length <= 32 and expected < INVALID else INVALID * length, rel=1e-6
            )


def test_rows_beyond_the_cache_are_scored_like_the_others():
    data = noisy_dataset(rows=160_000)
    run = start(data, "cgp-gomea", budget={"evaluations": 150}, population=20, max_length=150, functions=["add", "mul"])
    run.advance()
    assert run.search.objective.evaluator.fitness.columns.cached_rows < data.training_size
    assert run.search.counts.loss == pytest.approx(run.outcome()["loss"], rel=1e-9)


@pytest.mark.parametrize(("offset", "unit"), [(1.7e9, 1.0), (0.0, 1e-30), (1.7e9, 1e100)])
def test_timestamps_and_tiny_targets_fit_exactly(offset, unit):
    x = np.random.default_rng(0).uniform(1, 100, (100, 2)) + np.array([offset, 0])
    outcome = finish(
        dataset(x, unit * (x[:, 0] - offset + x[:, 1])), "cgp-gomea", budget={"iterations": 5}, population=100
    )
    assert outcome["stop_reason"] == "solved"
    assert outcome["test_r2"] > 1 - 1e-9


def test_a_formula_that_is_good_only_by_rounding_is_never_reported():
    x = np.random.default_rng(0).uniform(1, 2, (200, 2)) * [1, 1e3]
    noise = x[:, 0] + x[:, 1] - x[:, 1] - x[:, 0]
    outcome = finish(dataset(x, noise), "cgp-anneal", budget={"evaluations": 30_000}, functions=["add", "sub"])
    assert outcome["train_r2"] < 0.2


def test_length_and_reuse_count_the_unfolded_tree():
    search = start(noisy_dataset(), "cgp-gomea", rows=1, columns=3, functions=["add", "mul"]).search
    objective = search.objective
    formula = objective.frame.expression(load(search.genome, np.array([1, 0, 0, 1, 3, 3, 0, 4, 3, 5])))
    objective.decode(objective.program)
    assert stored_text(formula) == "x0 * x0 * (x0 * x0) + x0 * x0"
    assert objective.program.totals["length"] == 11 + 1
    assert reuse(formula, noisy_dataset().rows.x) == 3
