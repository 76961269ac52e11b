"""The mirroring process: it follows `runs/` until a line on standard input tells it to finish.

It reports its progress and each error as a line of JSON, and exits with 0 once MLflow has every run. If its parent
dies, it stops at once.
"""

import gc
import json
import logging
import os
import sys
import threading
from pathlib import Path

from cgplab.store.runs import parts, read_part
from cgplab.store.tracking.archives import ArchiveCurves
from cgplab.store.tracking.database import explained, is_database
from cgplab.store.tracking.entry import COLUMNS, entry_of
from cgplab.store.tracking.sinks import ClientSink, open_sink

_POLL_SECONDS, _RETRY_SECONDS, _LAST_TRIES = 0.2, 3.0, 2


def _report(**news: object) -> None:
    print(json.dumps(news), flush=True)


class Follower:
    def __init__(self, runs: Path, uri: str, name: str) -> None:
        self._runs, self._sink = runs, open_sink(uri, name)
        if is_database(uri) and isinstance(self._sink, ClientSink):
            _report(slow="cgplab cannot make bulk inserts into this database's tables")
        self._logged = self._sink.logged()
        self._curves = ArchiveCurves(runs.parent / "manifest.json")
        self._seen: dict[Path, tuple[int, int]] = {}

    def catch_up(self) -> None:
        for path in parts(self._runs):
            size, (seen_size, seen_rows) = path.stat().st_size, self._seen.get(path, (0, 0))
            if size == seen_size:
                continue
            runs = read_part(path, COLUMNS)  # Rows are only added at a file's end.
            # Reading a time with its zone would import pandas.
            runs = runs.drop_columns("started").append_column("started", runs["started"].cast("timestamp[ms]"))
            for start in range(seen_rows, len(runs), self._sink.batch):
                batch = runs.slice(start, self._sink.batch)
                if self._logged.issuperset(batch["run_id"].to_pylist()):
                    self._curves.take_note_of(batch.select(["problem", "params", "extra"]).to_pylist())
                else:
                    self._curves.take_note_of(rows := batch.to_pylist())
                    new = [entry_of(self._curves.added_to(row)) for row in rows if row["run_id"] not in self._logged]
                    self._sink.log(new)
                    _report(logged=len(new))
            self._seen[path] = size, len(runs)


def _listen(finishing: threading.Event) -> None:
    while os.read(0, 1):
        finishing.set()
    os._exit(1)


def main(runs: str, name: str) -> None:
    logging.disable()
    gc.set_threshold(100_000)  # A batch is many small objects, none of them in a cycle.
    finishing, follower, tries = threading.Event(), None, _LAST_TRIES
    threading.Thread(target=_listen, args=(finishing,), daemon=True).start()
    while tries:
        last = finishing.is_set()
        try:
            follower = follower or Follower(Path(runs), os.environ["MLFLOW_TRACKING_URI"], name)
            follower.catch_up()
        except Exception as error:
            _report(error=explained(error))
            follower, tries = None, tries - last
            finishing.wait(_RETRY_SECONDS)
        else:
            if last:
                os._exit(0)
            finishing.wait(_POLL_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
