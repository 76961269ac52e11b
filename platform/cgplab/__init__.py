"""Cartesian Genetic Programming experiments. The names in `__all__` are the whole public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cgplab.errors import InputError

if TYPE_CHECKING:
    from cgplab.execution.running import run
    from cgplab.fitting.classifier import CGPClassifier
    from cgplab.fitting.regressor import CGPRegressor
    from cgplab.reporting.page import report
    from cgplab.store.loading import load, load_fronts
    from cgplab.tuning.tuner import tune

__all__ = ["CGPClassifier", "CGPRegressor", "InputError", "load", "load_fronts", "report", "run", "tune"]

# Each brings in heavy libraries, which only its user should wait for.
_HOMES = {
    "CGPClassifier": "fitting.classifier",
    "CGPRegressor": "fitting.regressor",
    "load": "store.loading",
    "load_fronts": "store.loading",
    "report": "reporting.page",
    "run": "execution.running",
    "tune": "tuning.tuner",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cgplab' has no attribute {name!r}")
    return getattr(import_module(f"cgplab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
