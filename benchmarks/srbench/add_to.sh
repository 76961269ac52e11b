#!/usr/bin/env bash
# Adds cgplab to a clone of SRBench, which installs a method from one folder and imports it from another.
set -euo pipefail
srbench=${1:?give the folder of a clone of SRBench}
here=$(cd "$(dirname "$0")" && pwd)
if [[ ! -d $srbench/algorithms || ! -d $srbench/experiment/methods ]]; then
    echo "$srbench is no clone of SRBench." >&2
    exit 2
fi
algorithm=$srbench/algorithms/cgplab method=$srbench/experiment/methods/cgplab
mkdir -p "$algorithm" "$method"
rm -f "$algorithm"/cgplab-*.whl
"${PYTHON:-python3}" -m pip wheel --quiet --no-deps --wheel-dir "$algorithm" "$here/../.."
cp "$here"/{environment.yml,install.sh,metadata.yml,regressor.py} "$algorithm"
cp "$here/regressor.py" "$method"
touch "$method/__init__.py"
