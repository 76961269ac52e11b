"""The database that holds Optuna's studies, and a lock across all drivers that use it."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import optuna
import sqlalchemy
from alembic.migration import MigrationContext
from filelock import FileLock

from cgplab.errors import InputError, gist, without_password
from cgplab.interrupts import waiting_for
from cgplab.store.links import check_inside
from cgplab.tuning.journal import open_journal

OUTAGE = (sqlalchemy.exc.SQLAlchemyError, optuna.exceptions.StorageInternalError, OSError)
"""What a database that is down or busy raises."""

_LOCK_KEY = int.from_bytes(b"cgplab")
_LOCK_SECONDS = 60
# A vanished server is noticed within seconds, and a vanished driver's lock does not outlive it for long.
_POSTGRES = {
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 10,
    "options": f"-c lock_timeout={_LOCK_SECONDS}s -c idle_in_transaction_session_timeout={_LOCK_SECONDS}s",
}


def _postgres_url(given: str) -> Any:
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise InputError('PostgreSQL needs its driver: run pip install ".[postgres]" in the clone of cgplab') from None
    try:
        return sqlalchemy.make_url(given).set(drivername="postgresql+psycopg")
    except (ValueError, sqlalchemy.exc.ArgumentError):
        raise InputError("storage: expected postgresql://USER@HOST:PORT/DATABASE") from None


class Storage:
    def __init__(self, workspace: Path, given: str | None) -> None:
        if not (given := given or os.environ.get("CGPLAB_STORAGE")):
            check_inside(workspace / "optuna.db", workspace, "name that database with --storage sqlite:///FILE")
            given = f"sqlite:///{workspace / 'optuna.db'}"
        self.name, scheme = without_password(given), given.partition("://")[0] if "://" in given else "journal"
        self._url, self._file = None, None
        if scheme.startswith("postgres"):
            self._url = _postgres_url(given)
        elif scheme in ("sqlite", "journal"):
            self._file = Path(given.removeprefix("sqlite:///").removeprefix("journal://")).absolute()
            self._url = sqlalchemy.URL.create("sqlite", database=str(self._file)) if scheme == "sqlite" else None
            if scheme == "journal" and self._file.suffix in (".db", ".sqlite", ".sqlite3"):
                raise InputError(f"storage: a bare path names a journal file; for SQLite write sqlite:///{given}")
        else:
            raise InputError(
                f"storage: expected postgresql://…, sqlite:///FILE or a journal file's path, not {self.name}"
            )

    @property
    def _engine_options(self) -> dict[str, Any]:
        return {"pool_pre_ping": True, "connect_args": {"timeout": 30} if self._file else _POSTGRES}

    @cached_property
    def _engine(self) -> Any:
        assert self._url
        return sqlalchemy.create_engine(self._url, **self._engine_options)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Optuna has no lock of its own for making its schema, or for counting trials and then adding one."""
        if self._file:
            with FileLock(f"{self._file}.drivers.lock", timeout=_LOCK_SECONDS):
                yield
        else:
            with self._engine.begin() as connection:
                connection.execute(sqlalchemy.select(sqlalchemy.func.pg_advisory_xact_lock(_LOCK_KEY)))
                yield

    @contextmanager
    def needed(self) -> Iterator[None]:
        """For what cannot wait for the database to come back."""
        try:
            with waiting_for(f"the Optuna database {self.name}"):
                yield
        except (*OUTAGE, RuntimeError) as error:
            raise InputError(f"cannot open the Optuna database {self.name}: {gist(error.__cause__ or error)}") from None

    def open(self) -> optuna.storages.BaseStorage:
        optuna.logging.set_verbosity(logging.CRITICAL)
        with self.needed(), self.exclusive():
            if self._url is None:
                assert self._file
                return open_journal(self._file)
            # Optuna would add its tables to a database of another version, or to MLflow's, and only then refuse it.
            with self._engine.connect() as connection:
                has_schema = MigrationContext.configure(connection).get_current_revision() is not None
            url = self._url.render_as_string(hide_password=False)
            return optuna.storages.RDBStorage(url, self._engine_options, skip_table_creation=has_schema)
