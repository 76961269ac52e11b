"""Given forms: NIST's 27 problems beside lmfit, other forms without guesses, parts to be found, and shared constants.

python benchmarks/forms.py nist FOLDER     certified.csv and a table for each problem
python benchmarks/forms.py forms --seeds 3
python benchmarks/forms.py gaps
python benchmarks/forms.py coverage --seeds 100
    python benchmarks/forms.py sharing --seeds 100

The first two need `pip install lmfit`.
"""

import argparse
import csv
import json
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.stats import t as student

from cgpcore.expressions.forms import Form
from cgpcore.runs.run import Budget
from cgpcore.tasks.dataset import Dataset, Rows
from cgplab.errors import InputError
from cgplab.fitting.fit import fit
from cgplab.problems.problem import Problem

FORMS = {
    "A*exp(-t/tau)*cos(2*pi*f*t + phi) + c": ({"t": (0, 2e-6)}, (0.3, 7e-7, 6.1e6, 1, 0.02)),
    "low + (high - low)/(1 + 10**((logEC50 - t)*h))": ({"t": (-10, -4)}, (5, 98, -7.2, 1.3)),
    "A*t**n*exp(-E/(8.314*t))": ({"t": (300, 900)}, (3e7, 0.8, 42000)),
    "a/(t**5*(exp(b/t) - 1))": ({"t": (2e-7, 3e-6)}, (1.2e-16, 2.5e-6)),
    "A*(q*G/2 + t - E0)**2/((G/2)**2 + (t - E0)**2) + c": ({"t": (60, 60.3)}, (2, -2.7, 0.03, 60.15, 1)),
    "A*(eta/(1 + ((t - m)/w)**2) + (1 - eta)*exp(-log(2)*((t - m)/w)**2)) + b*t + c": (
        {"t": (26, 30)},
        (5000, 0.4, 28.4, 0.12, -20, 900),
    ),
    "A*exp(-((t - a)/u)**2) + B*exp(-((t - b)/v)**2) + C*exp(-((t - c)/w)**2) + d": (
        {"t": (1500, 1800)},
        (1, 1630, 12, 0.6, 1655, 10, 0.3, 1720, 25, 0.05),
    ),
    "D*ka/(ka - ke)*(exp(-ke*t) - exp(-ka*t))": ({"t": (0.1, 48)}, (12, 1.4, 0.09)),
    "K*exp(-exp(r*exp(1)/K*(lag - t) + 1))": ({"t": (0, 1500)}, (1.6, 0.004, 260)),
    "ninf + (n0 - ninf)*(1 + (lam*t)**2)**((n - 1)/2)": ({"t": (0.01, 200)}, (0.2, 56, 0.3, 0.36)),
    "D*(1 - exp(-a*(t - r0)))**2 + c": ({"t": (0.5e-10, 4e-10)}, (7e-19, 1.9e10, 0.74e-10, -7e-19)),
    "A*(sin(k*(t - t0))/(k*(t - t0)))**2": ({"t": (-0.02, 0.02)}, (900, 520, 0.0013)),
    "A*sin(w*t + p) + B*sin(v*t + q)": ({"t": (0, 60)}, (2, 1.1, 0.5, 0.7, 2.9, -1)),
    "A/sqrt((w0**2 - t**2)**2 + (g*t)**2)": ({"t": (30000, 35000)}, (4e7, 32768, 90)),
    "c + A*erf((t - m)/s)": ({"t": (1990, 2025)}, (50, 30, 2009, 4)),
    "a + b*max(t - t0, 0) + c*t": ({"t": (0, 400)}, (3, 0.05, 270, -0.004)),
    "V*t/(K*(1 + u/Ki) + t)": ({"t": (1e-6, 1e-4), "u": (0, 5e-8)}, (0.02, 1.5e-5, 1e-8)),
    "exp(-k*exp(-E/u)*t)": ({"t": (1, 120), "u": (600, 640)}, (3.7e17, 27600)),
    "E + A/t**a + B/u**b": ({"t": (1e6, 1e8), "u": (1e7, 1e9)}, (1.7, 400, 0.34, 410, 0.28)),
    "A*exp(-((t - a)**2 + (u - b)**2)/(2*s**2)) + c": ({"t": (0, 64), "u": (0, 64)}, (800, 21, 40, 6, 100)),
}
"""Each with the ranges of its columns, and its true constants in the order in which they are written."""

GAPS = {
    "A*exp(-t/tau) + ?(T)": ("A*exp(-t/tau) + a*T**2", (5, 2, 3e-5)),
    "A*exp(-t/?(T))": ("A*exp(-t/(a*exp(b/T)))", (5, 0.004, 2000)),
    "?(T)*t/(K + t)": ("a*exp(-((T - b)/c)**2)*t/(K + t)", (4, 330, 25, 1.5)),
    "A*exp(-t/tau) + ?": ("A*exp(-t/tau) + a*t*T", (5, 2, 1e-3)),
    "?(T)*exp(-t/tau) + ?(t)": ("a*T*exp(-t/tau) + b*sqrt(t)", (0.02, 0.8, 0.7)),
    "c + ?": ("c + a*t**2/T", (2, 14)),
}
"""Each with the true form and its constants, for t from 0.1 to 8 and T from 280 to 380."""


def fitted(x, y, names, seed=0, evaluations=10**6, **options):
    """The record with its `extra` read, or None if the fit is refused."""
    problem = Problem("rows", Dataset(Rows(x, y), tuple(names), "y", 0))
    try:
        record = fit(problem, Budget(evaluations=evaluations), seed, **options)
    except InputError:
        return None
    return record | {"extra": json.loads(record["extra"])}


def values_of(text, names, x, constants):
    return Form.read(text, names).expression.values(np.column_stack([x, np.tile(constants, (len(x), 1))]))


def by_lmfit(text, names, x, y, start):
    """With its defaults. The constants and their errors by name, and the sum of squares."""
    import lmfit

    order = Form.read(text, names).constants
    try:
        result = lmfit.minimize(
            lambda own: values_of(text, names, x, [own[name].value for name in order]) - y, lmfit.create_params(**start)
        )
    except ValueError:
        return {}, np.inf
    return {name: (each.value, each.stderr) for name, each in result.params.items()}, result.chisqr


def by_cgplab(text, names, x, y, start, loss):
    guess = ",".join(f"{name}={value!r}" for name, value in start.items()) or None
    if not (record := fitted(x, y, names, form=text, guess=guess, loss=loss)):
        return {}, np.inf
    constants = {each["name"]: (each["value"], each["standard_error"]) for each in record["extra"]["constants"]}
    return constants, record["loss"] * len(y)


def agrees(found, certified, which, digits):
    return bool(found) and all(
        abs((found[name][which] or 0) / each - 1) < 10**-digits for name, each in certified.items()
    )


def nist(arguments):
    """Without guesses, lmfit starts each constant at 1."""
    fitters = {
        "cgplab --loss squared": lambda *given: by_cgplab(*given, "squared"),
        "cgplab": lambda *given: by_cgplab(*given, None),
        "lmfit": lambda *given: by_lmfit(*given[:4], given[4] or dict.fromkeys(Form.read(*given[:2]).constants, 1.0)),
    }
    passed, seconds, missed = Counter(), Counter(), {}
    for line in csv.DictReader((arguments.folder / "certified.csv").read_text().splitlines()):
        if arguments.only and line["name"] not in arguments.only:
            continue
        table = np.genfromtxt(arguments.folder / f"{line['name']}.csv", delimiter=",", names=True)
        names = table.dtype.names[:-1]
        x, y = np.column_stack([table[name] for name in names]), table["y"].copy()
        given = {
            key: {f"b{i}": float(each) for i, each in enumerate(line[key].split(";"), 1)}
            for key in ("parameters", "standard_errors", "start1", "start2")
        }
        for fitter, run in fitters.items():
            for start in ("start1", "start2", "no guess"):
                began = time.process_time()
                found, squares = run(line["model"], names, x, y, given.get(start, {}))
                seconds[fitter] += time.process_time() - began
                checks = {"squared error": squares <= float(line["RSS"]) * (1 + 1e-6) + 1e-24}
                if start in given:
                    checks = {"constants": agrees(found, given["parameters"], 0, 4)}
                    checks["errors too"] = checks["constants"] and agrees(found, given["standard_errors"], 1, 2)
                for check, holds in checks.items():
                    passed[fitter, start, check] += holds
                    missed.setdefault((fitter, start, check), []).extend([line["name"]] * (not holds))
    for key, count in passed.items():
        print(f"{key[0]:22} {key[1]:9} {key[2]:14} {count:3}  {' '.join(missed[key])}")
    print(*(f"{fitter}: {total:.1f} s" for fitter, total in seconds.items()), sep="; ")


def drawn(text, ranges, constants, rng, rows=200):
    """Rows with noise of 2% of the curve's standard deviation, and that noise's mean square."""
    x = np.column_stack([rng.uniform(*ends, rows) for ends in ranges.values()])
    exact = values_of(text, list(ranges), x, constants)
    noise = 0.02 * exact.std() * rng.standard_normal(rows)
    return x, exact + noise, np.mean(noise**2)


def forms(arguments):
    """A fit passes if its squared error is no more than that of the true constants. lmfit starts each at 1."""
    totals = Counter()
    for text, (ranges, constants) in FORMS.items():
        passed, began = Counter(), time.process_time()
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            x, y, least = drawn(text, ranges, constants, np.random.default_rng(seed))
            record, ones = (
                fitted(x, y, ranges, seed, form=text, loss="squared"),
                dict.fromkeys(Form.read(text, list(ranges)).constants, 1.0),
            )
            passed["cgplab"] += bool(record and record["loss"] <= least)
            passed["lmfit"] += bool(by_lmfit(text, list(ranges), x, y, ones)[1] <= least * len(y))
        totals.update(passed)
        print(f"{passed['cgplab']} {passed['lmfit']} {time.process_time() - began:5.1f} s  {text}", flush=True)
    print(f"Of {len(FORMS) * arguments.seeds}:", dict(totals))


def gaps(arguments):
    """A fit passes if it is as accurate as the true form, to 5%, with at most one constant more."""
    ranges = {"t": (0.1, 8), "T": (280, 380)}
    for text, (truth, constants) in GAPS.items():
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            (x, y, least), began = drawn(truth, ranges, constants, np.random.default_rng(seed)), time.process_time()
            record = fitted(x, y, ranges, seed, arguments.evaluations, form=text)
            holds = (
                record and record["loss"] <= 1.05 * least and len(record["extra"]["constants"]) <= len(constants) + 1
            )
            found = record["extra"]["form"]["text"] if record else "refused"
            print(f"{'pass' if holds else 'FAIL'} {time.process_time() - began:5.1f} s  {text:26} {found}", flush=True)


def coverage(arguments):
    """How often a constant's 95% interval holds its true value, on 120 rows of a decay."""
    text, truth = "A*exp(-t/tau) + c", np.array([5, 2, 1.0])

    def correlated(rng, exact):
        noise = rng.standard_normal(len(exact) + 50)
        for i in range(1, len(noise)):
            noise[i] = 0.7 * noise[i - 1] + noise[i]
        return 0.05 * noise[50:]

    noises = {
        "plain": lambda rng, exact: 0.1 * rng.standard_normal(120),
        "relative": lambda rng, exact: 0.05 * exact * rng.standard_normal(120),
        "replicated": lambda rng, exact: 0.1 * rng.standard_normal(12).repeat(10) + 0.03 * rng.standard_normal(120),
        "correlated": correlated,
    }
    for name, noise in noises.items():
        x, covered = (np.linspace(0, 8, 12).repeat(10) if name == "replicated" else np.linspace(0, 8, 120))[:, None], []
        exact = values_of(text, ["t"], x, truth)
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            extra = fitted(x, exact + noise(np.random.default_rng(seed), exact), ["t"], form=text)["extra"]
            values, errors = np.array([(each["value"], each["standard_error"]) for each in extra["constants"]]).T
            covered.append(
                abs(values - truth) <= student.ppf(0.975, extra["uncertainty"][0]["degrees_of_freedom"]) * errors
            )
        print(f"{name:11} {np.mean(covered):.1%}", flush=True)


def sharing(arguments):
    """How often five groups of 12 rows share K, where the last group's is larger by this share."""
    x = np.column_stack([np.tile(np.geomspace(0.5, 60, 12), 5), np.eye(5).repeat(12, axis=0)])
    names, speeds = ("S", *(f"g={i}" for i in range(5))), x[:, 1:] @ [12, 7, 20, 5, 15]
    for difference in (0, 0.1):
        exact, shared = speeds * x[:, 0] / (4 * (1 + difference * x[:, -1]) + x[:, 0]), []
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            rows = Rows(x, exact + np.random.default_rng(seed).normal(0, 0.05, len(x)))
            task = Dataset(rows, names, "y", 0, categories={"g": tuple("01234")}, group="g")
            record = fit(Problem("rows", task), Budget(evaluations=10**6), form="V*S/(K + S)")
            shared.append(json.loads(record["extra"])["form"]["shared"][1])
        print(f"{difference:.0%} larger: shared in {np.mean(shared):.0%}", flush=True)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (nist, forms, gaps, coverage, sharing)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path, nargs="?", help="NIST's problems")
    parser.add_argument("--only", nargs="*", help="the names of some of those")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--evaluations", type=int, default=150_000, help="for a form with gaps")
    warnings.simplefilter("ignore")
    parts[(parsed := parser.parse_args()).part](parsed)
