"""The EPFL suite's circuits as 6-LUTs, over the records in reference/epfl_lut6.csv.

The folder is the suite's. As in its tables, constants and wires are no LUTs.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from hardware_peers import parser, peer, reference, result, table

options = parser(__doc__, seconds=300)
options.set_defaults(counts_wires=False)
options.add_argument("--fewest-levels", action="store_true", help="keep to the record's depth, in place of any depth")
options.add_argument("--from-records", action="store_true", help="start from the suite's folder best_results")
options.add_argument("--keep", type=Path, help="a folder for the results")
arguments = options.parse_args()
records = reference("epfl_lut6.csv")
category, keys = (
    ("depth", ("its_luts", "fewest_levels")) if arguments.fewest_levels else ("size", ("fewest_luts", "its_levels"))
)


def row(name, folder):
    source = aiger = Path(shutil.copy(min(arguments.folder.rglob(f"{name}.aig")), folder))
    if arguments.from_records:
        source = max(arguments.folder.rglob(f"{name}_{category}_*.blif"))
    luts, levels = (records[name][key] for key in keys)
    depth = levels if arguments.fewest_levels else "none"
    found = result(arguments, source, aiger, lut=6, max_depth=depth, source_file=source)
    return name, (luts, levels), found, peer(arguments, aiger, max_delay=float("inf") if depth == "none" else depth)


with TemporaryDirectory() as temporary:
    table(row(name, arguments.keep or Path(temporary)) for name in arguments.only or records)
