import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imported(folder):
    nodes = [node for path in folder.rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    plain = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    return plain | {node.module for node in nodes if isinstance(node, ast.ImportFrom)}


def loaded_by(module):
    script = f"import sys, {module}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_the_core_imports_numpy_numba_llvmlite_and_filelock_only():
    packages = {name.partition(".")[0] for name in imported(ROOT / "workers" / "cgpcore")}
    assert packages - sys.stdlib_module_names == {"cgpcore", "numpy", "numba", "llvmlite", "filelock"}


@pytest.mark.parametrize("module", ["cgplab.reporting.page", "cgplab.store.loading", "cgplab.store.status"])
def test_reading_results_can_start_no_run(module):
    assert not loaded_by(module) & {
        "ray",
        "mlflow",
        "cgplab.execution",
        "cgplab.experiment.plugins",
        "cgpcore.runs.run",
    }


def test_the_command_line_starts_without_heavy_libraries():
    assert not loaded_by("cgplab.cli") & {"numpy", "numba", "ray", "mlflow", "pyarrow", "pandas", "optuna"}


def test_a_problem_that_is_in_no_table_of_numbers_needs_no_pandas():
    assert "pandas" not in loaded_by("cgplab.problems.problem")


def test_the_platform_folder_does_not_hide_pythons_own_module():
    assert not (ROOT / "platform" / "__init__.py").exists()


SOURCES = {
    ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_text())
    for top in (ROOT / "platform", ROOT / "workers")
    for path in top.rglob("*.py")
}


def imports_of(module):
    """Wherever they stand in it. The package's own lazy names are no imports of its modules."""
    nodes = [node for node in ast.walk(SOURCES[module]) if isinstance(node, ast.ImportFrom)]
    names = (f"{node.module}.{alias.name}" for node in nodes for alias in node.names)
    return set() if module == "cgplab" else {name if name in SOURCES else name.rpartition(".")[0] for name in names}


def test_no_modules_import_each_other_in_a_circle():
    order = TopologicalSorter({module: imports_of(module) for module in SOURCES}).static_order()
    assert set(order) >= set(SOURCES)


def test_the_store_imports_nothing_of_the_experiment_file():
    needed = {name for module in SOURCES if module.startswith("cgplab.store") for name in imports_of(module)}
    assert not {name for name in needed if name.startswith("cgplab.experiment")}


def test_no_two_classes_have_one_name():
    classes = (node for tree in SOURCES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in Counter(node.name.lstrip("_") for node in classes).items() if count > 1] == []
