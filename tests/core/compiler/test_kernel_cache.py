import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cgpcore

SCRIPT = """
from cgpcore.compiler import jit
from cgpcore.graph import genome
with jit.on_compiling(print):
    genome.count_uses(unwired := genome.empty_genome(1, 3, [2], genome.Shape(1)))
print(unwired.uses[0] - genome.ALWAYS_ACTIVE)
"""


@pytest.fixture
def compiles(tmp_path):
    """Whether a new process has to compile a kernel of a copy of cgpcore. Its result is right either way."""
    shutil.copytree(Path(cgpcore.__file__).parent, tmp_path / "cgpcore", ignore=shutil.ignore_patterns("__pycache__"))

    def run(cache=tmp_path / "cache"):
        variables = os.environ | {"XDG_CACHE_HOME": str(cache), "PYTHONPATH": str(tmp_path)}
        *names, value = subprocess.check_output([sys.executable, "-c", SCRIPT], env=variables, text=True).split()
        assert int(value) == 3  # Each output reads the input.
        return bool(names)

    return run


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_only_a_change_to_code_that_a_kernel_imports_compiles_it_again(tmp_path, compiles):
    assert compiles()
    edit(tmp_path / "cgpcore" / "graph" / "genome.py", '"""The genome', '# A comment.\n"""Another docstring')
    edit(tmp_path / "cgpcore" / "runs" / "run.py", "import math", "import math, os")
    assert not compiles()
    edit(tmp_path / "cgpcore" / "compiler" / "intrinsics.py", "LANES = 4", "LANES = 2 + 2")
    assert compiles()


def test_a_damaged_kernel_is_compiled_again_and_unused_ones_are_pruned(tmp_path, compiles):
    compiles()
    kernels = tmp_path / "cache" / "cgplab" / "kernels"
    for path in kernels.glob("cgpcore.*/*"):
        path.write_bytes(path.read_bytes()[:-100])
    for name in ("old", "recent"):
        (kernels / name).mkdir()
    os.utime(kernels / "old", (0, 0))
    assert compiles()
    assert [(kernels / name).exists() for name in ("old", "recent")] == [False, True]
    assert not compiles()


def test_a_cache_that_cannot_be_written_stops_nothing(tmp_path, compiles):
    (tmp_path / "file").touch()
    assert compiles(tmp_path / "file")
