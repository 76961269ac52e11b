import ast
import subprocess
import sys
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


def test_the_core_imports_numpy_scipy_numba_llvmlite_and_filelock_only():
    packages = {name.partition(".")[0] for name in imported(ROOT / "workers" / "cgpcore")}
    assert packages - sys.stdlib_module_names == {"cgpcore", "numpy", "scipy", "numba", "llvmlite", "filelock"}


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


def imported_by(package):
    return {name for module in SOURCES if module.startswith(package) for name in imports_of(module)}


def test_the_driver_reaches_the_searches_through_the_catalogue_alone():
    assert not {name for name in imported_by("cgplab") if name.startswith("cgpcore.searches")}


@pytest.mark.parametrize(
    "package", ["compiler", "runs", "expressions", "tasks", "formulas", "circuits", "graph", "variation", "objectives"]
)
def test_what_the_searches_build_on_knows_none_of_them(package):
    assert not {name for name in imported_by(f"cgpcore.{package}") if name.startswith("cgpcore.searches")}


def test_the_compilers_package_knows_nothing_of_cgp():
    ours = {name for name in imported_by("cgpcore.compiler") if name.startswith("cgpcore")}
    assert all(name.startswith("cgpcore.compiler") for name in ours)
