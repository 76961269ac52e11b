#!/usr/bin/env bash
# SRBench runs this in an image that holds only this folder, so add_to.sh puts cgplab's wheel beside it.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
wheels=("$here"/cgplab-*.whl)
if [[ -z ${CGPLAB_SOURCE:-} && ! -f ${wheels[0]} ]]; then
    echo "There is no wheel in $here; run benchmarks/srbench/add_to.sh in the clone of cgplab." >&2
    exit 2
fi
python -m pip install "${CGPLAB_SOURCE:-${wheels[0]}}"
