"""Tables from scikit-learn's generators and from physics: some to choose settings on, and others to try them on."""

import numpy as np
from sklearn import datasets

from cgpcore.tasks.dataset import Dataset, Rows
from cgplab.problems.problem import built_in_problem

ANNEALER = ("cgp-anneal", {"constants": True, "optimize_constants": True, "constant_range": [-3, 3]})


def physics(formula):
    """Each variable is uniform from 1 to 3, and the noise is a hundredth of the target's spread."""
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 3, (600, formula.__code__.co_argcount))
    y = formula(*x.T)
    return x, y + rng.normal(0, 0.01 * y.std(), len(y))


FOR_CHOOSING = {
    "friedman3": lambda: datasets.make_friedman3(600, noise=0.02, random_state=0),
    "linear": lambda: datasets.make_regression(600, 8, n_informative=5, noise=5, random_state=0),
    "doppler": lambda: physics(lambda f, v, c: f * np.sqrt((c + 3 + v) / (c + 3 - v))),
    "gaussian": lambda: physics(lambda x, mu, s: np.exp(-(((x - mu) / s) ** 2) / 2) / s),
    "cosines": lambda: physics(lambda a, b, p, q: np.sqrt(a**2 + b**2 - 2 * a * b * np.cos(p - q))),
}
UNSEEN = {
    "friedman1": lambda: datasets.make_friedman1(600, noise=0.5, random_state=0),
    "friedman2": lambda: datasets.make_friedman2(600, noise=5, random_state=0),
    "planck": lambda: physics(lambda nu, t, h: h * nu**3 / np.expm1(h * nu / t)),
    "oscillator": lambda: physics(lambda a, g, w, t: a * np.exp(-0.3 * g * t) * np.cos(w * t)),
}


def task_of(name):
    if make := (FOR_CHOOSING | UNSEEN).get(name):
        x, y = make()
        return Dataset(Rows(x, y), tuple(map(str, range(x.shape[1]))), "y")
    return built_in_problem(name).task
