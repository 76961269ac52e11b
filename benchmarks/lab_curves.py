"""`CGPRegressor` with its defaults on the curves of a laboratory, on one core.

    python benchmarks/lab_curves.py curves|held-out|nist|empirical [--data FOLDER] [--seconds S] [--only NAME ...]

`curves` and `held-out` count true forms. A curve has 120 rows, with normal noise of 0.5% of its standard deviation.
`nist` counts sines in NIST's sets, of which only ENSO is periodic; FOLDER has `NAME.csv` and `certified.csv`.
`empirical` looks for the law on the front in EmpiricalBench; FOLDER is `src/data/empirical_bench` of the repository
MilesCranmer/pysr_paper. As in that paper, some targets are given as logarithms, unless `--plain` is set.
"""

import argparse
import re
import warnings
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy.optimize import least_squares

from cgpcore.expressions.functions import FUNCTIONS
from cgpcore.expressions.parsing import parse
from cgpcore.expressions.written import WrittenFormula
from cgpcore.formulas.round_numbers import round_number
from cgplab import CGPRegressor

REFERENCE = Path(__file__).parent / "reference"
CURVES = {"curves": REFERENCE / "lab_curves.csv", "held-out": REFERENCE / "held_out_curves.csv"}
ROWS, NOISE, NAMES = 120, 0.005, "abcdfghij"
LAWS = {
    # The law in the features x0, x1, …, and how many constants it has to fit.
    "hubble": ("450*x0", 1),
    "kepler": ("365*x0**1.5", 1),
    "newton": ("6.67408e-11*x1*x2/x0**2", 1),
    "planck": ("1.4745e-50*x0**3*exp(-4.79924e-11*x0/x1)/(1 - exp(-4.79924e-11*x0/x1))", 2),
    "leavitt": ("15.65 - 0.905*log(x0)", 2),
    "schechter": ("8e-12*(x0/2.5e8)**-1.2*exp(-x0/2.5e8)", 3),
    "bode": ("0.4 + 0.3*exp(0.693*x0)", 3),
    "ideal_gas": ("8.314*x0*x1/x2", 1),
    "rydberg": ("1/(1.097e7*(1/x0**2 - 1/x1**2))", 1),
}


def values(text, names, columns):
    return WrittenFormula(text).expression(names, FUNCTIONS).values(np.column_stack(np.broadcast_arrays(*columns)))


def has_true_form(text, x, truth, most_constants):
    """Whether the formula, with its numbers fitted anew, equals the noise-free values to 1e-7."""
    expression = parse(text, x.shape[1])
    free = [i for i, step in enumerate(expression.steps) if isinstance(step, float) and not round_number(step)]

    def errors(factors):
        steps = list(expression.steps)
        for i, factor in zip(free, factors, strict=True):
            steps[i] *= float(factor)
        found = replace(expression, steps=tuple(steps)).values(x)
        return np.clip(np.nan_to_num((found - truth) / truth.std(), nan=1e3), -1e3, 1e3)

    if not 0 < len(free) <= most_constants:
        return False
    best = least_squares(errors, np.ones(len(free)), x_scale="jac", xtol=1e-15, ftol=1e-15, gtol=1e-15, max_nfev=200)
    return bool(np.sqrt(np.mean(best.fun**2)) < 1e-7)


def fitted(x, y, arguments):
    return CGPRegressor(seconds=arguments.seconds, n_jobs=1, random_state=arguments.seed).fit(x, y)


def curve(problem, arguments):
    constants = [float(each) for each in problem.constants.split(";")]
    x = (np.geomspace if problem.spacing == "log" else np.linspace)(problem.low, problem.high, ROWS)
    truth = values(problem.formula, ["x", *NAMES[: len(constants)]], [x, *constants])
    y = truth + np.random.default_rng(arguments.seed).normal(0, NOISE * truth.std(), ROWS)
    model = fitted(x[:, None], y, arguments)
    return has_true_form(model.expression_, x[:, None], truth, len(constants) + 1), model.formula_


def nist(problem, arguments):
    x = pd.read_csv(arguments.data / f"{problem.name}.csv")
    y = x.pop("y")
    model = fitted(x, y, arguments)
    has_sine, squares = bool(re.search(r"\b(sin|cos)\(", model.formula_)), np.sum((model.predict(x) - y) ** 2)
    return has_sine == (problem.name == "ENSO"), f"{squares / problem.RSS:.3g} of the certified error: {model.formula_}"


def empirical_rows(problem, folder):
    """The features and the target: measured, or drawn with the seed and the noise that the benchmark prescribes."""
    if "data" in problem:
        if "csv" not in problem["data"]:
            return np.array([*problem["data"]["inputs"].values()], float).T, np.array(problem["data"]["target"])
        x, y = pd.read_csv(folder / problem["data"]["csv"]["filename"]).to_numpy().T
        return (10**x if problem["key"] == "leavitt" else x)[:, None], y
    rng = np.random.RandomState(np.frombuffer(sha256(problem["key"].encode()).digest(), np.uint32))
    recipe, columns = problem["data_generator"], []
    if "ranges" not in recipe:
        pairs = [(lower := rng.randint(1, 7), rng.randint(lower + 1, 8)) for _ in range(recipe["size"])]
        columns = list(np.array(pairs, float).T)
    for low, high, *spacing in recipe.get("ranges", {}).values():
        low, high, share = float(low), float(high), rng.rand(recipe["size"])
        columns.append(low + (high - low) * share if spacing == ["linear"] else low * (high / low) ** share)
    noise = 0.1 if recipe["noise"]["scale"] == "None" else recipe["noise"]["scale"]
    truth = values(LAWS[problem["key"]][0], [f"x{i}" for i in range(len(columns))], columns)
    y = truth * (1 + noise * rng.randn(recipe["size"]))
    return np.column_stack(columns)[y > 0], y[y > 0]  # Planck's law leaves the range of floats on a few rows.


def empirical(problem, arguments):
    (x, y), (law, constants) = empirical_rows(problem.recipe, arguments.data), LAWS[problem.name]
    truth = values(law, [f"x{i}" for i in range(x.shape[1])], x.T)
    if problem.recipe.get("plot", {}).get("yscale") == "log" and not arguments.plain:
        y, truth = np.log(y), np.log(truth)
    model = fitted(x, y, arguments)
    found = [entry for entry in model.front_ if has_true_form(entry["expression"], x, truth, constants + 1)]
    return bool(found), f"{found[0]['expression'] if found else 'not on the front'}; selected {model.formula_}"


def problems_of(arguments):
    if arguments.work == "nist":
        return nist, pd.read_csv(arguments.data / "certified.csv")
    if arguments.work == "empirical":
        recipes = yaml.safe_load((arguments.data / "equations.yml").read_text())["problems"].values()
        return empirical, pd.DataFrame({"name": each["key"], "recipe": each} for each in recipes if each["key"] in LAWS)
    return curve, pd.read_csv(CURVES[arguments.work])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", choices=(*CURVES, "nist", "empirical"))
    parser.add_argument("--data", type=Path, default=Path("../shared/data/nist"))
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--plain", action="store_true")
    arguments = parser.parse_args()
    (run, problems), hits = problems_of(arguments), []
    for problem in problems.itertuples():
        if not arguments.only or problem.name in arguments.only:
            is_right, remark = run(problem, arguments)
            hits.append(is_right)
            print(f"{'right' if is_right else 'WRONG'}  {problem.name}: {remark}", flush=True)
    print(f"{arguments.work}: {sum(hits)} of {len(hits)} in {arguments.seconds:g} s each")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
