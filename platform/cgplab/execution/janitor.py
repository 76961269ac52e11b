"""A process that clears up after a driver that was killed outright.

Most of a local Ray dies with its driver, but its agents linger for a minute, and its temporary folder for good.
"""

import select
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def attended(folder: str) -> Iterator[None]:
    """For the Ray that this process starts in `folder`. The janitor acts when its input closes, as it will."""
    command = [sys.executable, "-P", "-m", __name__, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True):
        yield


def _clear_up(folder: str) -> None:
    own, started = psutil.Process(), set[psutil.Process]()
    driver, pause = own.parent(), 1.0
    while driver and not select.select([sys.stdin], [], [], pause)[0]:
        pause = min(1.05 * pause, 600)  # What lingers is started with Ray, so it is looked for ever more rarely.
        with suppress(psutil.Error):
            for child in driver.children():
                if child != own and any(folder in argument for argument in child.cmdline()):
                    started |= {child, *child.children(recursive=True)}
        started = {process for process in started if process.is_running()}
    for process in started:
        with suppress(psutil.Error):
            process.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _clear_up(sys.argv[1])
