"""The search for the parts that fill a form's gaps. The result is the filled form with the shortest description."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np

from cgpcore.expressions.expression import ExpressionError
from cgpcore.runs.archive import pareto_front
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import CONVERGED, RUNNING, SOLVED
from cgpcore.runs.settings import SettingError, Settings
from cgpcore.searches.forms.estimation import Estimate, estimated
from cgpcore.searches.forms.gaps import GapSearch
from cgpcore.searches.forms.multistart import Minima, Multistart
from cgpcore.searches.forms.parts import Part, neighbours, polynomials, shapes
from cgpcore.searches.forms.reading import MOST_PARAMETERS, Template
from cgpcore.searches.forms.results import columns, entry_of, is_exact, mean_loss
from cgpcore.searches.forms.search import Hints, TemplateSearch
from cgpcore.tasks.dataset import Dataset

Candidate = dict[str, Any]
"""A filled form after its fit: `parts`, `values` by name, each group's `own` best values, and its scores."""

_NATS_A_SYMBOL = 1.2
_HOPELESS = 30
"""A proposal with so many times the best one's squared error is dropped before its noise and its sharing are found."""
_PARSIMONY = {"simplest": 1.0, "accuracy": 0.15}
_FIRST_EVALUATIONS, _MOST_EVALUATIONS = 10_000, 80_000
_SHAPES_A_ROUND, _PATIENCE, _MOST_ROUNDS_OF_STARTS = 30, 12, 12


@dataclass
class Filling:
    waiting: list[Any] = field(default_factory=list)
    """The proposals that are yet to be fitted: a gap, and the two fields of a `Part` for it."""
    tried: list[str] = field(default_factory=list)
    front: list[Candidate] = field(default_factory=list)
    """By length and loss."""
    best: Candidate | None = None
    rounds: int = 0
    stale: int = 0


class GapFilling(TemplateSearch):
    """An iteration fits one proposal or, when none is waiting, makes a round of new ones for one of the gaps."""

    held: Filling

    def __init__(self, task: Dataset, template: Template, settings: Settings, seed: int, parts: Parts) -> None:
        super().__init__(task, template, settings, seed)
        self._gaps = GapSearch(template, self.training, settings, parts, self.spend, self.is_overdue)
        self.held = Filling()
        for gap, variables in enumerate(template.gaps):
            self._propose(gap, polynomials([template.variables[i] for i in variables]))

    def _propose(self, gap: int, parts: Iterable[Part], first: bool = False) -> None:
        proposals = [[gap, *part] for part in parts if self.settings["intercept"] or not part.has_offset]
        waiting = self.held.waiting
        self.held.waiting = proposals + waiting if first else waiting + proposals

    def _is_allowed(self, part: str) -> bool:
        expression, chosen = (
            self.template.read(part).expression,
            {*self.settings["functions"], "add", "sub", "mul", "neg"},
        )
        chosen |= {"pow"} if "**c" not in part else set()
        is_short = sum(expression.occurrences()) < self.settings["max_length"] + 4  # The slope and the offset are free.
        return is_short and all(function.name in chosen for function in expression.functions())

    def _is_tame(self, estimate: Estimate, rng: np.random.Generator) -> bool:
        """Whether it has no pole between the rows."""
        problem, y = estimate.problem, self.training.y
        columns, shares = problem.columns.copy(), rng.random(len(y))
        for rows in problem.members:
            columns[:, rows] += shares[rows] * (columns[:, rng.permutation(rows)] - columns[:, rows])
        between = replace(problem, columns=columns).values(estimate.parameters[None])
        return bool((np.abs(between - y.mean()) < 10 * np.ptp(y)).all())

    def _description(self, estimate: Estimate, length: int) -> float:
        """A constant costs half the logarithm of the rows that determine it, and more if it is known precisely."""
        rows, groups = len(self.training.y), len(estimate.values)
        nats = np.where(estimate.shared, 0.5 * math.log(rows) + 1, groups * (0.5 * math.log(max(2, rows / groups)) + 1))
        return estimate.nats + _PARSIMONY[self.settings["select"]] * (float(nats.sum()) + _NATS_A_SYMBOL * length)

    def _fit(
        self, parts: list[str], hints: Hints, rng: np.random.Generator, rounds: int = 0, is_charged: bool = True
    ) -> None:
        form, held = self.template.form(parts), self.held
        problem, length = self.problem(form, is_charged), sum(form.expression.occurrences()) + 1
        if problem.places.size >= len(problem.y) or problem.places.size > MOST_PARAMETERS:
            return
        minima = Minima.none_for(problem)
        multistart = Multistart(problem, self.template.guesses_for(form), minima, rng)
        multistart.take_in(self.hinted(form, hints))
        multistart.catch_up()
        while minima.rounds < rounds and (multistart.unsettled or not minima.rounds):
            multistart.round()
        worst = _HOPELESS * held.best["cost"] + 1e8 * problem.floor if held.best and is_charged else math.inf
        if not sum(minima.costs) < worst:
            return
        estimate = estimated(self.training, problem, np.array(minima.values))
        if not self._is_tame(estimate, rng) or estimate.problem.drifting(estimate.parameters):
            return
        candidate: Candidate = {
            "parts": parts,
            "values": dict(zip(form.constants, estimate.values.T.tolist(), strict=True)),
            "own": minima.values,
            "length": length,
            "cost": float(estimate.residuals @ estimate.residuals),
            "loss": mean_loss(self.training, estimate.fitted),
            "description": self._description(estimate, length),
            "is_exact": is_exact(self.training, estimate.fitted),
        }
        if not any(each["length"] < length and each["loss"] < 1.001 * candidate["loss"] for each in held.front):
            held.front = pareto_front([*held.front, candidate], itemgetter("length", "loss"))
        if held.best is None or candidate["description"] < held.best["description"] - 1e-6:
            held.best, held.stale = candidate, 0
            unknown = estimate.problem.constant_of[np.isnan(estimate.errors)]
            idle = form.constants if candidate["is_exact"] else [form.constants[i] for i in unknown]
            for gap, part in enumerate(parts):
                self._propose(gap, neighbours(self.template.read(part), candidate["values"], idle), first=True)

    def _try(self, gap: int, part: Part, rng: np.random.Generator) -> None:
        held, template = self.held, self.template
        parts = list(held.best["parts"]) if held.best else template.new_names(len(template.gaps))
        kept = [name for i, other in enumerate(parts) if i != gap for name in template.read(other).constants]
        parts[gap], hints = part.named(template.new_names(part.size, kept))
        known = held.best["values"] if held.best else {}
        hints |= {name: known[name] for name in (*template.constants, *kept) if name in known}
        if (text := template.filled(parts)) not in held.tried and self._is_allowed(parts[gap]):
            held.tried.append(text)
            self._fit(parts, hints, rng, rounds=0 if held.best else _MOST_ROUNDS_OF_STARTS)

    def _next_round(self, rng: np.random.Generator) -> None:
        """Common shapes, and then what the search for laws finds for one group or for all rows."""
        held, task = self.held, self.task
        turn, gap = divmod(held.rounds, len(self.template.gaps))
        held.rounds, held.stale = held.rounds + 1, held.stale + 1
        every = (part for variable in self.template.gaps[gap] for part in shapes(self.template.variables[variable]))
        if turn % 2 == 0 and (some := [*islice(every, turn // 2 * _SHAPES_A_ROUND, (turn // 2 + 1) * _SHAPES_A_ROUND)]):
            self._propose(gap, some)
            held.stale -= 1
        elif held.best:
            if held.stale == 1:  # Its constants were fitted from few starts.
                self._fit(held.best["parts"], held.best["values"], rng, _MOST_ROUNDS_OF_STARTS)
            base = held.front[-1] if turn % 3 == 1 else held.best
            wanted, weights = self._gaps.wanted(gap, base["parts"], base["values"])
            own = self.template.read(base["parts"][gap]).constants
            if any(len(set(base["values"][name])) > 1 for name in own):
                group = task.group_of(self.training.x)
                weights = weights * (group == rng.choice(group))
            evaluations = min(_FIRST_EVALUATIONS * turn, _MOST_EVALUATIONS)
            self._propose(gap, self._gaps.found(gap, wanted, weights, evaluations, int(rng.integers(2**32))))
            held.tried = held.tried[-1:] if turn % 4 == 3 else held.tried  # New hints may lead to a better minimum.

    def step(self, rng: np.random.Generator) -> int:
        held = self.held
        with suppress(ArithmeticError, np.linalg.LinAlgError, ExpressionError):  # Its numbers left float64's range.
            if held.waiting:
                gap, *part = held.waiting.pop(0)
                self._try(gap, Part(*part), rng)
            else:
                self._next_round(rng)
        if held.best and held.best["is_exact"] and not held.waiting:
            return SOLVED
        return CONVERGED if held.stale > _PATIENCE * len(self.template.gaps) else RUNNING

    @np.errstate(all="ignore")
    def take_in(self, earlier: Sequence[Any]) -> None:
        """These are the `form`s of an earlier fit's front."""
        for stored in (each for each in earlier if each["template"] == self.template.text):
            self._fit(stored["parts"], self.stored_hints(stored), np.random.default_rng(self.seed), is_charged=False)
        self.counts["loss"] = self.loss()

    def loss(self) -> float:
        return float(self.held.best["loss"]) if self.held.best else math.inf

    def preview(self) -> dict[str, Any]:
        return super().preview() | {"form": self.template.filled(self.held.best["parts"]) if self.held.best else "?"}

    def _estimate(self, candidate: Candidate) -> Estimate:
        problem = self.problem(self.template.form(candidate["parts"]), is_charged=False)
        return estimated(self.training, problem, np.array(candidate["own"]))

    @np.errstate(all="ignore")
    def solution(self) -> dict[str, Any]:
        if not (best := self.held.best):
            cause = (
                "the budget ended first"
                if self.counts["status"] == RUNNING
                else "it is undefined on some rows, or has too few"
            )
            raise SettingError("form", f"no part was found with which the fit converges; {cause}")
        shorter = [each for each in self.held.front if each["length"] < best["length"] and each["loss"] > best["loss"]]
        longer = [each for each in self.held.front if each["length"] > best["length"] and each["loss"] < best["loss"]]
        estimates = [(each, self._estimate(each)) for each in (*shorter, best, *longer)]
        front = [
            entry_of(estimate, self.template, each["parts"], self.seed)
            | {"description": each["description"], "selected": each is best}
            for each, estimate in estimates
        ]
        return columns(estimates[len(shorter)][1], front, self.seed)
