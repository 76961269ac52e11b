"""The environment in which Ray and MLflow call no outside address, and libraries obey no stray file."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager

RAY_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
MLFLOW_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
}


@contextmanager
def in_an_empty_folder() -> Iterator[None]:
    """numba and Matplotlib take settings from files in the working folder, which may be an unpacked bundle."""
    with tempfile.TemporaryDirectory(prefix="cgplab-empty-") as empty, chdir(empty):
        yield


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
