"""The functions of the IWLS contests, beside ABC and drift.c at equal time. The folder has ex00.truth to ex99.truth.

A score is the mean of 100 × the contests' fewest gates / the gates found.
"""

import csv
import statistics
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from circuit_peers import abc_ands, fitted, is_proved, parser

HERE = Path(__file__).parent
TWENTY = [0, 2, 4, 8, 12, 14, 19, 23, 28, 33, 37, 38, 41, 44, 49, 53, 57, 61, 70, 92]
SETS = {"all": list(range(100)), "twenty": TWENTY}


def by_cgplab(path, arguments):
    record = fitted(path, arguments, gates=arguments.gates)
    if not is_proved(arguments, record, f"read_truth -xf {path}"):
        raise SystemExit(f"ABC has not proved the circuit for {path}")
    return record["active_nodes"]


def by_prototype(path, arguments):
    with TemporaryDirectory() as folder:
        subprocess.run(["cc", "-O3", "-march=native", HERE / "drift.c", "-o", f"{folder}/drift", "-lm"], check=True)
        options = arguments.seconds, int(arguments.gates == "xaig"), arguments.seed + 1, 0.35
        return int(subprocess.check_output([f"{folder}/drift", path, *map(str, options)]).split()[0])


def by_abc(path, arguments):
    """Its count is of ANDs, also where XORs are allowed."""
    first, second = (max(1, round(share * arguments.seconds)) for share in (0.4, 0.6))
    script = f"collapse; muxes; strash; dc2; &get; &deepsyn -T {first}; &put; rewire -T {second}"
    return abc_ands(arguments, f"read_truth -xf {path}; {script}")


METHODS = {"cgplab": by_cgplab, "drift.c": by_prototype, "abc": by_abc}

options = parser(__doc__, seconds=10)
options.add_argument("--functions", default="twenty", help="all, twenty, or numbers such as 4,8,9")
options.add_argument("--gates", choices=["aig", "xaig"], default="aig")
options.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
arguments = options.parse_args()
with (HERE / "iwls_best.csv").open() as file:
    best = {row["name"]: int(row[f"best_{arguments.gates}"]) for row in csv.DictReader(file)}

scores = {method: [] for method in arguments.methods}
print("function", "best", *scores, sep="\t")
for number in SETS.get(arguments.functions) or map(int, arguments.functions.split(",")):
    name = f"ex{number:02d}"
    gates = {method: METHODS[method](arguments.folder / f"{name}.truth", arguments) for method in scores}
    for method, count in gates.items():
        scores[method].append(100 * best[name] / count)
    is_record = arguments.gates == "aig" and gates.get("cgplab", best[name]) < best[name]
    print(name, best[name], *gates.values(), *["fewer than the contests' best"] * is_record, sep="\t", flush=True)
print("score", 100, *(f"{statistics.mean(each):.1f}" for each in scores.values()), sep="\t")
