"""The packages name nothing that only POSIX has, unless they first ask whether it is there.

The process that fits scikit-learn baselines and the start of a local Ray are left out, since only studies use them,
and those need POSIX anyway. So is `cgplab.processes`, which uses its POSIX names only on Linux.
"""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
POSIX_MODULES = {"fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"}
POSIX_NAMES = {
    *(f"os.{name}" for name in ("fork", "getpriority", "setpriority", "nice", "killpg", "getsid", "setsid", "uname")),
    *(f"os.{name}" for name in ("getuid", "geteuid", "sched_getaffinity", "mkfifo", "pread", "O_NOFOLLOW", "sysconf")),
    *(f"signal.{name}" for name in ("SIGKILL", "SIGALRM", "SIGHUP", "SIGPIPE", "SIGUSR1", "alarm", "setitimer")),
    "select.select",
}


def names_in(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            is_asked_for = f'hasattr({node.value.id}, "{node.attr}")' in source
            yield None if is_asked_for else f"{node.value.id}.{node.attr}"


@pytest.mark.parametrize("package", ["platform/cgplab", "workers/cgpcore"])
def test_no_module_needs_posix(package):
    sources = {path: path.read_text(encoding="utf-8") for path in (ROOT / package).rglob("*.py")}
    for exempt in ("baselines/fitter.py", "execution/cluster.py", "processes.py"):
        sources.pop(ROOT / "platform" / "cgplab" / exempt, None)
    found = {path: (POSIX_MODULES | POSIX_NAMES) & set(names_in(source)) for path, source in sources.items()}
    assert sources
    assert {path: names for path, names in found.items() if names} == {}
