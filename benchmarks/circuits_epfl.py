"""The EPFL suite's circuits of up to 6,000 gates as AIGs, beside ABC's dc2 and, at equal time, its &deepsyn.

The folder has the suite's .aig files, in it or in its folders `arithmetic` and `random_control`.
"""

from circuit_peers import abc_ands, fitted, is_proved, parser

NAMES = ["adder", "bar", "cavlc", "ctrl", "dec", "i2c", "int2float", "max", "priority", "router", "sin"]

options = parser(__doc__, seconds=60)
options.add_argument("--circuits", nargs="+", default=NAMES)
arguments = options.parse_args()

behind_dc2 = behind_deepsyn = 0
print("circuit", "given", "cgplab", "dc2 × 3", "&deepsyn", sep="\t")
for name in arguments.circuits:
    path = min(arguments.folder.rglob(f"{name}.aig"))
    record, reading = fitted(path, arguments, gates="aig", max_depth="none", proof_seconds=0), f"read {path}"
    if not is_proved(arguments, record, reading):
        raise SystemExit(f"ABC has not proved the circuit for {path}")
    scripts = "strash", "dc2; dc2; dc2", f"&get; &deepsyn -T {round(arguments.seconds)}; &put"
    given, dc2, deepsyn = (abc_ands(arguments, f"{reading}; {script}") for script in scripts)
    print(name, given, record["active_nodes"], dc2, deepsyn, sep="\t", flush=True)
    behind_dc2 += record["active_nodes"] > dc2
    behind_deepsyn += record["active_nodes"] > deepsyn
print(f"Of {len(arguments.circuits)}, larger than dc2's on {behind_dc2} and than &deepsyn's on {behind_deepsyn}")
