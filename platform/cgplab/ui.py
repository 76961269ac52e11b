"""`cgplab ui`: the MLflow UI and the Optuna dashboard, on loopback."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import optuna_dashboard
import psutil

from cgplab.errors import InputError, without_password
from cgplab.quiet import MLFLOW_ENVIRONMENT, environment
from cgplab.store.mirror import tracking_uri
from cgplab.tuning.storage import Storage

_HOST = "127.0.0.1"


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


def _start_mlflow(uri: str, port: int, workspace: Path) -> psutil.Popen:
    if uri.startswith("sqlite:///"):
        with environment(MLFLOW_ENVIRONMENT):
            from cgplab.store.tracking.sinks import create_store

            create_store(Path(uri.removeprefix("sqlite:///")))
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--host", _HOST, "--port", str(port), "--workers", "1"]
    variables = os.environ | MLFLOW_ENVIRONMENT | {"MLFLOW_BACKEND_STORE_URI": uri}
    with (workspace / "mlflow-ui.log").open("w") as log:
        return psutil.Popen(command, env=variables, cwd=workspace, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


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
    port = _free_port(port)
    server = None if uri.startswith("http") else _start_mlflow(uri, port, workspace)
    try:
        announced = False
        while server is None or server.poll() is None:
            if not announced and (announced := server is None or _answers(port)):
                address = f"http://{_HOST}:{port}" if server else without_password(uri)
                print(
                    f"MLflow: {address}\nOptuna: http://{_HOST}:{dashboard.server_port}\nCtrl-C stops both.", flush=True
                )
            time.sleep(0.2)
        raise InputError(f"the MLflow server stopped; {workspace / 'mlflow-ui.log'} says why")
    finally:
        if server:
            _end(server)
