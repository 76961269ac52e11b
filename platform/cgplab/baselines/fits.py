"""An estimator's fit in the shape of a search, so that workers run it and the driver stores it as any other."""

from contextlib import suppress
from typing import Any, ClassVar

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import search_clock
from cgpcore.objectives.formulas.evaluator import EXACT
from cgpcore.objectives.formulas.scores import r_squared, squared_error
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import CONVERGED, Search
from cgpcore.runs.settings import Settings
from cgpcore.tasks.dataset import Dataset
from cgplab.baselines.fitter import serve
from cgplab.processes import ChildError, ChildProcess


class EstimatorError(RuntimeError):
    """The estimator raised an error, or its process ended."""


class _Fitter:
    """The worker's end of `cgplab.baselines.fitter`."""

    _current: ClassVar["_Fitter | None"] = None

    def __init__(self) -> None:
        self._child = ChildProcess(serve)

    @classmethod
    def living(cls) -> "_Fitter":
        if cls._current is None or cls._current._child.has_ended:
            cls._current = cls()
        return cls._current

    def ask(self, method: str, *arguments: Any) -> Any:
        try:
            self._child.send((method, arguments))
            error, result = self._child.receive()
        except ChildError as ending:
            raise EstimatorError(f"the estimator's process {ending}") from None
        except BaseException:  # Its late answer would be taken for the next one.
            self._child.end()
            raise
        if error:
            raise EstimatorError(f"the estimator failed:\n{error.rstrip()}")
        return result


class EstimatorFit(Search):
    """The whole fit is one slice, which ends by the run's deadline at the latest."""

    def __init__(self, task: Dataset, settings: Settings, seed: int, parts: Parts) -> None:
        super().__init__(seed)
        self._features, self._split, self._fitter = task.features, task.split(seed), _Fitter.living()
        self._seconds, self._was_capped = 0.0, False
        self._fitter.ask("prepare", dict(settings), seed, *self._split[0])

    def advance(self, effort: int) -> None:
        start = search_clock()
        cap = max(1e-6, float(self.progress.pace["deadline"]) - start)
        try:
            self._seconds = self._fitter.ask("fit", cap)
        except EstimatorError:
            self._seconds = search_clock() - start
            if self._seconds < cap:
                raise
        self._was_capped, self.counts.status = self._seconds >= cap, CONVERGED

    def arrays(self) -> dict[str, Array]:
        return {}

    def _predictions(self) -> list[Array]:
        given = self._fitter.ask("predict", *(rows.x for rows in self._split))
        return [np.asarray(values, float).reshape(len(rows.y)) for values, rows in zip(given, self._split, strict=True)]

    def _model(self) -> tuple[list[Array], dict[str, str]]:
        """Its predictions and its description. Without a model at the cap, the training mean stands in for one."""
        if not self._was_capped:
            return self._predictions(), self._fitter.ask("describe")
        with suppress(EstimatorError):
            self._fitter.ask("conclude")
            if np.isfinite((predictions := self._predictions())[0]).all():
                return predictions, self._fitter.ask("describe")
        return [np.full(len(rows.y), self._split[0].y.mean()) for rows in self._split], {"model": "none"}

    @np.errstate(all="ignore")
    def solution(self) -> dict[str, Any]:
        predictions, description = self._model()
        train_r2, test_r2 = (r_squared(values, rows.y) for values, rows in zip(predictions, self._split, strict=True))
        # Many estimators can learn any training rows by heart, so the test rows have a say too.
        solved = train_r2 is not None and all(1 - r2 <= EXACT for r2 in (train_r2, test_r2) if r2 is not None)
        return {
            "stop_reason": "seconds" if self._was_capped else "converged",
            "solved": solved,
            "seconds": self._seconds,
            "loss": float(np.nan_to_num(squared_error(predictions[0], self._split[0].y), nan=np.inf, posinf=np.inf)),
            "train_r2": train_r2,
            "test_r2": test_r2,
            "features": self._features,
            "genome": {"genes": [], "constants": []},
            "extra": description,
            **dict.fromkeys(("iterations", "evaluations", "expression")),
        }
