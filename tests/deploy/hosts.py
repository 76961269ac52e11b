"""Machines for the cluster tests: each has its own network, processes, name and home folder, and no route outside."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from cgpcore.compiler.kernel_cache import CACHE_HOME, KERNELS
from commands import wait_until

HOME = "/mnt"
NAMES = ("laptop", "head", "worker1", "worker2")
_OLD_CPU = {"NUMBA_CPU_NAME": "nehalem", "NUMBA_CPU_FEATURES": ""}  # No AVX, beside cached kernels that use it.
_BIN = Path(sys.executable).parent

# `ray start` finds its own address by asking for the route to a public server.
_RAY = """#!{python}
import sys
from ray._private import services
from ray.scripts.scripts import main
services.node_ip_address_from_perspective = lambda address=None: "{address}"
sys.exit(main())
"""
_SET_UP = f"""
set -e
hostname "$1"
mount --bind "$2" {HOME}
mount --bind {HOME}/.passwd /etc/passwd
mount --bind {HOME}/.hosts /etc/hosts
mount --bind {HOME}/.resolv /etc/resolv.conf
mount -t tmpfs none /run
mkdir /run/sshd
ip link set lo up
touch {HOME}/.ready
sleep infinity & wait
"""


def address_of(name):
    return f"10.77.0.{NAMES.index(name) + 1}"


class Host:
    def __init__(self, name, folder):
        self.name, self.home, self.address = name, folder / name, address_of(name)
        self.variables = {
            "HOME": HOME,
            "USER": "root",
            "PATH": f"{HOME}/bin:{_BIN}:/usr/sbin:/usr/bin:/sbin:/bin",
            "RAY_TMPDIR": f"{HOME}/tmp",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
            "RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": str(2**28),
            "RAY_raylet_start_wait_time_s": "120",
            "LANG": "C.UTF-8",
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        } | (_OLD_CPU if name == "worker2" else {})
        exports = "".join(f"export {name}={value}\n" for name, value in self.variables.items())
        others = [line for line in Path("/etc/passwd").read_text().splitlines() if not line.startswith("root:")]
        files = {
            ".passwd": "\n".join([f"root:*:0:0::{HOME}:/bin/bash", *others, ""]),
            ".hosts": "127.0.0.1 localhost\n" + "".join(f"{address_of(other)} {other}\n" for other in NAMES),
            ".resolv": "nameserver 127.0.0.1\n",
            ".bashrc": exports,
            ".profile": exports,
            "bin/ray": _RAY.format(python=sys.executable, address=self.address),
            "tmp/.keep": "",
        }
        for path, content in files.items():
            (self.home / path).parent.mkdir(parents=True, exist_ok=True)
            (self.home / path).write_text(content)
        (self.home / "bin" / "ray").chmod(0o755)
        # A copy, since a paused worker may hold a lock there, which must not stop the other machines.
        if KERNELS.exists():
            kernels = self.home / ".cache" / KERNELS.relative_to(CACHE_HOME)
            shutil.copytree(KERNELS, kernels, ignore=shutil.ignore_patterns("*.lock", "*.draft*"))
        spaces = ["--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
        self._keeper = subprocess.Popen(
            ["unshare", *spaces, "bash", "-c", _SET_UP, "host", name, self.home],
            env=self.variables,
            stderr=subprocess.DEVNULL,
        )
        wait_until((self.home / ".ready").exists, 10)
        [self.init] = psutil.Process(self._keeper.pid).children()
        self.prefix = ["nsenter", "--target", str(self.init.pid), "--net", "--mount", "--uts", "--pid"]

    def start(self, script):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([*self.prefix, "bash", "-c", f"cd {HOME} && {script}"], env=self.variables, **pipes)

    def run(self, script):
        process = self.start(script)
        printed = process.communicate(timeout=400)[0]
        assert process.returncode == 0, printed
        return printed

    def processes(self, command):
        """Those of this machine's daemons, and of their descendants, whose command starts like this."""
        found = []
        for process in self.init.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if " ".join(process.cmdline()).startswith(command):
                    found.append(process)
        return found

    def open_files_limits(self):
        """Those under which Ray's head runs."""
        heads = [process for process in self.processes("/") if process.name() == "gcs_server"]
        return {str(head.rlimit(psutil.RLIMIT_NOFILE)[0]) for head in heads}

    def close(self):
        """Ending a namespace's first process ends all the others."""
        self.init.kill()
        self._keeper.wait()


@contextmanager
def network(folder):
    """The hosts by name, on a bridge in the laptop, with sshd on all but the laptop."""
    hosts = {}
    try:
        for name in NAMES:
            hosts[name] = Host(name, folder)
        laptop, *servers = hosts.values()
        laptop.run(f"ip link add lab up type bridge && ip address add {laptop.address}/24 dev lab")
        laptop.run("mkdir -m 700 .ssh && ssh-keygen -q -t ed25519 -N '' -f .ssh/cgplab")
        for host in servers:
            ends = [
                host.name,
                "netns",
                str(laptop.init.pid),
                "type",
                "veth",
                "peer",
                "eth0",
                "netns",
                str(host.init.pid),
            ]
            subprocess.run(["ip", "link", "add", *ends], check=True, env=host.variables)
            laptop.run(f"ip link set {host.name} master lab up")
            (host.home / ".authorized").write_text((laptop.home / ".ssh" / "cgplab.pub").read_text())
            host.run(
                f"ip address add {host.address}/24 dev eth0 && ip link set eth0 up && "
                "ssh-keygen -q -t ed25519 -N '' -f .key && "
                f"/usr/sbin/sshd -f /dev/null -h {HOME}/.key -o AuthorizedKeysFile=.authorized -o StrictModes=no"
            )
        yield hosts
    finally:
        for host in hosts.values():
            host.close()
