"""What the papers' algorithms cannot solve. Give any of multiply4, add8, multiply5 and quartic-reuse."""

import json
import sys

import cgplab

SEMANTIC = {"kind": "es", "mutation": "semantic", "functions": ["and", "or", "nand", "nor", "xor", "xnor"]}
ANNEALING = {"kind": "cgp-anneal", "functions": ["add", "sub", "mul", "div"], "linear_scaling": False}
CASES = {  # seeds, seconds, algorithm
    "multiply4": (9, 60, SEMANTIC | {"nodes": 3000}),
    "add8": (9, 60, SEMANTIC | {"nodes": 300}),
    "multiply5": (1, 200, SEMANTIC | {"nodes": 6000}),
    "quartic-reuse": (30, 60, ANNEALING | {"max_length": 48, "temperature": 0.1, "cooling": 2}),
}

for name in sys.argv[1:] or CASES:
    seeds, seconds, algorithm = CASES[name]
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
        f"median loss {runs.loss.median():.3g}",
        flush=True,
    )
