"""`CGPRegressor` by SRBench's protocol of 2021, on one core, beside the published results.

    python benchmarks/laws.py exact|noisy|units|strogatz|tables [--data FOLDER] [--part tuning|held-out|new]

FOLDER has `strogatz/NAME.csv` and `pmlb/NAME.tsv.gz`; the Feynman rows are drawn here. The results are counted for each
of the parts that `held_out.py` tells apart, and `--list` prints those parts and makes no run. With `--log FILE`,
finished runs are kept there and not made again.
"""

import argparse
import json
import signal
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from cgplab.problems.suites.listings import listed
from held_out import NEW, TUNING, parts_of_laws, parts_of_tables
from srbench.regressor import Entry, formula, get_population

REFERENCE = Path(__file__).parent / "reference"
SEEDS = (23654, 15795, 860, 5390, 16850)
MOST_ROWS, SIMPLIFY_SECONDS = 10_000, 10
BASE_UNITS = ("m", "s", "kg", "K", "A")  # The file counts volts as a base unit. Amperes are as independent of the rest.
WORKS = {
    # The seconds, the noise, and the column of the published rates.
    "exact": (10, 0.0, "solved_feynman"),
    "noisy": (10, 0.01, "solved_feynman"),
    "units": (30, 0.0, None),
    "strogatz": (10, 0.0, "solved_strogatz"),
    "tables": (30, 0.0, None),
}


def parsed(text, names):
    return sympy.sympify(
        text, {"arcsin": sympy.asin, "arccos": sympy.acos} | {name: sympy.Symbol(name) for name in names}
    )


def rounded(expression):
    floats = expression.atoms(sympy.Float)
    return expression.xreplace({each: 0 if abs(each) < 1e-4 else sympy.Float(round(each, 3), 3) for each in floats})


def simplifies_to_constant(expression):
    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(SIMPLIFY_SECONDS)
    try:
        return not sympy.simplify(expression).free_symbols
    except TimeoutError:
        return False
    finally:
        signal.alarm(0)


def recovery(found, truth, x):
    """Whether truth - model or model / truth is constant on the rows, and whether SymPy can also show that."""
    found, truth = rounded(found), rounded(truth)
    symbols, rows = sympy.symbols(list(x.columns)), x.to_numpy()[:200].T
    wanted, got = (sympy.lambdify(symbols, each)(*rows) for each in (truth, found))
    equal = [truth - found] * bool(np.std(wanted - got) < 1e-9 * np.std(wanted))
    equal += [found / truth] * bool(np.std(got / wanted) < 1e-9 * abs(np.mean(got / wanted)))
    return bool(equal), any(map(simplifies_to_constant, equal))


def unit(exponents):
    return "*".join(f"{base}^{power}" for base, power in zip(BASE_UNITS, exponents.split(), strict=True))


def law(problem, arguments, seed):
    if "variables" in problem:
        names, (lows, highs) = (
            problem.variables.split(";"),
            (np.array(problem[e].split(";"), float) for e in ("lows", "highs")),
        )
        x = pd.DataFrame(np.random.RandomState(problem.name).uniform(lows, highs, (13_334, len(names))), columns=names)
        y = sympy.lambdify(sympy.symbols(names), parsed(problem.formula, names))(*x.to_numpy().T)
    else:
        x = pd.read_csv(arguments.data / "strogatz" / f"{problem['name']}.csv")
        y = x.pop("target").to_numpy()
    x_train, x_test, y_train, y_test = train_test_split(x, y, train_size=0.75, random_state=seed)
    noise = np.random.RandomState(seed).normal(0, WORKS[arguments.work][1] * np.sqrt(np.mean(y_train**2)), len(y_train))
    units = None
    if arguments.work == "units":
        written = [*problem.units_m_s_kg_T_V.split(";"), problem.output_units]
        units = dict(zip([*x.columns, "target"], map(unit, written), strict=True))
    began = time.perf_counter()
    entry = Entry(arguments.seconds, seed, units=units).fit(x_train, pd.Series(y_train + noise, name="target"))
    seconds, found, score = (
        time.perf_counter() - began,
        formula(entry, list(x.columns)),
        r_squared(entry, x_test, y_test),
    )
    equal, shown = recovery(found, parsed(problem.formula, x.columns), x_test) if score > 0.5 else (False, False)
    return {"seconds": seconds, "test_r2": score, "recovered": shown, "equal": equal, "formula": str(found)}


def r_squared(entry, x, y):
    values = entry.regressor_.predict(x, entry.length_)
    return r2_score(y, values) if np.isfinite(values).all() else -np.inf


def size(entry, names):
    return sum(1 for _ in sympy.preorder_traversal(formula(entry, names)))


def table(problem, arguments, seed):
    """The selected formula or, if that has more nodes in SymPy than Operon's, the longest on the front that has not."""
    x = pd.read_csv(arguments.data / "pmlb" / f"{problem['name']}.tsv.gz", sep="\t")
    y = x.pop("target").to_numpy(float)
    x_train, x_test, y_train, y_test = train_test_split(x.to_numpy(float), y, train_size=0.75, random_state=seed)
    x_train, y_train = x_train[:MOST_ROWS], y_train[:MOST_ROWS]
    scaler, mean, spread = StandardScaler().fit(x_train), y_train.mean(), y_train.std()
    began, names = time.perf_counter(), [f"x{i}" for i in range(x.shape[1])]
    entry = Entry(arguments.seconds, seed, max_length=round(1.1 * problem.operon_size))
    entry.fit(scaler.transform(x_train), (y_train - mean) / spread)
    seconds = time.perf_counter() - began
    entry = next(each for each in [entry, *get_population(entry)[::-1]] if size(each, names) <= problem.operon_size)
    score = r_squared(entry, scaler.transform(x_test), (y_test - mean) / spread)
    return {"seconds": seconds, "test_r2": score, "size": size(entry, names), "formula": str(formula(entry, names))}


def problems_of(work):
    if work == "tables":
        problems = pd.read_csv(REFERENCE / "srbench_tables.csv").rename(columns={"dataset": "name"})
        return problems.assign(part=parts_of_tables(problems.name))
    if work == "strogatz":
        problems = pd.read_csv(REFERENCE / "strogatz.csv")
        formulas = [parsed(text, ["x", "y"]) for text in problems.formula]
    else:
        problems = pd.DataFrame(listed("feynman").values()).query("in_srbench_116 == 'True'").reset_index(drop=True)
        formulas = [parsed(problem.formula, problem.variables.split(";")) for problem in problems.itertuples()]
    return problems.assign(part=parts_of_laws(formulas))


def chosen(problems, part):
    masks = {"tuning": problems.part == TUNING, "held-out": problems.part != TUNING, "new": problems.part == NEW}
    return problems[masks[part]] if part else problems


def summarise(work, runs, problems):
    _, noise, column = WORKS[work]
    runs = runs.merge(problems, on="name")
    for part, own in [*runs.groupby("part"), ("all", runs)]:
        if work == "tables":
            medians = own.groupby("name")[["test_r2", "operon", "size", "operon_size"]].median()
            hits, gap = medians.test_r2 > medians.operon, (medians.test_r2 - medians.operon).median()
            sizes = medians[["size", "operon_size"]].median()
            more = f"median gap {gap:+.4f}, median size {sizes['size']:.0f} against {sizes.operon_size:.0f}"
        else:
            hits, more = (
                own.recovered,
                f"{own.equal.sum()} equal on the rows, {(own.test_r2 > 0.999).sum()} over R² 0.999",
            )
        print(f"{work}, {part}: {hits.sum()} of {len(hits)} ({hits.mean():.0%}); {more}")
    failed, poor = (~np.isfinite(runs.test_r2)).sum(), (runs.test_r2 < -1).sum()
    print(f"Of {len(runs)} test scores {failed} are not finite and {poor} below -1; {runs.seconds.median():.1f} s")
    if column:
        published = pd.read_csv(REFERENCE / "srbench_laws.csv").query(f"noise == {noise}").nlargest(3, column)
        print(
            "Published, in an hour or more:",
            ", ".join(f"{m} {r:.0f}%" for m, r in published[["method", column]].values),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", choices=WORKS)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--part", choices=("tuning", "held-out", "new"))
    parser.add_argument("--every", type=int, default=1, help="take only every so many problems")
    parser.add_argument("--list", action="store_true")
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--seeds", type=int, default=1, choices=range(1, len(SEEDS) + 1))
    parser.add_argument("--log", type=Path)
    arguments = parser.parse_args()
    arguments.seconds = arguments.seconds or WORKS[arguments.work][0]
    problems, log = chosen(problems_of(arguments.work), arguments.part)[:: arguments.every], arguments.log
    if arguments.list:
        for part, names in problems.groupby("part").name:
            print(f"{part}: {len(names)} of {len(problems)}:", *names)
        return
    runs = [json.loads(line) for line in log.read_text().splitlines()] if log and log.exists() else []
    for seed in SEEDS[: arguments.seeds]:
        for _, problem in problems.iterrows():
            is_done = any((run["name"], run["seed"]) == (problem["name"], seed) for run in runs)
            if not is_done:
                result = (table if arguments.work == "tables" else law)(problem, arguments, seed)
                runs.append({"name": problem["name"], "seed": seed, "budget": arguments.seconds} | result)
                print(line := json.dumps(runs[-1]), flush=True)
                if log:
                    with log.open("a") as file:
                        print(line, file=file)
    summarise(arguments.work, pd.DataFrame(runs).drop(columns="formula"), problems)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
