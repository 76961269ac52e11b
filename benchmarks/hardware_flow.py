"""A whole design through `cgplab-abc` in a Yosys flow. It prints ABC's own area and delay, and then the result's.

The argument is a Verilog file, such as picorv32.v. Run it under `taskset -c 0` for one core.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

options = argparse.ArgumentParser(description=__doc__)
options.add_argument("design", type=Path)
options.add_argument("--top", required=True)
options.add_argument("--liberty", type=Path, required=True)
options.add_argument("--seconds", type=float, default=600)
arguments = options.parse_args()

with TemporaryDirectory() as folder:
    program = Path(folder) / "cgplab-abc"
    program.write_text(f"#!{sys.executable}\nfrom cgplab.hardware.yosys_flow import main\nraise SystemExit(main())\n")
    program.chmod(0o755)
    script = (
        f"read_verilog {arguments.design}; synth -flatten -noabc -top {arguments.top}; "
        f"dfflibmap -liberty {arguments.liberty}; abc -exe {program} -liberty {arguments.liberty}"
    )
    environment = os.environ | {"CGPLAB_SECONDS": str(arguments.seconds)}
    log = subprocess.run(["yosys", "-p", script], env=environment, capture_output=True, text=True, check=True).stdout
print(*(line for line in log.splitlines() if "cgplab:" in line), sep="\n")
