"""The EPFL suite's circuits as 6-LUTs at any depth, over the records in reference/epfl_lut6.csv.

The folder is the suite's. With --from-records the search starts from the results in its folder best_results/size.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from hardware_peers import parser, peer, reference, result, table

options = parser(__doc__, seconds=300)
options.add_argument("--from-records", action="store_true")
options.add_argument("--keep", type=Path, help="a folder for the results")
arguments = options.parse_args()
records = reference("epfl_lut6.csv")


def row(name, folder):
    source = aiger = Path(shutil.copy(min(arguments.folder.rglob(f"{name}.aig")), folder))
    if arguments.from_records:
        source = max(arguments.folder.rglob(f"{name}_size_*.blif"))
    found = result(arguments, source, aiger, lut=6, max_depth="none", source_file=source)
    return name, (records[name]["fewest_luts"], records[name]["its_levels"]), found, peer(arguments, aiger)


with TemporaryDirectory() as temporary:
    table(row(name, arguments.keep or Path(temporary)) for name in arguments.only or records)
