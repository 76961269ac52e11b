import sys

if not sys.flags.safe_path:  # `python -m` imports from the working folder, which may be an unpacked bundle.
    del sys.path[0]

from cgplab.cli import main

main()
