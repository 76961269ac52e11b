import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from typer.testing import CliRunner

from cgplab.errors import InputError
from cgplab.models.model import to_json
from cgplab.store.runs import RunWriter
from cgplab.store.schema import SCHEMA
from fitting.app import APP

OUTSIDE = "  2 because the row is outside the formula's domain; try a shorter --length\n"
MODEL = {"format_version": 1, "features": ["a", "unused", "b c"], "expression": "x0 / x2"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{a};{a * b};{b};note" for a, b in np.random.RandomState(0).randint(1, 50, (24, 2))]
    (tmp_path / "data.csv").write_text("\n".join(["U (V);P;I;remark", *rows, ""]))
    (tmp_path / "model.json").write_text(json.dumps(MODEL))
    return tmp_path


def cgplab(line):
    return CliRunner().invoke(APP, line, catch_exceptions=False)


def test_fit_prints_what_it_read_the_formula_in_the_users_names_and_the_front():
    printed = cgplab("fit data.csv --target P --drop remark --evaluations 20000").stdout
    for part in ("24 rows: 18 to train on and 6 to test on", "2 features: U (V), I", "\nP = ", "`U (V)`"):
        assert part in printed
    assert "Training R² 1.000000, test R² 1.000000, length 4\n\nAccuracy against length" in printed


def test_json_prints_the_saved_record_alone_and_predict_applies_it(folder):
    printed = cgplab("fit data.csv --target P --drop remark --evaluations 20000 --json --save out/p.json").stdout
    assert printed == (folder / "out/p.json").read_text()
    assert list(json.loads(printed)) == SCHEMA.names
    (folder / "new.csv").write_text("I,U (V)\n100,3\n")
    header, result = cgplab("predict out/p.json new.csv").stdout.split()
    assert (header, float(result)) == ("prediction", pytest.approx(300))


def test_a_record_is_strict_json_even_where_a_score_is_not_finite():
    text = to_json({"test_r2": -np.inf, "extra": json.dumps({"front": [{"test_r2": np.nan}]})})
    assert (json.loads(text)["test_r2"], json.loads(text)["extra"]) == (None, '{"front": [{"test_r2": null}]}')


def test_a_circuit_keeps_its_names_from_the_file_to_the_netlist(folder):
    (folder / "half.pla").write_text(".i 2\n.o 2\n.ilb a b\n.ob sum carry\n01 10\n10 10\n11 01\n")
    assert "Solved with 2 gates" in cgplab("fit half.pla --evaluations 100000 --save half.json").stdout
    assert "input b;\n    output sum;\n    output carry;\n" in cgplab("export half.json --format verilog").stdout
    with pytest.raises(InputError, match="is a circuit"):
        cgplab("predict half.json data.csv")


def test_predict_matches_the_used_columns_by_name_and_counts_what_is_not_finite(folder):
    (folder / "new.csv").write_text("id,b c,a\nfirst,4,1\nsecond,0,1\nthird,0,0\n")
    result = cgplab("predict model.json new.csv")
    assert (result.stdout, result.stderr) == (
        "prediction\n0.25\ninf\nnan\n",
        "2 of 3 results are not finite\n" + OUTSIDE,
    )


def test_predict_keeps_apart_features_that_differ_only_in_case(folder):
    (folder / "model.json").write_text(json.dumps(MODEL | {"features": ["T", "v", "t"], "expression": "x1 / x2"}))
    (folder / "new.csv").write_text("T,V,t\n1,6,2\n")
    assert cgplab("predict model.json new.csv").stdout == "prediction\n3.0\n"
    (folder / "new.csv").write_text("T,V\n1,6\n")
    with pytest.raises(InputError, match="has no column 't'"):
        cgplab("predict model.json new.csv")


@pytest.mark.parametrize(("text", "message"), [("a,d\n1,2\n", "no column 'b c'"), ("1,2,3\n4,5,6\n", "has no header")])
def test_predict_never_guesses_a_column(folder, text, message):
    (folder / "new.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        cgplab("predict model.json new.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(MODEL)[:-9], "is damaged"),
        ("[]", "is damaged"),
        ("{}", "no format_version"),
        (json.dumps(MODEL | {"format_version": 2}), "upgrade cgplab"),
        (json.dumps(MODEL | {"features": "abc"}), "features are no list"),
        (json.dumps(MODEL | {"expression": None}), "no expression"),
        (json.dumps(MODEL | {"expression": "x3"}), "'x3' is not allowed"),
        (json.dumps(MODEL | {"extra": 3}), "is damaged"),
    ],
)
def test_a_damaged_model_is_refused_by_name(folder, text, message):
    (folder / "model.json").write_text(text)
    with pytest.raises(InputError, match=f"^model.json: .*{message}"):
        cgplab("export model.json")


def test_fit_does_not_save_over_its_data():
    with pytest.raises(InputError, match="is not a model"):
        cgplab("fit data.csv --save ./data.csv")


def test_export_finds_a_stored_run_by_a_unique_start_of_its_id(folder):
    writer = RunWriter(folder / "study" / "runs")
    writer.add(
        pa.Table.from_pylist([MODEL | {"run_id": "ab12"}, MODEL | {"run_id": "ab34", "expression": "x1"}], SCHEMA)
    )
    writer.flush()
    assert cgplab("export study ab3 --format sympy").stdout == "unused\n"
    for rest, message in (
        ("study ab", "ab12, ab34"),
        ("study f", "no run 'f'"),
        ("study", "RUN_ID"),
        (". a", "no runs"),
    ):
        with pytest.raises(InputError, match=message):
            cgplab(f"export {rest}")


def test_declaring_the_commands_imports_nothing_heavy():
    script = "import sys, cgplab.cli.models; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "numba", "pandas", "pyarrow", "sympy", "ray"} & set(loaded)
