"""Fits the constants of rates that are given as the `form`, such as `a*prey - b*prey*pred; c*prey*pred - d*pred`."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.dynamics.series import split_in_time, state_names, variable_names
from cgpcore.dynamics.simulator import Simulator
from cgpcore.expressions.expression import Expression, ExpressionError
from cgpcore.expressions.forms import Form, gaps_in, right_side
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import CONVERGED
from cgpcore.runs.settings import SettingError, Settings, nearest
from cgpcore.searches.forms.reading import read_template
from cgpcore.searches.rates.constants import joined, with_values
from cgpcore.searches.rates.results import Simulated
from cgpcore.searches.rates.simulating import SimulatingSearch
from cgpcore.tasks.dataset import Dataset, Rows

_SEPARATOR = re.compile(r"[;\n](?=(?:[^`]*`[^`]*`)*[^`]*$)")
_LEFT_SIDE = re.compile(
    r"\s*(?:d\s*\(?(?P<over>[^=]+?)\)?\s*/\s*d[^=]+|(?P<primed>[^=]+?)['\u2032]\s*)=(?P<rate>.*)", re.DOTALL
)
_ROUGH_ROWS, _ROUGH_STEPS, _TRIES, _SAME, _MOST_STARTS = 200, 12, 8, 6, 60


class GivenRates(NamedTuple):
    texts: list[str]
    expression: Expression
    """Its inputs are the variables and then the constants."""
    constants: Sequence[str]
    guesses: Array
    """NaN where there is none."""
    bounds: Array


def rate_texts(setting: str, text: str, states: Sequence[str]) -> list[str]:
    """A right-hand side for each state. They are in the states' order, unless each starts like `dx/dt =` or `x' =`."""
    lines = [line for line in _SEPARATOR.split(text) if line.strip()]
    if len(lines) != len(states):
        raise SettingError(
            setting, f"needs a rate for each of {', '.join(states)}, between semicolons; it has {len(lines)}"
        )
    rates = {}
    for state, line in zip(states, lines, strict=True):
        if found := _LEFT_SIDE.match(line):
            state, line = (found["over"] or found["primed"]).strip("` "), found["rate"]
        elif "=" in line:
            raise SettingError(
                setting, f"gives rates, so write {line.strip()!r:.60} like 'dx/dt = …', or its right side"
            )
        if state not in states:
            raise SettingError(setting, f"has a rate of {state!r:.60}, which is no target; {nearest(state, states)}")
        if state in rates:
            raise SettingError(setting, f"has two rates of {state!r}")
        rates[state] = right_side(line)
    return [rates[state] for state in states]


def read_rates(task: Dataset, settings: Settings, parts: Parts, setting: str = "form") -> GivenRates:
    """A name is one constant in all rates. It raises `SettingError`."""
    texts, variables = rate_texts(setting, settings[setting], state_names(task)), variable_names(task)
    if any(map(gaps_in, texts)):
        raise SettingError(setting, "cannot have a `?` together with `time`; give all of the rates, or none")
    try:
        for text in texts:
            Form.read(text, variables)
        # The names, guesses and bounds are checked as those of one formula on a table of all the measured values.
        table = Dataset(
            Rows(*[np.zeros(split_in_time(task).train.states.size)] * 2), variables, "", 0, notes=task.notes
        )
        whole = " + ".join(f"({text})" for text in [*texts, f"${len(variables) - 1}"])  # So a rate may be constant.
        template = read_template(table, {**settings, "form": whole, "start": "none"}, parts)
        form, inputs = template.form([]), (*variables, *template.constants)
        expression = joined([Form.read(text, inputs).expression for text in texts], len(inputs))
        Simulator(expression)
    except ExpressionError as error:
        raise SettingError(setting, str(error)) from None
    except SettingError as error:
        raise SettingError(setting if error.name == "form" else error.name, error.reason) from None
    return GivenRates(texts, expression, template.constants, template.guesses_for(form), template.bounds_for(form))


def rough_constants(given: GivenRates, search: SimulatingSearch, spread: float, rng: np.random.Generator) -> Array:
    """The best match to the smoothed derivatives from a few random starts, `spread` decades about 1 or the guesses."""
    series, smooth, count = search.shooting.series, search.shooting.smooth, len(given.constants)
    rows = rng.permutation(len(series))[:_ROUGH_ROWS]
    x, slopes = np.column_stack([smooth.values, series.inputs])[rows], smooth.slopes[rows]
    scales, sizes = np.sqrt(np.square(slopes).mean(axis=0)) + 1e-300, np.abs(x).mean(axis=0) + 1e-300

    def residuals(lanes: Array) -> Array:
        search.spend(len(lanes))
        values = given.expression.outputs(np.column_stack([np.tile(x, (len(lanes), 1)), lanes.repeat(len(x), axis=0)]))
        return np.asarray((values.reshape(len(lanes), *slopes.shape) - slopes) / scales).reshape(len(lanes), -1)

    def descended(values: Array) -> tuple[float, Array]:
        squares = math.inf
        for _ in range(_ROUGH_STEPS):
            nudges = 1e-7 * np.where(values == 0, 1.0, np.abs(values))
            here, *moved = residuals(values + np.eye(count + 1, count, -1) * nudges)
            if not count or not np.isfinite(jacobian := (np.array(moved) - here) / nudges[:, None]).all():
                break
            norms = np.linalg.norm(jacobian, axis=1) + 1e-150
            gram, gradient = (jacobian @ jacobian.T) / norms / norms[:, None], jacobian @ here / norms
            steps = [
                np.linalg.solve(gram + each * np.eye(count), gradient) / norms for each in (1e-9, 1e-5, 1e-2, 1, 30)
            ]
            tried = np.clip(values - np.array(steps), *given.bounds)
            errors = np.nan_to_num(np.square(residuals(tried)).sum(axis=1), nan=np.inf)
            if not errors.min() < 0.999 * (squares := float(here @ here)):
                break
            squares, values = float(errors.min()), tried[errors.argmin()]
        return squares, values

    # A constant is often a pure number, a variable's size or its inverse, as a half-saturation or a frequency is.
    centres = rng.choice(sizes, (_TRIES, count)) ** rng.choice([0, 0, 1, -1], (_TRIES, count))
    centres = np.where(np.isnan(given.guesses), centres, given.guesses)
    starts = np.clip(centres * 10 ** rng.normal(0, spread, centres.shape), *given.bounds)
    return min(map(descended, starts), key=lambda pair: pair[0])[1]


class _Best(NamedTuple):
    cost: float
    nll: float
    constants: list[float]
    level: int
    starts: list[list[float]]
    has_converged: bool


class GivenRatesFit(SimulatingSearch):
    """An iteration fits from one start. It ends once several have come to the same fit."""

    @np.errstate(all="ignore")
    def __init__(self, task: Dataset, settings: Settings, seed: int, parts: Parts, stream: int = 0) -> None:
        super().__init__(task, settings, seed, stream)
        self._given = read_rates(task, settings, parts)
        self._simulator = Simulator(self._given.expression)
        for shooting in {self.shooting, self.whole}:
            shooting.allow_stiffness()
        self._best, self._same = _Best(math.inf, math.inf, [], 0, [], False), 0

    def _fitted(self, constants: Array) -> _Best | None:
        shooting, simulator, bounds = self.shooting, self._simulator, self._given.bounds
        shot = shooting.fit(simulator, constants, shooting.finest, shooting.smooth.values, 30, bounds=bounds)
        if shot is None:
            return None
        shot = shooting.at_best_level(simulator, shot, bounds)
        for steps in (100, 10):
            before, shot = (
                shot,
                shooting.fit(simulator, shot.constants, shot.level, shot.states, steps, bounds=bounds) or shot,
            )
        cost, starts = shot.nll + shooting.cost_of_starts(shot.level), shot.states[shooting.pieces[shot.level].firsts]
        return _Best(cost, shot.nll, shot.constants.tolist(), shot.level, starts.tolist(), before.nll - shot.nll < 0.1)

    def step(self, rng: np.random.Generator) -> None:
        number, guesses = int(self.counts["iterations"]), self._given.guesses
        if number + 1 >= _MOST_STARTS:
            self.counts["status"] = CONVERGED
        is_guessed = number == 0 and not np.isnan(guesses).any()
        found = self._fitted(guesses if is_guessed else rough_constants(self._given, self, 0.1 + number / 20, rng))
        if found and found.cost < self._best.cost + 0.5:
            self._same = 1 + self._same * (found.cost > self._best.cost - 0.5)
            self._best = found if found.cost < self._best.cost - 0.01 * self._best.has_converged else self._best
        if found is self._best and self._same == 1:
            with self.uncounted():
                constants, starts = np.array(found.constants), np.array(found.starts)
                if self.has_new_noise(self.shooting.shoot(self._simulator, constants, found.level, starts)):
                    self._best = self._fitted(constants) or found
        follows_all = self._best.level == 0  # A fit in pieces may be a poor local one, so all starts are tried.
        if self._same >= _SAME and self._best.has_converged and follows_all:
            self.counts["status"] = CONVERGED

    def best_nll(self) -> float:
        return self._best.nll

    def preview(self) -> dict[str, Any]:
        return {
            "rank": (self._best.cost,),
            "expression": with_values(self._given.expression, np.array(self._best.constants)),
        }

    def candidates(self) -> list[Simulated]:
        best, given = self._best, self._given
        if best.has_converged and (
            shot := self.on_all_rows(self._simulator, np.array(best.constants), best.level, best.starts, given.bounds)
        ):
            return [Simulated(given.expression, shot, 0.0, given.constants, given.texts)]
        cause = "its fit did not converge" if best.starts else "no constants were found with which it can be simulated"
        raise SettingError("form", f"{cause}; check it, or give a `guess`, `bounds` or a larger budget")

    def fits(self) -> list[Any]:
        return [tuple(self._best), self._same]

    def restore_fits(self, fits: list[Any]) -> None:
        best, self._same = fits
        self._best = _Best(*best)
