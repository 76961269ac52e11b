"""Two ways into MLflow: its client, and bulk inserts, which are far faster but need the database."""

import hashlib
import math
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from cgplab.store.tracking.database import artifact_location, current_file, is_database, open_database
from cgplab.store.tracking.entry import MirroredRun
from cgplab.store.tracking.view import NEW_EXPERIMENT_TAGS, save_view

_BUSY_SECONDS = 60
_METRIC_COLUMNS = ("key", "value", "timestamp", "step", "is_nan", "run_uuid")
_TABLES = {
    "runs": (
        *("run_uuid", "name", "source_type", "source_name", "entry_point_name", "user_id", "status", "start_time"),
        *("end_time", "deleted_time", "source_version", "lifecycle_stage", "artifact_uri", "experiment_id"),
    ),
    "params": ("key", "value", "run_uuid"),
    "tags": ("key", "value", "run_uuid"),
    "metrics": _METRIC_COLUMNS,
    "latest_metrics": _METRIC_COLUMNS,
}


class ClientSink:
    batch = 10

    def __init__(self, client: Any, experiment: Any) -> None:
        self._client, self._experiment = client, experiment.experiment_id

    def _search(self, condition: str, token: str | None = None) -> Any:
        from mlflow.entities import ViewType

        return self._client.search_runs([self._experiment], condition, ViewType.ALL, 1000, page_token=token)

    def logged(self) -> set[str]:
        run_ids, token = set[str](), None
        while True:
            page = self._search("attributes.status = 'FINISHED'", token)
            run_ids.update(run.data.tags.get("run_id", "") for run in page)
            if not (token := page.token):
                return run_ids

    def log(self, entries: list[MirroredRun]) -> None:
        from mlflow.entities import Metric, Param, RunTag

        for entry in entries:
            # A run that an outage left half written is completed; logging the same values again changes nothing.
            found = self._search(f"tags.run_id = '{entry.run_id}'")
            if found and found[0].info.status == "FINISHED":
                continue
            run = (
                found[0]
                if found
                else self._client.create_run(self._experiment, entry.start, {"run_id": entry.run_id}, entry.name)
            )
            metrics = [Metric(*metric) for metric in entry.metrics]
            params, tags = (
                [Param(*pair) for pair in entry.params.items()],
                [RunTag(*pair) for pair in entry.tags.items()],
            )
            self._client.log_batch(run.info.run_id, metrics, params, tags)
            self._client.set_terminated(run.info.run_id, end_time=entry.end)


@contextmanager
def _transaction(connect: Callable[[], Any]) -> Iterator[Any]:
    with closing(connect()) as connection:
        yield connection.cursor()
        connection.commit()


def _has_known_tables(connect: Callable[[], Any]) -> bool:
    with _transaction(connect) as cursor:
        for name, wanted in _TABLES.items():
            cursor.execute(f"SELECT * FROM {name} LIMIT 0")
            if {column[0] for column in cursor.description} != set(wanted):
                return False
    return True


class BulkSink:
    batch = 1000

    def __init__(
        self,
        connect: Callable[[], Any],
        mark: str,
        experiment: int,
        artifacts: str,
        client_sink: Callable[[], ClientSink],
    ) -> None:
        """`mark` stands for a value in this database's SQL. The client completes the runs that it left half written."""
        self._connect, self._mark, self._experiment, self._artifacts = connect, mark, experiment, artifacts
        self._client_sink, self._half_written = client_sink, set[str]()

    def logged(self) -> set[str]:
        query = "SELECT value, status FROM runs JOIN tags USING (run_uuid) WHERE key = 'run_id' AND experiment_id = "
        finished = set[str]()
        with _transaction(self._connect) as cursor:
            cursor.execute(query + self._mark, [self._experiment])
            for run_id, status in cursor:
                (finished if status == "FINISHED" else self._half_written).add(run_id)
        return finished

    def _rows(self, entry: MirroredRun) -> dict[str, list[tuple[Any, ...]]]:
        # The same run always gets the same key, so the database itself refuses a duplicate. Keys begin with the time,
        # so that new rows go to the end of each index and not all over it.
        key = f"{entry.start:011x}{hashlib.sha256(f'{self._experiment} {entry.run_id}'.encode()).hexdigest()[:21]}"
        artifacts, largest = f"{self._artifacts}/{key}/artifacts", sys.float_info.max
        metrics = [
            (name, 0.0 if math.isnan(value) else max(-largest, min(value, largest)), time, step, math.isnan(value), key)
            for name, value, time, step in entry.metrics
        ]
        run = key, entry.name, "UNKNOWN", "", "", "unknown", "FINISHED", entry.start, entry.end, None, "", "active"
        return {
            "runs": [(*run, artifacts, self._experiment)],
            "params": [(*pair, key) for pair in entry.params.items()],
            "tags": [(*pair, key) for pair in entry.tags.items()],
            "metrics": metrics,
            "latest_metrics": list({metric[0]: metric for metric in metrics}.values()),
        }

    def log(self, entries: list[MirroredRun]) -> None:
        if half_written := [entry for entry in entries if entry.run_id in self._half_written]:
            self._client_sink().log(half_written)
        rows = [self._rows(entry) for entry in entries if entry.run_id not in self._half_written]
        with _transaction(self._connect) as cursor:
            if isinstance(cursor, sqlite3.Cursor):  # The indexes' busy pages do not fit in the default 2 MB.
                cursor.execute("PRAGMA cache_size = -65536")
            for name, columns in _TABLES.items():
                names, marks = '", "'.join(columns), ", ".join([self._mark] * len(columns))
                insert = f'INSERT INTO {name} ("{names}") VALUES ({marks})'
                cursor.executemany(insert, [row for each in rows for row in each[name]])


def _experiment_in_file(connect: Callable[[], Any], name: str) -> tuple[int, str] | None:
    """Its id and the place of its artifacts, without MLflow's client. None if the client has to see to it."""
    with _transaction(connect) as cursor:
        cursor.execute("BEGIN IMMEDIATE")
        query = "SELECT experiment_id, artifact_location, lifecycle_stage FROM experiments WHERE name = ?"
        if found := cursor.execute(query, [name]).fetchall():
            query = "SELECT key, value FROM experiment_tags WHERE experiment_id = ?"
            has_view = set(cursor.execute(query, found[0][:1])) >= NEW_EXPERIMENT_TAGS.items()
            return found[0][:2] if has_view and [row[2] for row in found] == ["active"] else None
        [number], now = (
            cursor.execute("SELECT 1 + max(experiment_id) FROM experiments").fetchone(),
            time.time_ns() // 10**6,
        )
        cursor.execute(
            "INSERT INTO experiments (experiment_id, name, artifact_location, lifecycle_stage, creation_time, "
            "last_update_time) VALUES (?, ?, ?, 'active', ?, ?)",
            [number, name, artifact_location(number), now, now],
        )
        tags = [(*tag, number) for tag in NEW_EXPERIMENT_TAGS.items()]
        cursor.executemany("INSERT INTO experiment_tags (key, value, experiment_id) VALUES (?, ?, ?)", tags)
        return number, artifact_location(number)


def _with_client(uri: str, name: str) -> tuple[Any, Any]:
    from mlflow import MlflowClient

    client = MlflowClient(uri)
    if (experiment := client.get_experiment_by_name(name)) is None:
        experiment = client.get_experiment(client.create_experiment(name, tags=NEW_EXPERIMENT_TAGS))
    if experiment.lifecycle_stage == "deleted":  # Its name could never be used again.
        client.restore_experiment(experiment.experiment_id)
    save_view(client, experiment)
    return client, experiment


def open_sink(uri: str, name: str) -> ClientSink | BulkSink:
    if path := current_file(uri):
        connect = partial(sqlite3.connect, path, _BUSY_SECONDS)
        with suppress(sqlite3.IntegrityError):  # A later MLflow may ask more of an experiment.
            if _has_known_tables(connect) and (found := _experiment_in_file(connect, name)):
                return BulkSink(connect, "?", *found, lambda: ClientSink(*_with_client(uri, name)))
    engine = open_database(uri) if is_database(uri) else None
    client, experiment = _with_client(uri, name)
    sink = ClientSink(client, experiment)
    if engine and engine.dialect.name in ("sqlite", "postgresql") and _has_known_tables(engine.raw_connection):
        mark, number = "?" if engine.dialect.paramstyle == "qmark" else "%s", int(experiment.experiment_id)
        return BulkSink(engine.raw_connection, mark, number, experiment.artifact_location, lambda: sink)
    return sink
