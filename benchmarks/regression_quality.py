"""Median training R² over 30 seeds with the paper's 8×8 settings, for CGP-GOMEA and CGP-Classic."""

import cgplab
from bench import DATA_SETS, PAPER_FUNCTIONS, verdict

WANTED = {"boston": 0.83, "yacht": 0.9955, "tower": 0.855}

config = {
    "name": "regression-quality",
    "seeds": 30,
    "budget": {"seconds": 5000},
    "problems": list(DATA_SETS),
    "algorithms": [{"kind": kind, "functions": PAPER_FUNCTIONS} for kind in ("cgp-gomea", "cgp-classic")],
}
medians = cgplab.load(cgplab.run(config, mlflow="off")).groupby(["problem", "label"]).train_r2.median()
for name, wanted in WANTED.items():
    gomea, classic = medians[name, "cgp-gomea"], medians[name, "cgp-classic"]
    print(
        f"{name}: {gomea:.4f}, and {classic:.4f} for cgp-classic; "
        f"target {wanted} and ahead: {verdict(gomea >= wanted and gomea > classic)}"
    )
