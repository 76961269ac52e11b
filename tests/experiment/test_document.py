"""Names that look like numbers, and other text that is easily mistaken."""

import json

import pytest

from cgplab import InputError
from cgplab.experiment.document import document_text
from cgplab.experiment.experiment import read_experiment


def read(folder, name="a", label="a", problem="parity3", overrides=()):
    path = folder / "study.yaml"
    algorithms = f"[{{kind: es, label: {label}, nodes: 1e2}}]"
    text = f"name: {name}\nseeds: 1\nbudget: {{iterations: 1e3}}\nproblems: [{problem}]\nalgorithms: {algorithms}"
    path.write_text(text, encoding="utf-8")
    return read_experiment(path, overrides)


@pytest.mark.parametrize("text", ["12e3", "1e-3", "007", "1.10", "0x10", "1_000", "12"])
def test_a_name_or_label_that_looks_like_a_number_stays_as_typed_also_when_written_back(tmp_path, text):
    experiment = read(tmp_path, text, text, overrides=[f"algorithms.{text}.offspring=2e0"])
    (tmp_path / "again.yaml").write_text(document_text(experiment.document))
    for each in experiment, read_experiment(tmp_path / "again.yaml"):
        [cell] = each.cells()
        assert (each.name, cell.label) == (text, text)
        assert json.dumps([cell.params["nodes"], cell.params["offspring"], *cell.budget.values()]) == "[100, 2, 1000]"


def test_a_name_is_the_same_however_its_accents_are_written(tmp_path):
    assert read(tmp_path, "e\u0301tude").name == read(tmp_path, "\u00e9tude").name == "\u00e9tude"
    assert read(tmp_path, "हिन्दी").name == "हिन्दी"


@pytest.mark.parametrize("path", ["~nosuchuser/x.csv", r'"a\0.csv"', r'"\ud800.csv"'])
def test_an_impossible_path_is_refused_with_its_place(tmp_path, path):
    with pytest.raises(InputError, match=r"problems\[0\]"):
        read(tmp_path, problem=f"{{file: {path}}}")
