"""configs/cartpole.yaml in this process: how many seeds reach a mean reward of 475 on 100 new episodes in a minute."""

from pathlib import Path

from bench import finish
from cgplab.experiment.experiment import read_experiment

SEEDS, REWARD = range(100, 110), 475

[entry] = read_experiment(Path(__file__).parents[1] / "configs" / "cartpole.yaml").entries
solved = 0
for seed in SEEDS:
    run = finish(entry.problem.task, entry.kind.name, seed, entry.budget, **entry.fixed)
    solved += run["extra"]["test_score"] >= REWARD
    print(
        f"seed {seed}: {run['extra']['test_score']:.1f} after {run['seconds']:.1f} s, {run['stop_reason']}", flush=True
    )
print(f"{solved} of {len(SEEDS)} solved")
