"""Time the report on 36,000 invented runs: 4 problems × 120 settings × 75 seeds.

Run it from a clone: python benchmarks/report_time.py [FOLDER]
"""

import sys
import tempfile
import time
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from reporting.synthetic import boolean_runs, cell, gamma, write

PROBLEMS = {"parity3": 400, "encode16": 6_000, "decode4": 15_000, "multiply3": 40_000}
LABELS = {"e-reorder": 1.0, "standard": 1.3, "reorder": 1.6}
SEEDS = 75


def write_experiment(path: Path) -> None:
    """The harder problems reach the budget in some runs, so the gamma model pays for censoring."""
    runs = {}
    for problem, label, nodes in product(PROBLEMS, LABELS, range(50, 2001, 50)):
        setting = cell(label, problem, SEEDS, ["nodes"], nodes=nodes)
        mean = PROBLEMS[problem] * LABELS[label] * (0.7 + 80 / nodes + nodes / 3000)
        runs[setting] = boolean_runs(setting, gamma(mean, SEEDS), gates=PROBLEMS[problem] // 70)
    write(path, runs)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(sys.argv[1] if sys.argv[1:] else scratch) / "sweep"
        write_experiment(path)
        wall, processor = time.perf_counter(), time.process_time()
        from cgplab import report

        page = report(path)
        print(f"{time.perf_counter() - wall:.1f} s, of which {time.process_time() - processor:.1f} s on the processor")
        print(f"index.html has {page.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
