"""docs/notebook.ipynb, in a real Jupyter kernel."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import cgplab

NOTEBOOK = Path(__file__).parents[1] / "docs" / "notebook.ipynb"


def test_the_notebook_is_stored_without_outputs():
    assert not any(cell.get("outputs") for cell in nbformat.read(NOTEBOOK, 4).cells)


@pytest.mark.system
def test_the_notebook_runs_and_a_new_kernel_repeats_no_run(tmp_path, monkeypatch):
    def executed(cells):
        notebook = nbformat.v4.new_notebook(cells=cells)
        NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
        return notebook.cells[-1].outputs[-1]["data"]

    def stored():
        return {part: part.read_bytes() for part in (tmp_path / "results" / "cubic").rglob("*.parquet")}

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    cells = nbformat.read(NOTEBOOK, 4).cells
    shown, before = executed(cells), stored()
    assert r"\text{speed}" in shown["text/latex"]
    assert "text/html" not in shown
    runs = cgplab.load(tmp_path / "results" / "cubic")
    assert len(runs) == 20
    assert runs.solved.any()
    executed(cells[:4])
    assert stored() == before
