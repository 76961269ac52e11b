"""Real servers for the tests."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from cgplab.quiet import MLFLOW_ENVIRONMENT
from commands import wait_until

PASSWORD = "s3cret-pw"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Postgres:
    def __init__(self, program, folder, host, prefix):
        self._program, self._folder, self._host, self._port = program, folder, host, free_port()
        self._prefix = list(prefix)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            self._prefix += [program("setpriv"), "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        (folder / "password").write_text(PASSWORD)
        self._run("initdb", "-U", "cgplab", "--auth=scram-sha-256", f"--pwfile={folder}/password", "--no-sync")
        with (folder / "data" / "pg_hba.conf").open("a") as file:
            file.write("host all all samenet scram-sha-256\n")

    def _run(self, name, *arguments, check=True):
        command = [*self._prefix, self._program(name), "-D", self._folder / "data", *arguments]
        subprocess.run(command, check=check, cwd="/", stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-h {self._host} -p {self._port} -k {self._folder} -F"
        self._run("pg_ctl", "start", "-w", "-l", self._folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "fast", check=False)

    def url(self, database="postgres", scheme="postgresql"):
        return f"{scheme}://cgplab:{PASSWORD}@{self._host}:{self._port}/{database}"

    def new_database(self, name):
        import psycopg

        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@contextmanager
def postgres(program, host="127.0.0.1", prefix=()):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        server = Postgres(program, Path(folder), host, prefix)
        server.start()
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def mlflow_server(folder):
    """The address of a server that cgplab did not start."""
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    variables = os.environ | MLFLOW_ENVIRONMENT | {"MLFLOW_BACKEND_STORE_URI": f"sqlite:///{folder}/server.db"}

    def answers():
        assert server.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, cwd=folder, env=variables, start_new_session=True) as server:
        try:
            wait_until(answers)
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(server.pid, signal.SIGKILL)
