"""The reader of experiment files, on files that Hypothesis makes and damages."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cgplab import InputError
from cgplab.experiment.document import document_text, read_document
from cgplab.experiment.experiment import read_experiment

QUICK = settings(derandomize=True, database=None, deadline=None, max_examples=100)

LOOKS_LIKE_YAML = st.sampled_from(["no", "null", "1e3", "007", "2026-01-01", "a: b", "#x", "*a", "<<", "=", "~", " a "])
TEXT = LOOKS_LIKE_YAML | st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1, max_size=12)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(TEXT | st.sampled_from(["grid", "int"]), inner, max_size=3)
    ),
    max_leaves=8,
)
ALGORITHM = st.fixed_dictionaries({"kind": st.just("es"), "label": TEXT, "nodes": st.integers(1, 999)})
CONFIGS = st.fixed_dictionaries(
    {
        "seeds": st.lists(st.integers(0, 10**9 - 1), min_size=1, max_size=4, unique=True),
        "budget": st.fixed_dictionaries({"evaluations": st.integers(1, 10**9)}),
        "problems": st.lists(st.sampled_from(["parity3", "encode8", "nguyen-1"]), min_size=1, unique=True),
        "algorithms": st.lists(ALGORITHM, min_size=1, max_size=3, unique_by=lambda entry: entry["label"]),
    }
)
SAMPLE = {
    "name": "study",
    "plugins": [],
    "seeds": {"start": 1, "count": 3},
    "budget": {"evaluations": 100, "seconds": 2.5},
    "problems": [
        "parity3",
        {"suite": "nguyen-1", "rows": 20},
        {"formula": "x**2", "sample": {"range": [0, 1], "rows": 20}, "name": "square"},
        {"gymnasium": "FrozenLake-v1", "is_slippery": False, "episodes": 1},
    ],
    "algorithms": [{"kind": "es", "label": "a", "nodes": {"grid": [10, 20]}, "only": ["parity3"]}, {"kind": "es"}],
    "tuning": {"trials": 3},
    "report": {"control": "es"},
}


def places(value, path=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, item in inner for place in [(*path, key), *places(item, (*path, key))]]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("configs") / "study.yaml"


def check_is_read_or_refused_by_name(path):
    refusal = None
    try:
        read_experiment(path).cells()
    except InputError as error:
        refusal = str(error)
    assert refusal is None or refusal.startswith(f"{path}: ")


@QUICK
@given(st.dictionaries(TEXT, VALUES, min_size=1, max_size=4))
@example({"drop": ["?a", ":b", "-c"]})
def test_a_document_that_was_written_is_read_back(path, document):
    path.write_text(document_text(document), encoding="utf-8")
    assert read_document(path) == document


@settings(QUICK, max_examples=25)
@given(CONFIGS, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_a_config_gives_the_runs_that_it_lists(path, config, line_end, encoding):
    path.write_text(document_text(config), encoding=encoding, newline=line_end)
    found = [
        (cell.problem, cell.label, cell.params["nodes"], sorted(cell.seeds), cell.budget)
        for cell in read_experiment(path).cells()
    ]
    assert found == [
        (problem, entry["label"], entry["nodes"], sorted(config["seeds"]), config["budget"])
        for problem in config["problems"]
        for entry in config["algorithms"]
    ]


def test_the_sample_that_is_damaged_below_is_a_valid_config(path):
    path.write_text(document_text(SAMPLE), encoding="utf-8")
    assert len(read_experiment(path).cells()) == 6


@QUICK
@given(st.sampled_from(places(SAMPLE)), VALUES)
def test_any_value_in_any_place_is_read_or_refused_clearly(path, place, value):
    inner = document = json.loads(json.dumps(SAMPLE))
    for key in place[:-1]:
        inner = inner[key]
    inner[place[-1]] = value
    path.write_text(document_text(document), encoding="utf-8")
    check_is_read_or_refused_by_name(path)


@QUICK
@given(
    st.data(), st.binary(max_size=3) | st.sampled_from([b"\t", b"\n", b": ", b"- ", b"&a ", b"*a", b"!!set ", b"? "])
)
def test_a_damaged_file_is_read_or_refused_clearly(path, data, noise):
    content = document_text(SAMPLE).encode()
    start = data.draw(st.integers(0, len(content)))
    path.write_bytes(content[:start] + noise + content[start + data.draw(st.sampled_from([0, 1, 9, 999])) :])
    check_is_read_or_refused_by_name(path)
