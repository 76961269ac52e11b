"""How `fit` finds a formula."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from cgpcore.catalogue import BUILT_IN
from cgpcore.expressions.expression import ExpressionError
from cgpcore.expressions.parsing import parse
from cgpcore.runs.parts import Kind, Parts
from cgpcore.runs.search import UNLIMITED, Outcome, Search
from cgpcore.runs.settings import Settings
from cgpcore.tasks.dataset import Dataset
from cgplab.errors import InputError
from cgplab.fitting.cautions import cautions
from cgplab.fitting.form_summary import form_cautions, form_summary
from cgplab.fitting.forms import as_setting
from cgplab.fitting.lanes import Lane
from cgplab.fitting.method import Method, Record
from cgplab.fitting.names import counted_names
from cgplab.fitting.plot import plot_file, write_plot
from cgplab.fitting.processes import search_in_process
from cgplab.fitting.summary import summary, what_was_read
from cgplab.models.export.names import printable
from cgplab.models.forms import stored_forms
from cgplab.models.printing import published
from cgplab.outputs import OutputFile

_LAWS = BUILT_IN.kinds["cgp-laws", Dataset.family]
_KEPT_ON_RESUMING = ("functions", "max_length", "intercept", "loss", "select")
_OF_A_FORM = ("form", "guess", "bounds")


def _as_start(expressions: Sequence[str]) -> str:
    """Stored expressions as a value of `start`."""
    lines = [line.rpartition("= ")[2] for expression in expressions for line in expression.splitlines()]
    return "; ".join(re.sub(r"\bx(\d+)\b", r"$\1", line) for line in dict.fromkeys(lines))


def resumed_search(earlier: Sequence[Any], task: Dataset, settings: Settings, seed: int, parts: Parts) -> Search:
    search = _LAWS.start(task, settings, seed, parts)
    search.take_in(earlier)
    return search


class Formulas(Method):
    subject = "formulas"
    accepted = frozenset({*_KEPT_ON_RESUMING, *_OF_A_FORM, "start", "plot"})
    evaluations_a_lane = UNLIMITED  # So the result is that of an experiment's run with the same budget and seed.

    task: Dataset
    _plot: OutputFile | None = None

    @property
    def _fits_a_form(self) -> bool:
        form = self.options.get("form", self.resumed["params"].get("form") if self.resumed else None)
        return form not in (None, "none") or (self.task.group is not None and self.task.time is None)

    def what_was_read(self) -> str:
        task = self.task
        if task.group is None:
            return what_was_read(task)
        groups = f"{counted_names(task.groups, 'group')} (by {printable(task.group)})"
        return what_was_read(replace(task, features=task.variables, notes=(groups, *task.notes)))

    def flag(self, setting: str) -> str:
        return "--resume" if setting == "start" and self.resumed else super().flag(setting)

    def _earlier_front(self, model: Record) -> list[str]:
        """The model's formula and then its front, with the features numbered as they are in this table."""
        features, extra = self.task.features, model["extra"]
        if absent := [name for name in model["features"] if name not in features]:
            raise InputError(f"--resume: the model has the feature {absent[0]!r}, which this table does not")
        if extra.get("target", self.task.target) != self.task.target:
            raise InputError(f"--resume: the model's target is {extra['target']!r}; give it as --target")
        places = [features.index(name) for name in model["features"]]
        expressions = [model["expression"], *(entry["expression"] for entry in extra.get("front", []))]
        return [re.sub(r"\bx(\d+)\b", lambda name: f"x{places[int(name[1])]}", each) for each in expressions]

    def _going_on_from(self, model: Record) -> tuple[Kind, dict[str, Any]]:
        """The search holds the model's front before its first step, so no budget is too small to keep it."""
        try:
            front = self._earlier_front(model)
            earlier = [parse(each, len(self.task.features)) for each in front]
        except (TypeError, KeyError, IndexError, AttributeError, ExpressionError):
            raise InputError("--resume: the model's front is damaged") from None
        kept = {name: model["params"][name] for name in _KEPT_ON_RESUMING if name in model["params"]}
        return replace(_LAWS, start=partial(resumed_search, earlier)), kept | {"start": _as_start(front)}

    def _going_on_from_form(self, model: Record) -> tuple[Kind, dict[str, Any]]:
        """Its constants are taken by name. Its guesses and bounds are kept unless another form is given."""
        is_same = self.options.get("form") in (None, model["params"].get("form"))
        kept = {
            name: model["params"][name] for name in _KEPT_ON_RESUMING + _OF_A_FORM * is_same if name in model["params"]
        }
        return replace(_LAWS, start=partial(resumed_search, stored_forms(model["extra"]))), kept

    def choose(self) -> tuple[Kind, dict[str, Any]]:
        going_on_from = self._going_on_from_form if self._fits_a_form else self._going_on_from
        kind, settings = going_on_from(self.resumed) if self.resumed else (_LAWS, {})
        settings |= self.options
        settings |= {name: as_setting(settings[name]) for name in ("guess", "bounds") if name in settings}
        if plot := settings.pop("plot", None):
            self._plot = plot_file(plot)
        if isinstance(listed := settings.get("functions"), str):
            settings["functions"] = listed.replace(",", " ").split()
        return kind, settings

    def search(self, lane: Lane) -> list[Outcome]:
        if lane.number > 0:
            return [] if self._fits_a_form else search_in_process(lane)
        with threadpool_limits(1, "blas"):  # The matrices are small, and threads would change the last bits.
            return [lane.run()]

    def preview_text(self, preview: Mapping[str, Any]) -> str:
        if "form" in preview:
            return printable(preview["form"])
        return "; ".join(published(preview["expression"], self.task.features, digits=3))

    def formulas(self, outcome: Outcome) -> list[str]:
        """The result to read, with a line for each target."""
        extra, names = outcome["extra"], outcome["features"]
        if self._fits_a_form:
            return [extra["form"]["text"]]
        return published(parse(outcome["expression"], len(names)), names, extra["digits"])

    def cautions(self, outcome: Outcome, loss: str) -> Iterator[str]:
        return (form_cautions if self._fits_a_form else cautions)(self.task, outcome, outcome["extra"], loss)

    def summary(self, record: Record) -> str:
        if self._fits_a_form:
            return form_summary(record, self.task)
        return summary(record, self.task, shows_starts=not self.resumed)

    def write_files(self, record: Record) -> None:
        if self._plot:
            write_plot(self._plot, record, self.task)
