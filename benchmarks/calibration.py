"""Check the report's statistics by simulation, on real running times with long tails.

Each setting is run to a solution on many seeds, and those runs stand for all that it could ever do. A simulated
experiment draws a few of them, and cuts off the longest as a budget would. Two things are then counted: how often the
95% interval of the mean holds the mean of all the runs, and how often two draws from one setting are told apart.

Then whole reports are simulated, in which all settings are equal, to count how often any statement tells two apart.

Run it from a clone: python benchmarks/calibration.py [intervals | pages]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np

from bench import finish, verdict
from cgplab.analysis.engines import Engine
from cgplab.analysis.gamma import Efforts, mean_posterior
from cgplab.analysis.runtimes import mean_effort
from cgplab.analysis.wilcoxon import LEVEL, signed_rank
from cgplab.problems.problem import built_in_problem
from cgplab.reporting.findings import findings_of

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from reporting.statements import sized_results, tells_apart

# None of these was used in choosing the form of the interval.
SETTINGS = {
    "multiply2, point": ("multiply2", {"nodes": 100, "mutation": "point", "rate": 0.04}),
    "multiply2, dag": ("multiply2", {"nodes": 40, "reorder": "dag"}),
    "multiply2, (1+16)": ("multiply2", {"nodes": 50, "offspring": 16, "reorder": "equidistant"}),
    "add2": ("add2", {"nodes": 100}),
    "parity3, 15 nodes": ("parity3", {"nodes": 15}),
    "encode16, point": ("encode16", {"nodes": 100, "mutation": "point", "rate": 0.02, "reorder": "equidistant"}),
}
RUNS = 500
TRIALS = 1000
GAMMA_TRIALS = 50
SEEDS = (10, 30, 75)
CENSORED = (0, 0.25, 0.5, 0.75)
LEAST_COVERAGE, MOST_FALSE_FINDINGS = 0.9, 0.06
PAGES = 500
PROBLEMS = (2, 4, 7, 12)
# Settings, seeds, and the chances of a run's gate counts. The last of these is that of an unsolved run.
DESIGNS = {
    "2 settings, 30 seeds, few ties": (2, 30, [0.02] * 50 + [0]),
    "3 settings, 20 seeds, most runs tie": (3, 20, [0.1, 0.8, 0.1, 0]),
    "4 settings, 12 seeds, half unsolved": (4, 12, [0.25, 0.25, 0.5]),
}


def running_times(problem, settings):
    task = built_in_problem(problem).task
    runs = [finish(task, "es", seed, {"iterations": 10**9}, **settings) for seed in range(RUNS)]
    return np.array([run["iterations"] for run in runs], dtype=float)


def covers(needed, budget, truth):
    """Whether the interval holds the truth, whether it has no upper end, and whether it had a right to lack one."""
    solved = needed <= budget
    estimate = mean_effort(np.minimum(needed, budget), solved)
    declined = estimate.high is None
    return estimate.low <= truth and (declined or truth <= estimate.high), declined, declined and solved.mean() >= 0.75


def gamma_covers(needed, budget, truth):
    efforts = Efforts.of(np.minimum(needed, budget), needed <= budget)
    low, high = mean_posterior(efforts, efforts.mean_upper).hpdi if efforts.is_estimable else (0, np.inf)
    return low <= truth <= high


def told_apart(first, second, budget):
    """The report calls a setting best only if this test is significant."""
    return signed_rank(*(np.where(needed <= budget, -needed, -np.inf) for needed in (first, second)))[0] < LEVEL


def simulate(times, seeds, censored, rng):
    budget, draws = np.quantile(times, 1 - censored), rng.choice(times, (TRIALS, 2, seeds))
    return [
        *np.mean([covers(first, budget, times.mean()) for first, _ in draws], axis=0),
        np.mean([gamma_covers(first, budget, times.mean()) for first, _ in draws[:GAMMA_TRIALS]]),
        np.mean([told_apart(first, second, budget) for first, second in draws]),
    ]


def certain_weights(costs):
    """A stand-in for the sampler that is always sure of the leader, so that the rates hold for any engine."""
    return np.eye(costs.shape[1])[:1][None]


def false_findings(design, problems):
    """The share of the simulated reports that tell two of their equal settings apart."""
    settings, seeds, chances = DESIGNS[design]
    rng, engine = np.random.default_rng([settings, problems]), Engine("certain", certain_weights, mean_posterior)
    draws = rng.choice([*range(len(chances) - 1), np.inf], (PAGES, problems, settings, seeds), p=chances)
    return np.mean([tells_apart(findings_of(sized_results(20 + each, rng, control="s0"), engine)) for each in draws])


def check_pages():
    cells, worst = list(product(DESIGNS, PROBLEMS)), 0
    with ProcessPoolExecutor() as pool:
        for (design, problems), rate in zip(cells, pool.map(false_findings, *zip(*cells, strict=True)), strict=True):
            print(f"{design}, {problems} problems: {rate:.1%} of the reports tell equals apart", flush=True)
            worst = max(worst, rate)
    print(f"\nAt most {MOST_FALSE_FINDINGS:.0%} in every case: {verdict(worst <= MOST_FALSE_FINDINGS)}")


def check_intervals():
    populations = []
    for name, (problem, settings) in SETTINGS.items():
        populations.append(times := running_times(problem, settings))
        print(
            f"{name}: mean {times.mean():,.0f} iterations, median {np.median(times):,.0f}, longest {times.max():,.0f}"
        )
    print("\nseeds  censored  covered  at worst  no upper end  gamma model  told apart")
    rng, results = np.random.default_rng(0), []
    for seeds, censored in product(SEEDS, CENSORED):
        own = np.array([simulate(times, seeds, censored, rng) for times in populations])
        covered, declined, wrongly_declined, gamma, apart = own.mean(axis=0)
        results.append((own[:, 0].min(), wrongly_declined, apart))
        print(
            f"{seeds:5}{censored:10.0%}{covered:9.1%}{own[:, 0].min():10.1%}{declined:14.1%}{gamma:13.0%}{apart:12.1%}"
        )
    worst, wrongly_declined, apart = np.transpose(results)
    print(f"\nCoverage of at least {LEAST_COVERAGE:.0%} for each setting: {verdict(worst.min() >= LEAST_COVERAGE)}")
    print(f"An upper end whenever at most 25% of the runs are unsolved: {verdict(not wrongly_declined.any())}")
    print(f"Equals told apart in at most {MOST_FALSE_FINDINGS:.0%}: {verdict(apart.max() <= MOST_FALSE_FINDINGS)}")


if __name__ == "__main__":
    checks = {"intervals": check_intervals, "pages": check_pages}
    for name in sys.argv[1:] or checks:
        checks[name]()
