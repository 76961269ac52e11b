import os
import shutil
import signal
from contextlib import nullcontext
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# A shell's background job ignores Ctrl-C, and would pass that on to the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def _unavailable(reason):
    """On a user's machine a test without its tools is skipped. In CI that would hide it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the published data sets in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def program():
    def find(name):
        places = [os.environ["PATH"], "/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
        return shutil.which(name, path=os.pathsep.join(places)) or _unavailable(f"needs the program {name}")

    return find


@pytest.fixture(scope="session")
def root_user():
    if os.geteuid() != 0:
        _unavailable("needs root, for namespaces")


@pytest.fixture(scope="module")
def local_ray():
    """One Ray for a module's tests; `cgplab.run` uses it as it would a program's own."""
    from cgplab.execution.cluster import connected

    with connected(None, 2):
        yield


@pytest.fixture(scope="module", params=["child processes", "ray"])
def either_executor(request):
    """The module's tests are made in both ways. It must not use `local_ray` too."""
    from cgplab.execution.cluster import connected

    with connected(None, 2) if request.param == "ray" else nullcontext():
        yield
