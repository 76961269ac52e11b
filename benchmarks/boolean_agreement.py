"""Mean iterations on all 24 rows of Table 1 against the C baseline's, in standard errors of the difference.

Reads the first 30 seeds of configs/reorder-table1.yaml, and makes those that are missing.
"""

import math
from pathlib import Path

import cgplab
from bench import table1

runs = cgplab.load(
    cgplab.run(Path(__file__).parents[1] / "configs" / "reorder-table1.yaml", mlflow="off", set=["seeds=30"])
)
worst = 0.0
for row, settings in table1():
    wanted = f'"mutation":"{settings["mutation"]}".*"reorder":"{settings["reorder"]}"'
    ours = runs[(runs.problem == row["problem"]) & runs.params.str.contains(wanted)].iterations
    error = float(row["baseline_sd"]) * math.sqrt(1 / len(ours) + 1 / int(row["baseline_runs"]))
    z = (ours.mean() - float(row["baseline_mean"])) / error
    worst = max(worst, abs(z))
    print(f"{row['problem']} {settings}: {ours.mean():,.0f} against {int(row['baseline_mean']):,} ({z:+.1f})")
print(f"Largest difference {worst:.1f} standard errors")
