"""What the search for rates and the fit of given rates share: the budget, the curve and the result."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.dynamics.series import Series, split_in_time
from cgpcore.dynamics.simulator import Simulator
from cgpcore.expressions.functions import FUNCTIONS
from cgpcore.runs.search import RUNNING, UNLIMITED, Search
from cgpcore.runs.settings import Settings
from cgpcore.runs.steps import BudgetSpentError, note_loss
from cgpcore.searches.laws.checkpoints import packed, unpacked
from cgpcore.searches.rates.results import Simulated, columns_of
from cgpcore.searches.rates.shooting import Shooting, Shot
from cgpcore.tasks.dataset import Dataset

_SEARCHED_ROWS = 600
_IS_RELATIVE = {"squared": False, "relative": True, "log": True}


def _keep_the_inputs(rows: Array, series: Series) -> bool:
    """Whether the inputs lie near the straight lines between these rows."""
    clock = np.abs(np.diff(series.times, prepend=series.times[0])).cumsum()
    return all(
        np.std(each - np.interp(clock, clock[rows], each[rows])) <= 0.05 * each.std() for each in series.inputs.T[:-1]
    )


class SimulatingSearch(Search):
    def __init__(self, task: Dataset, settings: Settings, seed: int, stream: int) -> None:
        super().__init__(seed)
        self.task, self.settings, self._seeds = task, settings, (seed, stream)
        self._evaluations, self._limit = 0, UNLIMITED
        self._split = split_in_time(task)
        self.whole = Shooting(self._split.train, _IS_RELATIVE.get(settings["loss"]), self.spend)
        self.shooting, self._searched = self._thinned(_IS_RELATIVE.get(settings["loss"]))
        self.whole.weigh(self.shooting.floors)

    def _thinned(self, is_relative: bool | None) -> tuple[Shooting, Array]:
        """Long series are searched on as few evenly chosen rows as still show their course; and those rows."""
        series, most = self.whole.series, _SEARCHED_ROWS
        while 2 * most <= len(series):
            thin = Shooting(series.rows(rows := series.thinned(most)), is_relative, self.spend)
            if (thin.roughness < 1.5 * self.whole.roughness + 1e-3).all() and _keep_the_inputs(rows, series):
                return thin, rows
            most *= 2
        return self.whole, np.arange(len(series))

    @abstractmethod
    def step(self, rng: np.random.Generator) -> None:
        """One iteration."""

    @abstractmethod
    def best_nll(self) -> float:
        """That of the best system so far."""

    @abstractmethod
    def candidates(self) -> list[Simulated]:
        """What the result is chosen from, the best first."""

    @abstractmethod
    def fits(self) -> list[Any]:
        """What a checkpoint holds, in lists and tuples of numbers and formulas."""

    @abstractmethod
    def restore_fits(self, fits: list[Any]) -> None:
        """Take up what `fits` gave."""

    def spend(self, evaluations: int) -> None:
        if self._evaluations + evaluations > self._limit:
            self._evaluations = self._limit
            raise BudgetSpentError
        self._evaluations += evaluations

    def has_new_noise(self, shot: Shot | None) -> bool:
        """Choose the noise model again from a good fit's residuals, which tell more than the smoother's did.

        If it changes, all earlier scores are void. What renews them is not counted, so no budget ends half-way in that.
        """
        shooting = self.shooting
        if shot is None or shooting.series.weights is not None or shooting.is_exact(shot.nll):
            return False
        floors = shooting.noise_floors(shot.residuals * shot.noise)
        if shooting.independent_share(shot) < 0.5 or np.array_equal(floors, shooting.floors):
            return False
        self._weigh(floors)
        return True

    def _weigh(self, floors: Array) -> None:
        self.shooting.weigh(floors)
        self.whole.weigh(floors)

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        evaluations, limit, self._limit = self._evaluations, self._limit, UNLIMITED
        try:
            yield
        finally:
            self._evaluations, self._limit = evaluations, limit

    def loss(self) -> float:
        return self.shooting.loss(self.best_nll())

    def on_all_rows(
        self, simulator: Simulator, constants: Array, level: int, starts: list[list[float]], bounds: Array | None = None
    ) -> Shot | None:
        """A fit that was made on the rows of the search, with its constants fitted again if those are not all."""
        shot = self.shooting.shoot(simulator, constants, level, np.array(starts))
        if shot is None or self.whole is self.shooting:
            return shot
        searched = np.searchsorted(self._searched, np.arange(len(self.whole.series)))
        path = np.where(
            (self._searched[searched] == np.arange(len(searched)))[:, None],
            shot.states[searched],
            self.whole.smooth.values,
        )
        return self.whole.fit(simulator, constants, level, path, 6, bounds=bounds)

    @np.errstate(all="ignore")
    def advance(self, effort: int) -> None:
        """One step, whatever the effort."""
        counts, curve = self.counts, self.progress.curve
        self._evaluations, self._limit = int(counts["evaluations"]), int(counts["max_evaluations"])
        if counts["status"] != RUNNING or counts["iterations"] >= counts["max_iterations"]:
            return
        with suppress(BudgetSpentError, ArithmeticError, np.linalg.LinAlgError):
            self.spend(1)
            self.step(np.random.default_rng([*self._seeds, int(counts["iterations"])]))
        counts["iterations"] += 1
        counts["evaluations"] = self._evaluations
        if (loss := self.loss()) < math.inf and (loss != counts["loss"] or not curve[:, 0].any()):
            note_loss(self.progress, self._evaluations, loss)

    @np.errstate(all="ignore")
    def solution(self) -> dict[str, Any]:
        with self.uncounted():
            columns = columns_of(self.candidates(), self.task, self._split, self.whole, self.settings["select"])
        return columns | {"solved": self.shooting.is_exact(self.best_nll())}

    def arrays(self) -> dict[str, Array]:
        return {"fits": packed(self.fits()), "floors": self.shooting.floors}

    def restore(self, saved: dict[str, Array]) -> None:
        for name, array in self.state().items():
            if name not in ("fits", "floors"):
                array[...] = saved[name]
        self._weigh(np.array(saved["floors"]))
        self.restore_fits(unpacked(saved["fits"], FUNCTIONS))
