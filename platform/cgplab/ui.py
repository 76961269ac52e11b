"""`cgplab ui`: the MLflow UI and the Optuna dashboard, on loopback."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import optuna_dashboard
import psutil

from cgplab.errors import InputError, gist, say, without_password
from cgplab.interrupts import waiting_for
from cgplab.quiet import MLFLOW_ENVIRONMENT, environment
from cgplab.store.mirror import IMPATIENT, tracking_uri
from cgplab.store.tracking.view import link_to_runs
from cgplab.tuning.storage import Storage

_HOST = "127.0.0.1"
_START_SECONDS, _LOOK_SECONDS = 300, 2.0


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def _free_port(wanted: int) -> int:
    if not _answers(wanted):
        return wanted
    with socket.create_server((_HOST, 0)) as server:
        return int(server.getsockname()[1])


def _check_database(uri: str) -> None:
    """The server would migrate an older database unasked, and try a wrong password for minutes."""
    from cgplab.store.tracking.database import explained, open_database

    try:
        with waiting_for(f"the MLflow database {uri}"):
            open_database(uri)
    except Exception as error:
        raise InputError(f"cannot open the MLflow database {uri}: {explained(error)}") from None


def _start_mlflow(uri: str, port: int, log_file: Path, empty_folder: str) -> psutil.Popen:
    """The server imports modules from its working folder, so that must not be a workspace from someone else."""
    command = [sys.executable, "-P", "-m", "cgplab.store.tracking.server"]
    command += ["--host", _HOST, "--port", str(port), "--workers", "1"]
    command += ["--artifacts-destination", (log_file.absolute().parent / "mlartifacts").as_uri()]
    variables = os.environ | {"MLFLOW_BACKEND_STORE_URI": uri}
    log_file.unlink(missing_ok=True)  # It may be a link.
    with log_file.open("w", encoding="utf-8") as log:
        return psutil.Popen(command, env=variables, cwd=empty_folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


@contextmanager
def _mlflow_server(uri: str, port: int, log_file: Path) -> Iterator[tuple[str, Callable[[], None]]]:
    """Its address, and a function that raises once it has stopped."""
    if uri.startswith("http"):
        yield uri, lambda: None
        return
    _check_database(uri)
    port, empty_folder = _free_port(port), tempfile.TemporaryDirectory()
    server, deadline = _start_mlflow(uri, port, log_file, empty_folder.name), time.monotonic() + _START_SECONDS

    def check_running() -> None:
        if server.poll() is not None:
            raise InputError(f"the MLflow server stopped; {log_file} says why")

    try:
        with waiting_for("the MLflow server to start"):
            while not _answers(port):
                check_running()
                if time.monotonic() > deadline:
                    raise InputError(f"the MLflow server did not start in {_START_SECONDS} s; {log_file} may say why")
                time.sleep(0.2)
        yield f"http://{_HOST}:{port}", check_running
    finally:
        _end(server)
        empty_folder.cleanup()


def _print_links(workspace: Path, uri: str, address: str, check_running: Callable[[], None]) -> None:
    """For each of the workspace's experiments, as soon as MLflow knows it. This goes on until interrupted."""
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException

    client, printed, has_failed = MlflowClient(uri), set[str](), False
    while True:
        for name in sorted({path.parent.name for path in workspace.glob("*/manifest.json")} - printed):
            try:
                if experiment := client.get_experiment_by_name(name):
                    link = link_to_runs(address, experiment, shows_metrics=address != uri)
                    print(without_password(f"The runs of {name}: {link}"), flush=True)
                    printed.add(name)
            except MlflowException as error:
                if not has_failed:
                    say(f"MLflow at {uri} cannot be read ({gist(error)}). The links follow once it can.")
                has_failed = True
        time.sleep(_LOOK_SECONDS)
        check_running()


def _end(server: psutil.Popen) -> None:
    with suppress(psutil.NoSuchProcess):
        family = [server, *server.children(recursive=True)]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(family, timeout=2)


def serve(workspace: Path, mlflow: str | None, storage: str | None, port: int, optuna_port: int) -> None:
    """Until interrupted."""
    if not workspace.is_dir():
        raise InputError(f"{workspace}: is no workspace; run an experiment first, or give --out")
    if (uri := tracking_uri(workspace, mlflow)) is None:
        raise InputError("MLflow is off; give --mlflow")
    application = optuna_dashboard.wsgi(Storage(workspace, storage).open())
    dashboard = make_server(_HOST, _free_port(optuna_port), application, _Server, _QuietHandler)
    threading.Thread(target=dashboard.serve_forever, daemon=True).start()
    with (
        environment(IMPATIENT | dict(os.environ) | MLFLOW_ENVIRONMENT),
        _mlflow_server(uri, port, workspace / "mlflow-ui.log") as (address, check_running),
    ):
        print(f"MLflow: {without_password(address)}\nOptuna: http://{_HOST}:{dashboard.server_port}")
        print("Ctrl-C stops both. In MLflow, open an experiment by its link below.", flush=True)
        _print_links(workspace, uri, address, check_running)
