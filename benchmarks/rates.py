"""Rates from one noisy series on ODEBench (d'Ascoli et al. 2024), beside tuned PySINDy.

    python benchmarks/rates.py ODEFORMER [--seconds 30] [--subset all|tuning|held-out] [--ids 1,2] [--no-peer]

ODEFORMER is a checkout of github.com/sdascoli/odeformer. Each system is simulated from its first start at 150 times
from 0 to 10, and every value is multiplied by 1 + 0.02 × normal noise. A method sees nothing else. It succeeds if its
rates, simulated by SciPy from the second start, reach a variance-weighted R² over 0.9 against the true trajectory.
The systems whose number is a multiple of 3 are the ones that the search was tuned on. The budget is processor time.
The peer needs `pip install pysindy`.
"""

import argparse
import itertools
import json
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.integrate import odeint
from sklearn.metrics import r2_score
from threadpoolctl import threadpool_limits

from cgpcore.catalogue import BUILT_IN
from cgpcore.expressions.parsing import parse
from cgpcore.expressions.written import WrittenFormula
from cgpcore.runs.run import Budget, Run
from cgpcore.runs.settings import resolve
from cgpcore.tasks.dataset import Dataset, Rows
from cgplab.models.printing import published

TIMES = np.linspace(0, 10, 150)
MOST_CALLS = 20_000


def simulated(rates, start, tolerance=1e-7):
    """NaN if it fails, or needs too many steps."""
    calls = itertools.count()

    def slopes(state, _):
        if next(calls) > MOST_CALLS or not np.abs(state).max() < 1e8:
            raise OverflowError
        return rates(state)

    try:
        states, facts = odeint(
            slopes, start, TIMES, rtol=tolerance, atol=tolerance / 100, full_output=True, mxstep=5000
        )
        if facts["message"] == "Integration successful.":
            return states
    except OverflowError:
        pass
    return np.full((len(TIMES), len(start)), np.nan)


def score(truth, values):
    return r2_score(truth, values, multioutput="variance_weighted") if np.isfinite(values).all() else -np.inf


def true_rates(system):
    names = [f"x_{i}" for i in range(system["dim"])]
    formulas = [WrittenFormula(text.replace("Abs", "abs")).expression(names) for text in system["substituted"][0]]
    return lambda state: [each.values(state[None])[0] for each in formulas]


def by_cgplab(states, seconds, seed):
    names = tuple(f"x{i}" for i in range(states.shape[1]))
    task = Dataset(Rows(TIMES[:, None], states), ("t",), names[0], 0.0, targets=names, time="t")
    kind = BUILT_IN.kinds["cgp-laws", task.family]
    run = Run(kind.start(task, resolve(kind.settings(BUILT_IN), {})[0], seed, BUILT_IN), Budget())
    began = time.process_time()
    while time.process_time() - began < seconds and not run.advance(0.01):
        pass
    expression = parse(run.outcome()["expression"], len(names) + 1)
    text = "; ".join(published(expression, [*names, "t"], 3))
    return lambda state: expression.outputs(np.append(state, 0.0)[None])[0], text


def by_pysindy(states):
    """The best of a grid of libraries, derivatives and thresholds, by the BIC of its simulation of the noisy series."""
    import pysindy

    count, fits = states.shape[1], {}
    derivatives = [pysindy.FiniteDifference()] + [
        pysindy.SmoothedFiniteDifference(smoother_kws={"window_length": window}) for window in (7, 15, 31)
    ]
    for method, degree, has_waves in itertools.product(derivatives, (1, 2, 3), (False, True)):
        slopes, smooth = method(states, TIMES), np.asarray(method.smoothed_x_)
        polynomials = pysindy.PolynomialLibrary(degree).fit(smooth)

        def terms(x, powers=polynomials.powers_, has_waves=has_waves):
            monomials = np.prod(x[..., None, :] ** powers, axis=-1)
            return np.concatenate([monomials, np.sin(x), np.cos(x)], axis=-1) if has_waves else monomials

        for threshold in (0.001, 0.01, 0.03, 0.1, 0.3, 1.0):
            weights = pysindy.STLSQ(threshold, alpha=0.05).fit(terms(smooth), np.asarray(slopes)).coef_
            fits[id(method), degree, has_waves, (weights != 0).tobytes()] = weights, terms, smooth[0]

    def bic(fit):
        weights, terms, start = fit
        errors = np.square(simulated(lambda state: weights @ terms(state), start, 1e-5) - states).mean(axis=0)
        value = len(TIMES) * np.log(errors).sum() + np.count_nonzero(weights) * np.log(len(TIMES) * count)
        return value if np.isfinite(value) else np.inf

    weights, terms, _ = min(fits.values(), key=bic)
    return lambda state: weights @ terms(state)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("odeformer", type=Path)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--subset", choices=("all", "tuning", "held-out"), default="all")
    parser.add_argument("--ids", type=lambda text: [*map(int, text.split(","))])
    parser.add_argument("--noise", type=float, default=0.02)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-peer", action="store_true")
    given = parser.parse_args()
    systems = json.loads((given.odeformer / "odeformer/odebench/strogatz_extended.json").read_text())
    systems = [each for each in systems if given.subset != ("held-out" if each["id"] % 3 == 0 else "tuning")]
    systems = [each for each in systems if not given.ids or each["id"] in given.ids]
    by_cgplab(np.exp(-TIMES)[:, None], 0.01, 0)  # Compiles.
    scores = []
    for system in systems:
        seen, unseen = (simulated(true_rates(system), start, 1e-9) for start in system["init"])
        assert np.isfinite([seen, unseen]).all(), system["id"]
        noise = np.random.default_rng([given.seed, system["id"]]).standard_normal(seen.shape)
        states = seen * (1 + given.noise * noise)
        rates, text = by_cgplab(states, given.seconds, given.seed)
        found = [rates] if given.no_peer else [rates, by_pysindy(states)]
        scores.append([score(unseen, simulated(each, system["init"][1])) for each in found])
        print(f"{system['id']:>2}", *(f"{max(each, -9):7.3f}" for each in scores[-1]), text, flush=True)
    for name, count in zip(("cgplab", "PySINDy"), (np.array(scores) > 0.9).sum(axis=0), strict=False):
        print(f"{name}: R² over 0.9 from a new start on {count} of {len(scores)}, {count / len(scores):.0%}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1), np.errstate(all="ignore"):
        main()
