"""Rows that belong together stay on one side of the split."""

from dataclasses import replace

import numpy as np
import pytest

from cgpcore.tasks.arrangement import conditions, positions
from cgpcore.tasks.dataset import Dataset, Rows

RNG = np.random.default_rng(0)
T, NOISE = np.arange(320.0), RNG.normal(size=320)
REPEATED = RNG.permutation(np.repeat(RNG.uniform(size=(32, 2)), 10, axis=0))


def table(x, y):
    x = x.reshape(len(y), -1)
    return Dataset(Rows(x, y), tuple("abc"[: x.shape[1]]), "y")


def test_rows_have_one_condition_only_if_their_features_are_equal():
    x = RNG.integers(-2, 3, (2000, 4)) * RNG.choice([-1.0, 1.0], (2000, 4))
    wanted = np.unique(x + 0.0, axis=0, return_inverse=True)[1].ravel()
    assert len(set(zip(conditions(x), wanted, strict=True))) == wanted.max() + 1 == conditions(x).max() + 1


@pytest.mark.parametrize("seed", range(3))
def test_a_conditions_rows_stay_on_one_side(seed):
    train, test = table(REPEATED, NOISE).split(seed)
    assert (len(train.y), len(test.y)) == (240, 80)
    assert not set(train.x[:, 0]) & set(test.x[:, 0])


@pytest.mark.parametrize("order", [np.arange(320), RNG.permutation(320)])
def test_a_random_walk_is_split_in_blocks_even_if_its_rows_are_shuffled(order):
    tested = np.sort(table(T[order], NOISE.cumsum()[order]).split(0)[1].x[:, 0])
    assert len(tested) == 80
    assert np.count_nonzero(np.diff(tested) > 1) <= 3


@pytest.mark.parametrize(
    "task",
    [
        table(T, NOISE),
        table(T, np.exp(-(((T - 150) / 10) ** 2)) + 0.002 * NOISE),
        table(T, np.sin(T / 9)),
        table(T % 3, NOISE),
        replace(table(REPEATED, NOISE), keeps_related_rows=False),
    ],
)
def test_curves_with_plain_noise_few_conditions_and_benchmarks_are_split_by_rows(task):
    assert task.sides(5)[0].tolist() == np.random.RandomState(5).permutation(320)[:240].tolist()
    assert task.identity()[1] == [task.features, 240]


def test_another_split_is_another_problem():
    task = table(REPEATED, NOISE)
    assert task.identity()[1] != replace(task, keeps_related_rows=False).identity()[1]


def test_rows_that_were_sorted_by_the_target_are_no_series():
    x = RNG.uniform(size=(320, 2))
    y = x.sum(axis=1) + 0.01 * NOISE
    assert positions(x[np.argsort(y)], np.sort(y)) is None
