"""Opening MLflow's database without harming it. MLflow and SQLAlchemy take seconds to import, so that is put off."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from filelock import FileLock

from cgplab.errors import InputError, gist
from cgplab.store.mirror import sqlite_uri

_LOCK_SECONDS = 120
_SIGNS_OF_DAMAGE = ("database disk image is malformed", "file is not a database", "malformed database schema")
_REBUILD = "move the file away, and `cgplab sync` builds it anew from each experiment's runs"


def is_database(uri: str) -> bool:
    """As opposed to the address of a server."""
    return uri.startswith(("sqlite", "postgresql", "mysql", "mssql"))


def explained(error: Exception) -> str:
    """What went wrong with a store, with the remedy where it is damaged."""
    if any(sign in str(error) for sign in _SIGNS_OF_DAMAGE):
        return f"the database is damaged; {_REBUILD}"
    return str(error) if isinstance(error, InputError) else gist(error)


def _create_file(path: Path, template: Path | None) -> None:
    """Built under another name, since making the schema takes seconds and neither a race nor a kill may spoil it."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock", timeout=_LOCK_SECONDS):
        if not path.exists():
            draft = path.with_name(f".{path.name}.new")
            draft.unlink(missing_ok=True)
            if template:
                shutil.copyfile(template, draft)
            else:
                from mlflow import MlflowClient

                MlflowClient(sqlite_uri(draft)).search_experiments()
            with closing(sqlite3.connect(draft)) as connection, connection:
                connection.execute("UPDATE experiments SET artifact_location = ?", [artifact_location(0)])
            draft.replace(path)


def artifact_location(experiment: int) -> str:
    """Where MLflow's client would put it."""
    return str(Path("mlruns", str(experiment)).absolute())


def _revision(path: Path) -> object:
    with closing(sqlite3.connect(path, _LOCK_SECONDS)) as connection:
        return connection.execute("SELECT version_num FROM alembic_version").fetchall()


def _template() -> Path | None:
    """An empty database of this version of MLflow, which is kept in the cache if that can be written."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = cache / "cgplab" / "mlflow" / f"empty-{version('mlflow')}.db"
    with suppress(OSError):
        _create_file(path, None)
        try:
            _revision(path)
            return path
        except sqlite3.Error:
            path.unlink()
    return None


def current_file(uri: str) -> Path | None:
    """The SQLite file that the address names, made if need be, if it has the schema of this version of MLflow."""
    if uri.startswith("sqlite:///") and "?" not in uri and (template := _template()):
        _create_file(path := Path(unquote(uri.removeprefix("sqlite:///"))), template)
        with suppress(sqlite3.Error):  # `open_database` says what is wrong with it.
            return path if _revision(path) == _revision(template) else None
    return None


def _check_schema(engine: Any) -> None:
    """MLflow's client would migrate an older database unasked, and so lock out everyone else who shares it."""
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory

    with engine.connect() as connection:
        found = MigrationContext.configure(connection).get_current_revision()
    migrations = ScriptDirectory(str(files("mlflow.store") / "db_migrations"))
    if found in (None, migrations.get_current_head()):
        return
    if found in {script.revision for script in migrations.walk_revisions()}:
        age, remedy = "an older", "once all who share it have this version, run `mlflow db upgrade` on it"
    else:
        age, remedy = "a newer", "install that version"
    rebuild = f"; or {_REBUILD}" if engine.dialect.name == "sqlite" else ""
    raise InputError(
        f"the database belongs to {age} MLflow than this one, {version('mlflow')}, and is left as it is; "
        f"{remedy}{rebuild}"
    )


def open_database(uri: str) -> Any:
    """Call it before MLflow sees the address. A wrong password fails here at once, where MLflow tries for minutes."""
    import sqlalchemy

    engine = sqlalchemy.create_engine(uri, pool_pre_ping=True)
    if engine.dialect.name == "sqlite":
        _create_file(Path(engine.url.database or ""), _template())
    _check_schema(engine)
    return engine
