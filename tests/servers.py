"""Real servers for the tests."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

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


@contextmanager
def postgres(program, host="127.0.0.1", prefix=()):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        server = Postgres(program, Path(folder), host, prefix)
        server.start()
        try:
            yield server
        finally:
            server.stop()
