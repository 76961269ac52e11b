"""Verilog blocks in cells or in 6-LUTs, over ABC's best results in reference/blocks.csv.

A block without a line there, such as those in the folder `blocks` beside this file, is set against ABC's mappings.
"""

from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from hardware_peers import as_aiger, parser, peer, reference, result, table

options = parser(__doc__, seconds=30)
options.add_argument("--liberty", type=Path, help="without it, the blocks are made of 6-LUTs")
options.add_argument("--any-delay", action="store_true")
arguments = options.parse_args()
liberty, known = arguments.liberty, reference("blocks.csv")


def row(source, folder):
    aiger = as_aiger(source, folder / f"{source.stem}.aig")
    if source.stem in known:
        given = [
            known[source.stem][key]
            for key in (("abc_area", "abc_delay") if liberty else ("abc_lut6", "abc_lut_levels"))
        ]
    else:
        given = peer(Namespace(**vars(arguments) | {"seconds": 2, "no_peer": False}), aiger, liberty)
    bound = "none" if arguments.any_delay else given[1]
    goal = {"max_delay": bound} if liberty else {"lut": 6, "max_depth": bound}
    limit = float("inf") if arguments.any_delay else given[1]
    return source.stem, given, result(arguments, source, aiger, liberty, **goal), peer(arguments, aiger, liberty, limit)


with TemporaryDirectory() as name:
    sources = [each for each in sorted(arguments.folder.glob("*.v")) if each.stem in (arguments.only or [each.stem])]
    table(row(source, Path(name)) for source in sources)
