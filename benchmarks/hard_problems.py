"""What the papers' algorithms cannot solve. Give any of multiply4, add8, multiply5 and quartic-reuse."""

import json
import sys

import cgplab
from bench import verdict

SEMANTIC = {"kind": "es", "mutation": "semantic", "functions": ["and", "or", "nand", "nor", "xor", "xnor"]}
ANNEALING = {"kind": "cgp-anneal", "functions": ["add", "sub", "mul", "div"], "linear_scaling": False}
CASES = {  # seeds, seconds, algorithm, target
    "multiply4": (9, 60, SEMANTIC | {"nodes": 3000}, lambda runs: runs.seconds.median() < 15),
    "add8": (9, 60, SEMANTIC | {"nodes": 300}, lambda runs: runs.solved.all()),
    "multiply5": (1, 200, SEMANTIC | {"nodes": 6000}, None),
    "quartic-reuse": (
        30,
        60,
        ANNEALING | {"max_length": 48, "temperature": 0.1, "cooling": 2},
        lambda runs: runs.solved.sum() >= 15,
    ),
}

for name in sys.argv[1:] or CASES:
    seeds, seconds, algorithm, target = CASES[name]
    config = {
        "name": f"hard-{name}",
        "seeds": seeds,
        "budget": {"seconds": seconds},
        "problems": [name],
        "algorithms": [algorithm],
    }
    runs = cgplab.load(cgplab.run(config, mlflow="off"))
    runs["solved"] &= runs.extra.map(lambda extra: json.loads(extra).get("recovered", True))
    print(
        f"{name}: {runs.solved.sum()} of {seeds} solved, median {runs.seconds.median():.1f} s, "
        f"longest {runs.seconds.max():.1f} s, "
        f"median loss {runs.loss.median():.3g}{f'; target {verdict(target(runs))}' if target else ''}",
        flush=True,
    )
