"""Whether `CGPRegressor` is honest under each sort of noise, by simulation, with its default settings.

    python benchmarks/evidence.py coverage|noise [--runs 100] [--evaluations 30000] [--seed 0] [--sorts plain,relative]

`coverage` fits noisy laws, and counts how often 95% intervals hold the true constants and new measurements, in the runs
that find the right form. The target is 90 to 98%. `noise` fits tables whose target has nothing to do with the features,
and counts the runs that report anything but a constant. The target is at most 5%.
"""

import argparse
import re
import warnings

import numpy as np
from scipy.signal import lfilter
from scipy.stats import t as student

from cgplab import CGPRegressor

SORTS = ("plain", "relative", "replicated", "correlated")
LAWS = (
    # The form as it is printed, the number of features, and the law with constants a and b.
    ("# * x0 + #", 1, lambda x, a, b: a * x[:, 0] + b),
    ("# * exp(-# * x0)", 1, lambda x, a, b: b * np.exp(-a / 8 * x[:, 0])),
    ("# * x0 * x1**2", 2, lambda x, a, b: a * x[:, 0] * x[:, 1] ** 2),
)
NEW_ROWS = 200


def features(sort, count, rng):
    """The first feature rises along the rows, as time does."""
    conditions, replicates = (rng.integers(8, 20), rng.integers(3, 11)) if sort == "replicated" else (0, 1)
    conditions = conditions or rng.integers(50, 300)
    x = np.column_stack([np.linspace(1, 6, conditions), rng.uniform(1, 6, (conditions, count - 1))])
    return np.repeat(x, replicates, axis=0), replicates


def unit_noise(sort, rows, replicates, rng, walks=False):
    """Of variance 1, unless it is a random walk."""
    own = rng.normal(size=rows)
    if sort == "replicated":
        share = rng.choice([0, 0.5, 0.9, 0.999])
        return (1 - share) ** 0.5 * own + share**0.5 * np.repeat(rng.normal(size=rows // replicates), replicates)
    if sort == "correlated":
        if walks and rng.random() < 0.5:
            return own.cumsum()
        correlation = rng.uniform(0.5, 0.95)
        own[1:] *= (1 - correlation**2) ** 0.5
        return lfilter([1], [1, -correlation], own)
    return own


def coverage(sort, run, rng, evaluations):
    """None if the form is wrong."""
    form, count, law = LAWS[run % len(LAWS)]
    a, b = rng.uniform(2, 6), rng.uniform(8, 20)
    x, replicates = features(sort, count, rng)
    new = rng.uniform(x.min(axis=0), x.max(axis=0), (NEW_ROWS, count))
    true, true_new = law(x, a, b), law(new, a, b)
    sizes = [0.05 * values if sort == "relative" else 0.04 * true.std() for values in (true, true_new)]
    model = CGPRegressor(evaluations=evaluations, random_state=run)
    model.fit(x, true + sizes[0] * unit_noise(sort, len(x), replicates, rng))
    if re.sub(r"\d+\.\d+", "#", model.formula_) != form:
        return None
    truths = [a / 8, b] if "exp" in form else [a, b][: form.count("#")]
    quantile = student.ppf(0.975, model.uncertainty_[0]["degrees_of_freedom"])
    found = sorted((abs(each["value"]), each["standard_error"]) for each in model.constants_)
    covered = [abs(value - truth) < quantile * error for (value, error), truth in zip(found, truths, strict=True)]
    lower, upper = model.predict_interval(new)
    measured = true_new + sizes[1] * rng.normal(size=NEW_ROWS)
    return np.mean(covered), np.mean((lower < measured) & (measured < upper))


def is_false_law(sort, run, rng, evaluations):
    x, replicates = features(sort, (1, 1, 2, 4)[run % 4], rng)
    noise, level = unit_noise(sort, len(x), replicates, rng, walks=True), rng.choice([0, 10])
    y = 10 * np.exp(0.2 * noise) if sort == "relative" else level + noise
    return "x" in CGPRegressor(evaluations=evaluations, random_state=run).fit(x, y).expression_


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", choices=("coverage", "noise"))
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--evaluations", type=int, default=30_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sorts", default=",".join(SORTS))
    arguments = parser.parse_args()
    for sort in arguments.sorts.split(","):
        measure = coverage if arguments.work == "coverage" else is_false_law
        results = [
            measure(sort, run, np.random.default_rng([arguments.seed, SORTS.index(sort), run]), arguments.evaluations)
            for run in range(arguments.runs)
        ]
        if arguments.work == "noise":
            print(f"{sort}: a law in {sum(results)} of {len(results)} runs ({np.mean(results):.1%})", flush=True)
        else:
            right = [each for each in results if each]
            constants, predictions = np.mean(right, axis=0)
            shares = f"constants {constants:.1%}, predictions {predictions:.1%}"
            print(f"{sort}: the right form in {len(right)} of {len(results)} runs; {shares}", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
