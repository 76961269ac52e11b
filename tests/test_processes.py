import os
import signal
import subprocess
import sys

import psutil
import pytest

from cgplab.processes import ChildError, ChildProcess, run_program
from child_programs import crash, echo, fail
from commands import alive, wait_until


def test_a_child_answers_whatever_it_prints():
    child = ChildProcess(echo)
    for message in ({"a": 1}, b"x" * 10**6):
        child.send(message)
        assert child.receive() == message
    child.end()
    assert child.has_ended


@pytest.mark.parametrize(
    ("serve", "told"), [(crash, "(?s)killed by SIGSEGV.*in crash"), (fail, "(?s)status 1.*ValueError: no luck")]
)
def test_a_child_that_dies_is_reported_with_its_status_and_its_last_words(serve, told):
    with pytest.raises(ChildError, match=told):
        ChildProcess(serve).receive()


def test_a_program_gives_its_status_and_its_output(tmp_path):
    assert run_program(["sh", "-c", "echo a; echo b >&2; exit 3"], tmp_path, 60, 2**30) == (3, "a\nb\n")


def test_a_program_has_limits_of_time_and_memory(tmp_path):
    with pytest.raises(TimeoutError):
        run_program(["sleep", "600"], tmp_path, 0.05, 2**30)
    status, printed = run_program([sys.executable, "-c", "bytearray(2**30)"], tmp_path, 60, 2**29)
    assert (status, printed.split()[-1]) == (1, "MemoryError")


def test_a_program_and_its_own_children_end_when_cgplab_is_killed(tmp_path):
    script = "from cgplab.processes import *; run_program(['sh', '-c', 'sleep 600 & sleep 600'], '.', 600, 2**30)"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as parent:
        wait_until(lambda: sum(each.name() == "sleep" for each in psutil.Process(parent.pid).children(True)) == 2)
        children = psutil.Process(parent.pid).children(recursive=True)
        os.kill(parent.pid, signal.SIGKILL)
    assert wait_until(lambda: not alive(children), 20)
