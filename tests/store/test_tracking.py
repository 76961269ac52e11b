import json
import math
from datetime import UTC, datetime

import pytest

from commands import mlflow_client, mlflow_runs
from servers import postgres

ROW = {
    **{"run_id": "0123456789abcdef", "problem": "p", "label": "it's <b>", "problem_hash": "h", "kind": "es", "seed": 3},
    **{
        "params": json.dumps({"nodes": 5, "functions": ["and"]}),
        "budget": '{"seconds": 2.0}',
        "stop_reason": "seconds",
    },
    **{"solved": False, "iterations": 9, "evaluations": 40, "seconds": 2.0, "loss": 0.25, "active_nodes": 2},
    **{"train_r2": math.nan, "test_r2": -math.inf, "length": None, "reuse": None, "features": ["a"], "host": "h"},
    "expression": "y0 = x0\n" * 1500,
    "curve": [{"evaluations": 1, "seconds": 0.0, "loss": 0.5}, {"evaluations": 7, "seconds": 1.0, "loss": 0.25}],
    "extra": json.dumps(
        {"error": 1.5, "seconds": 3, "../a b?": 4, "huge": 10**400, "name": "x", "history": {"a": [1]}}
    ),
    "started": datetime(2026, 1, 1, tzinfo=UTC),
}


def test_a_circuits_gates_and_depth_are_curves_that_end_at_its_result():
    from cgplab.store.tracking.entry import entry_of

    history = {"evaluations": [1, 20], "gates": [30, 12], "depth": [9, 5]}
    metrics = entry_of(ROW | {"extra": json.dumps({"gates": 12, "depth": 5, "history": history})}).metrics
    assert [(step, value) for key, value, _, step in metrics if key == "gates"] == [(1, 30), (20, 12), (40, 12)]
    assert [(step, value) for key, value, _, step in metrics if key == "depth"] == [(1, 9), (20, 5), (40, 5)]


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.system)])
def uri(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/mlflow.db"
    else:
        with postgres(request.getfixturevalue("program")) as server:
            yield server.url(scheme="postgresql+psycopg")


def test_bulk_inserts_read_back_as_the_clients_runs_do_and_neither_duplicates(uri, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    client = mlflow_client(uri)
    from cgplab.store.tracking.entry import entry_of
    from cgplab.store.tracking.sinks import BulkSink, ClientSink, open_sink

    bulk, slow = open_sink(uri, "bulk"), ClientSink(client, client.get_experiment(client.create_experiment("client")))
    assert isinstance(bulk, BulkSink)
    client.create_run(slow._experiment, 1767225600000, {"run_id": ROW["run_id"]}, "p/it's <b>/3")  # Left half written.
    assert slow.logged() == set()
    for sink in (bulk, slow, slow):
        sink.log([entry_of(ROW)])
        assert sink.logged() == {ROW["run_id"]}

    def read_back(name):
        [run] = mlflow_runs(uri, name)
        curve = [(m.step, m.value, m.timestamp) for m in client.get_metric_history(run.info.run_id, "loss")]
        info = run.info.run_name, run.info.status, run.info.start_time, run.info.end_time
        return info, run.data.params, run.data.tags, repr(sorted(run.data.metrics.items())), sorted(curve)

    _, params, tags, _, curve = read_back("bulk")
    assert read_back("bulk") == read_back("client")
    assert tags["expression"] + tags["expression.2"] + tags["expression.3"] == ROW["expression"]
    assert (params["nodes"], params["budget.seconds"]) == ("5", "2.0")
    assert [point[:2] for point in curve] == [(1, 0.5), (7, 0.25), (40, 0.25)]
    metrics = mlflow_runs(uri, "bulk")[0].data.metrics
    assert [metrics[key] for key in ("error", "seconds", "extra.seconds", "_/a b_")] == [1.5, 2.0, 3, 4]
    assert not metrics.keys() & {"name", "history"}

    client.create_run(client.create_experiment("cut"), 1767225600000, {"run_id": ROW["run_id"]}, "p/it's <b>/3")
    bulk = open_sink(uri, "cut")
    assert bulk.logged() == set()
    bulk.log([entry_of(ROW)])
    assert read_back("cut") == read_back("client")
