"""A run that never ends, or that exhausts its worker, fails alone, wherever it is made."""

import textwrap

import psutil
import pytest

import cgplab
from cgplab.store.folder import Folder
from commands import wait_until, write_config

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("either_executor")]

PLUGIN = """
    import ctypes, os, time
    import numba
    from numba.core.compiler_lock import global_compiler_lock
    from cgpcore.plugin import Setting, search

    @numba.njit(nogil=True)
    def spin(x):
        while x != 0:
            x = x * 3 % 1_000_003
        return x

    @search(Setting("trouble", "none"), Setting("log", "nowhere"))
    def troubled(problem, state, rng, settings):
        if rng.bit_generator.seed_seq.entropy == 1:
            if settings.trouble == "python":
                while True:
                    time.sleep(0.1)
            if settings.trouble == "compiled":
                spin(1)
            if settings.trouble == "holding":
                ctypes.PyDLL(None).sleep(10**6)  # Like compiled code that keeps Python's global lock.
            if settings.trouble == "compiling":
                with global_compiler_lock:
                    time.sleep(4)
            if settings.trouble == "memory":
                open(settings.log, "w").write(str(os.getpid()))
                raise MemoryError
        problem.evaluate(rng.integers(problem.choices))
"""


@pytest.fixture
def errors(tmp_path, monkeypatch):
    """The errors of three runs, of which only the second has the trouble."""

    def run(trouble, **budget):
        monkeypatch.setenv("CGPLAB_STALL_SECONDS", "2")
        (tmp_path / "trouble.py").write_text(textwrap.dedent(PLUGIN))
        algorithm = {"label": "mine", "kind": "troubled", "trouble": trouble, "log": str(tmp_path / "pid")}
        config = {"plugins": ["trouble.py"], "algorithms": [algorithm], "budget": {"iterations": 1} | budget}
        folder = cgplab.run(write_config(tmp_path, seeds=3, **config), tmp_path, mlflow="off", workers=1)
        failures = list(Folder(folder).failures().values())
        assert cgplab.load(folder).seed.tolist() == ([0, 2] if failures else [0, 1, 2])
        return "".join(failure["error"] for failure in failures)

    return run


def test_time_spent_compiling_does_not_count(errors):
    assert errors("compiling") == ""


def test_an_endless_loop_under_a_budget_of_seconds_is_named_with_its_place(errors):
    error = errors("python", seconds=0.1)
    assert error.endswith("mine on parity3 was still running after 10.5 s, with a budget of 0.1 s")
    assert 'trouble.py", line 18, in troubled' in error


def test_so_is_a_compiled_one_under_another_budget(errors):
    assert "mine on parity3 made no progress for 2 s" in errors("compiled")


def test_and_one_that_keeps_pythons_lock(errors):
    assert "mine on parity3: its worker died 3 times, as it does when compiled code does not" in errors("holding")


def test_a_worker_that_ran_out_of_memory_is_not_used_again(errors, tmp_path):
    assert errors("memory").strip().endswith("MemoryError")
    pid = int((tmp_path / "pid").read_text())
    wait_until(lambda: not psutil.pid_exists(pid), 30)
