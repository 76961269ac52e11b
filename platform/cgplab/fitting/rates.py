"""How `fit` finds the rates of change of series."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cgpcore.catalogue import BUILT_IN
from cgpcore.dynamics.series import state_names, variable_names
from cgpcore.expressions.expression import ExpressionError
from cgpcore.expressions.parsing import parse
from cgpcore.runs.parts import Kind
from cgpcore.runs.search import Outcome
from cgplab.errors import InputError
from cgplab.fitting import rates_summary
from cgplab.fitting.formulas import Formulas, resumed_search
from cgplab.fitting.method import Record
from cgplab.fitting.plot import write_figure
from cgplab.models.printing import published

_OF_A_FORM = ("guess", "bounds")


class Rates(Formulas):
    subject = "rates"

    def what_was_read(self) -> str:
        return rates_summary.what_was_read(self.task)

    def _going_on_from(self, model: Record) -> tuple[Kind, dict[str, Any]]:
        """A search takes in the model's front before its first step. A form is fitted again."""
        names, kind = variable_names(self.task), BUILT_IN.kinds["cgp-laws", self.task.family]
        facts = model["extra"].get("rates")
        states = facts.get("states") if isinstance(facts, dict) else None
        if (states, list(model["features"])) != (list(state_names(self.task)), list(names)):
            raise InputError("--resume: the model has no rates of this table's targets, with its time and inputs")
        kept = {name: value for name, value in model["params"].items() if name in self.accepted - {"start", "plot"}}
        if self._fits_a_form:
            return kind, {name: kept[name] for name in kept if "form" not in self.options or name not in _OF_A_FORM}
        try:
            texts = [model["expression"], *(entry["expression"] for entry in model["extra"]["front"])]
            earlier = [parse(each, len(names)) for each in dict.fromkeys(texts)]
        except (TypeError, KeyError, AttributeError, ExpressionError):
            raise InputError("--resume: the model's front is damaged") from None
        start = "; ".join(published(earlier[0], names, digits=17))
        return replace(kind, start=partial(resumed_search, earlier)), kept | {"start": start}

    _going_on_from_form = _going_on_from

    def preview_text(self, preview: Mapping[str, Any]) -> str:
        return "; ".join(published(preview["expression"], variable_names(self.task), digits=3))

    def formulas(self, outcome: Outcome) -> list[str]:
        return list(outcome["extra"]["rates"]["form"]) if self._fits_a_form else super().formulas(outcome)

    def cautions(self, outcome: Outcome, loss: str) -> Iterator[str]:
        return rates_summary.rates_cautions(self.task, outcome, outcome["extra"])

    def summary(self, record: Record) -> str:
        return rates_summary.summary(record, self.task)

    def write_files(self, record: Record) -> None:
        if self._plot:
            from cgplab.fitting.rates_drawing import figure_of  # matplotlib takes long to import.

            write_figure(self._plot, lambda: figure_of(record, self.task))
