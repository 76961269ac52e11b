"""`kind: drift` through the real command: an experiment that is tuned, reported and exported."""

import json

import pytest

from cgplab.store.runs import read_runs
from commands import command, write_config

pytestmark = pytest.mark.system


def test_an_experiment_tunes_the_drift_by_gates_on_a_table_and_on_a_netlist(tmp_path):
    (tmp_path / "half.csv").write_text("a,b,sum,carry\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n")
    (tmp_path / "twice.blif").write_text(".inputs a b c\n.outputs y\n.names a b c y\n11- 1\n1-1 1\n111 1\n.end\n")
    config = write_config(
        tmp_path,
        seeds=2,
        budget={"evaluations": 3000},
        problems=[{"file": "half.csv", "outputs": ["sum", "carry"]}, {"file": "twice.blif"}],
        algorithms=[{"kind": "drift", "functions": "aig", "temperature": {"grid": [0.2, 0.5]}}],
        tuning={"grid_seeds": 1},
    )
    printed = command("tune", config, cwd=tmp_path)
    studies = json.loads((tmp_path / "results" / "trial" / "tuning.json").read_text())["studies"]
    assert {(each["problem"], each["objective"], each["score"]) for each in studies} == {
        ("half", "gates", 3),
        ("twice", "gates", 2),
    }
    assert "gates" in printed.lower()
    assert "depth" in printed.lower()
    runs = read_runs(tmp_path / "results" / "trial-tuned" / "runs", ["run_id", "active_nodes"]).to_pylist()
    assert sorted(run["active_nodes"] for run in runs) == [2, 2, 3, 3]
    assert "endmodule" in command(
        "export", "results/trial-tuned", runs[0]["run_id"], "--format", "verilog", cwd=tmp_path
    )
