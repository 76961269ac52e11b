"""A form behind the `Search` interface. One without gaps is fitted; one with gaps is filled in many ways and fitted."""

import json
import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import search_clock
from cgpcore.expressions.forms import Form
from cgpcore.runs.search import CONVERGED, RUNNING, SOLVED, Search
from cgpcore.runs.settings import SettingError, Settings
from cgpcore.runs.steps import BudgetSpentError, note_loss
from cgpcore.searches.forms.estimation import Estimate, Training, estimated
from cgpcore.searches.forms.least_squares import LeastSquares
from cgpcore.searches.forms.multistart import Minima, Multistart
from cgpcore.searches.forms.reading import Template
from cgpcore.searches.forms.results import columns, entry_of, is_exact, mean_loss
from cgpcore.tasks.dataset import Dataset

Hints = Mapping[str, Sequence[float]]
"""By a constant's name, a value for all groups or one for each."""


class TemplateSearch(Search):
    """What the two searches share. An evaluation is one pass over the rows, with one set of constants."""

    held: Any
    """A dataclass of plain data, which is all that a checkpoint needs."""

    def __init__(self, task: Dataset, template: Template, settings: Settings, seed: int) -> None:
        super().__init__(seed)
        self.task, self.template, self.settings, self.seed = task, template, settings, seed
        self.training = Training.of(task, settings["loss"], seed, template.unused)
        for group in sorted({*range(len(task.groups))} - {*task.group_of(self.training.x).tolist()}):
            reason = f"{task.groups[group]!r} has no row to train on; give `test_fraction` as 0, or a `test_file`"
            raise SettingError("group", reason)

    @abstractmethod
    def step(self, rng: np.random.Generator) -> int:
        """One iteration, which tells the status."""

    @abstractmethod
    def loss(self) -> float:
        """That of the best form so far."""

    def spend(self, evaluations: int) -> None:
        wanted = self.counts["evaluations"] + evaluations
        self.counts["evaluations"] = min(wanted, self.counts["max_evaluations"])
        if wanted > self.counts["max_evaluations"]:
            raise BudgetSpentError

    def is_overdue(self) -> bool:
        return bool(search_clock() >= self.progress.pace["deadline"])

    def problem(self, form: Form, is_charged: bool = True) -> LeastSquares:
        return self.training.problem(form, self.template.bounds_for(form), self.spend if is_charged else lambda _: None)

    def hinted(self, form: Form, hints: Hints) -> Array:
        """Groups × constants, with NaN where there is no hint and no guess."""
        values = np.tile(self.template.guesses_for(form), (len(self.task.groups) or 1, 1))
        for constant, name in enumerate(form.constants):
            values[:, constant] = hints.get(name, values[:, constant])
        return values

    def stored_hints(self, stored: Mapping[str, Any]) -> Hints:
        """From an earlier fit's `extra.form`. A group that is new starts from the first of the old ones."""
        by_group = dict(zip(stored["groups"] or [""], stored["values"], strict=True))
        lines = [by_group.get(group, stored["values"][0]) for group in self.task.groups or [""]]
        return {name: [line[i] for line in lines] for i, name in enumerate(stored["constants"])}

    @np.errstate(all="ignore")
    def advance(self, effort: int) -> None:
        """One step, whatever the effort."""
        counts = self.counts
        if counts["status"] != RUNNING or counts["iterations"] >= counts["max_iterations"]:
            return
        with suppress(BudgetSpentError):
            self.spend(1)
            counts["status"] = self.step(np.random.default_rng([self.seed, int(counts["iterations"])]))
        counts["iterations"] += 1
        if (loss := self.loss()) != counts["loss"]:
            note_loss(self.progress, int(counts["evaluations"]), loss)

    def arrays(self) -> dict[str, Array]:
        return {"form": np.frombuffer(json.dumps(asdict(self.held)).encode(), np.uint8)}

    def restore(self, saved: dict[str, Array]) -> None:
        for name, array in self.state().items():
            if name != "form":
                array[...] = saved[name]
        self.held = type(self.held)(**json.loads(saved["form"].tobytes()))


class FormFit(TemplateSearch):
    """An iteration is a round of starts. It has converged when several rounds have found no better minimum."""

    held: Minima

    def __init__(self, task: Dataset, template: Template, settings: Settings, seed: int) -> None:
        super().__init__(task, template, settings, seed)
        self._form = template.form([])
        self._problem, self._free = self.problem(self._form), self.problem(self._form, is_charged=False)
        self.held = Minima.none_for(self._problem)

    def _multistart(self, problem: LeastSquares, rng: np.random.Generator) -> Multistart:
        return Multistart(problem, self.template.guesses_for(self._form), self.held, rng)

    @np.errstate(all="ignore")
    def take_in(self, earlier: Sequence[Any]) -> None:
        """These are the `form`s of an earlier fit's front. Their constants are taken by name."""
        for stored in earlier[:1]:
            hints = self.hinted(self._form, self.stored_hints(stored))
            self._multistart(self._free, np.random.default_rng(self.seed)).take_in(hints)

    def step(self, rng: np.random.Generator) -> int:
        multistart = self._multistart(self._problem, rng)
        multistart.round()
        return RUNNING if multistart.unsettled else SOLVED if is_exact(self.training, self._fitted()) else CONVERGED

    def _fitted(self) -> Array:
        return np.asarray(self._free.values(self._free.packed(np.array(self.held.values))[None])[0])

    def loss(self) -> float:
        return mean_loss(self.training, self._fitted()) if max(self.held.costs) < math.inf else math.inf

    def preview(self) -> dict[str, Any]:
        return super().preview() | {"form": self._form.text}

    def _estimate(self) -> Estimate:
        """A fit that has not converged is an error, since its numbers would look like any others."""
        is_cut_short = self.counts["status"] == RUNNING
        if max(self.held.costs) == math.inf:
            if is_cut_short:
                raise SettingError("form", "the budget ended before the fit had converged; give a larger one")
            cause = "has the wrong sign or is undefined" if self.training.loss == "log" else "is undefined"
            advice = "look for a logarithm or a root of a negative number or a division by 0, or give a `guess`"
            raise SettingError("form", f"{cause} on some rows for all constants that were tried; {advice}")
        estimate = estimated(self.training, self._free, np.array(self.held.values))
        # One group's constants that run off are marked, so that the other groups keep theirs.
        unbounded = [] if self.task.groups else np.flatnonzero(estimate.unbounded).tolist()
        if drifting := unbounded or estimate.problem.drifting(estimate.parameters):
            advice = "give a larger budget" if is_cut_short else "give `bounds`, or a form with fewer constants"
            names = ", ".join(self._form.constants[constant] for constant in drifting)
            raise SettingError("form", f"the fit does not converge, and runs on without end in {names}; {advice}")
        return estimate

    @np.errstate(all="ignore")
    def solution(self) -> dict[str, Any]:
        estimate = self._estimate()
        entry: dict[str, Any] = entry_of(estimate, self.template, [], self.seed) | {"selected": True}
        entry["form"] |= {
            "left_the_guesses": self.held.left_the_guesses,
            "cut_short": bool(self.counts["status"] == RUNNING),
        }
        return columns(estimate, [entry], self.seed)
