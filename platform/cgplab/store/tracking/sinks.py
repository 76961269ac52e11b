"""Two ways into MLflow: its client, and bulk inserts, which are far faster but need the database."""

import hashlib
import math
import sys
from pathlib import Path
from typing import Any

import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag, ViewType

from cgplab.store.tracking.entry import Entry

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
        return self._client.search_runs([self._experiment], condition, ViewType.ALL, 1000, page_token=token)

    def logged(self) -> set[str]:
        run_ids, token = set[str](), None
        while True:
            page = self._search("attributes.status = 'FINISHED'", token)
            run_ids.update(run.data.tags.get("run_id", "") for run in page)
            if not (token := page.token):
                return run_ids

    def log(self, entries: list[Entry]) -> None:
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


class BulkSink:
    batch = 1000

    def __init__(self, engine: Any, experiment: Any) -> None:
        self._engine, self._experiment, self._artifacts = (
            engine,
            int(experiment.experiment_id),
            experiment.artifact_location,
        )
        self._tables = {
            name: sqlalchemy.table(name, *map(sqlalchemy.column, columns)) for name, columns in _TABLES.items()
        }

    @staticmethod
    def fits(engine: Any) -> bool:
        inspector = sqlalchemy.inspect(engine)
        return all(
            {column["name"] for column in inspector.get_columns(name)} == set(wanted)
            for name, wanted in _TABLES.items()
        )

    def logged(self) -> set[str]:
        runs, tags = self._tables["runs"].c, self._tables["tags"].c
        query = sqlalchemy.select(tags.value).where(
            tags.run_uuid == runs.run_uuid, tags.key == "run_id", runs.experiment_id == self._experiment
        )
        with self._engine.connect() as connection:
            return set(connection.scalars(query))

    def _rows(self, entry: Entry) -> dict[str, list[tuple[Any, ...]]]:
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

    def log(self, entries: list[Entry]) -> None:
        rows, mark = (
            [self._rows(entry) for entry in entries],
            "?" if self._engine.dialect.paramstyle == "qmark" else "%s",
        )
        quote = self._engine.dialect.identifier_preparer.quote
        with self._engine.begin() as connection:
            if self._engine.dialect.name == "sqlite":  # The indexes' busy pages do not fit in the default 2 MB.
                connection.exec_driver_sql("PRAGMA cache_size = -65536")
            for name, columns in _TABLES.items():
                insert = (
                    f"INSERT INTO {name} ({', '.join(map(quote, columns))}) VALUES ({', '.join([mark] * len(columns))})"
                )
                connection.exec_driver_sql(insert, [row for each in rows for row in each[name]])


def create_store(path: Path) -> None:
    """Built under another name, since making the schema takes seconds and neither a race nor a kill may spoil it."""
    with FileLock(f"{path}.lock"):
        if not path.exists():
            draft = path.with_name(f".{path.name}.new")
            draft.unlink(missing_ok=True)
            MlflowClient(f"sqlite:///{draft}").search_experiments()
            draft.replace(path)


def open_sink(uri: str, name: str) -> ClientSink | BulkSink:
    database = None if uri.startswith(("http:", "https:")) or "://" not in uri else sqlalchemy.make_url(uri)
    if database and database.get_backend_name() == "sqlite":
        create_store(Path(database.database or ""))
    client = MlflowClient(uri)
    if (experiment := client.get_experiment_by_name(name)) is None:
        tags = {"mlflow.experimentKind": "custom_model_development"}  # Opens the UI on the table of runs.
        experiment = client.get_experiment(client.create_experiment(name, tags=tags))
    if experiment.lifecycle_stage == "deleted":  # Its name could never be used again.
        client.restore_experiment(experiment.experiment_id)
    if database and database.get_backend_name() in ("sqlite", "postgresql"):
        engine = sqlalchemy.create_engine(uri, pool_pre_ping=True)
        if BulkSink.fits(engine):
            return BulkSink(engine, experiment)
    return ClientSink(client, experiment)
