"""Series of known systems, made by SciPy."""

import numpy as np
from scipy.integrate import solve_ivp

from cgpcore.tasks.dataset import Dataset, Rows


def lotka(_, state):
    prey, pred = state
    return [1.1 * prey - 0.4 * prey * pred, 0.1 * prey * pred - 0.4 * pred]


def solved(rates, start, times):
    return solve_ivp(rates, times[[0, -1]], start, "DOP853", times, rtol=1e-11, atol=1e-13).y.T


def series_task(times, states, names="xyz", test_fraction=0.25):
    names = tuple(names[: states.shape[1]])
    return Dataset(Rows(times[:, None], states), ("t",), names[0], test_fraction, targets=names, time="t")


def noisy_task(rates, start, times, noise=0.02, seed=0, **options):
    states = solved(rates, start, times)
    return series_task(times, states * np.random.default_rng(seed).normal(1, noise, states.shape), **options)
