"""`fit` as a scikit-learn regressor."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import validate_data

from cgpcore.compiler.arrays import Array
from cgpcore.runs.search import Outcome
from cgpcore.runs.settings import nearest
from cgpcore.tasks.dataset import Dataset
from cgplab.errors import InputError
from cgplab.fitting.estimator import Estimator, weighted_rows
from cgplab.fitting.fitted_rates import FittedRates, with_time
from cgplab.fitting.grouping import Grouping
from cgplab.models.intervals import beyond_fitted_range, interval
from cgplab.readers.tables.units import exponents, parse_units


class CGPRegressor(RegressorMixin, Estimator):
    """Symbolic regression by Cartesian Genetic Programming, with the search of `cgplab fit`.

    Parameters
    ----------
    max_length : the most symbols in the formula.
    functions : the names of the operators to use. By default 17; square, abs, log10, neg and others must be listed.
    evaluations, seconds : the budget; the first limit reached ends the fit. With neither, 500,000 evaluations.
        Unless the clock ends a fit, its result depends on the data and `random_state` alone.
    n_jobs : the searches that run at once under `seconds`; -1 for one on every core.
    random_state : a seed, a `numpy.random.RandomState` or None.
    select : "simplest" for the simplest formula that the data supports, or "accuracy" for the most accurate on it.
    intercept : whether the formula may have a constant term.
    loss : "auto" to choose the noise model from the residuals, or "squared", "absolute", "relative" or "log".
    units : such as "r=m,y=kg*m/s^2", or a dict. The target is `y` or has its own name. The formula obeys them.
    start : a formula to start from, such as "a * exp(-b * t)". A name that is no feature's is a free constant.
    form : a formula to fit as it is written, such as "V*S/(K + S)", in which "?(T)" or "?" is a part to be found.
    guess, bounds : for its constants, as "mu=530" and "s=0:", or as {"mu": 530} and {"s": (0, None)}.
    group : the name or the position of a column of X with groups, which share a form and have their own constants.
    time : the name or the position of a column of X with times. The formulas are then the rates of change of y.
    warm_start : whether `fit` goes on from the formulas of the last fit.

    Attributes
    ----------
    formula_ : the formula to read, in the features' names; a line for each target.
    expression_ : the formula in Python syntax over `x0, x1, …`, as runs store it.
    rounded_ : the same with round constants such as 1/3 or π, if noisy rows allow those too; otherwise None.
    front_ : the best formula at each length, as dicts of `length`, `train_r2`, `expression` and `selected`.
    constants_ : the fitted constants, as dicts of `value` and `standard_error`; a form's have a `name` and any `group`.
    uncertainty_ : for each target a dict with the `noise` model, the positions of the `outliers`, and the `evidence`.
    starts_ : each `start` as it was fitted, as a dict like those of `front_`, and why it was `refused` if it was.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(1, 5, (100, 2))
    >>> CGPRegressor().fit(X, X[:, 0] * X[:, 1] ** 2 / 2).formula_
    'x0 * x1**2 / 2'
    """

    _grouping: Grouping | None = None
    _rates: FittedRates | None = None

    def __init__(
        self,
        *,
        max_length: int = 50,
        functions: Sequence[str] | None = None,
        evaluations: int | None = None,
        seconds: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        select: str = "simplest",
        intercept: bool = True,
        loss: str = "auto",
        units: str | Mapping[str, str] | None = None,
        start: str | None = None,
        form: str | None = None,
        guess: str | Mapping[str, float] | None = None,
        bounds: str | Mapping[str, tuple[float | None, float | None]] | None = None,
        group: str | int | None = None,
        time: str | int | None = None,
        warm_start: bool = False,
    ) -> None:
        self.max_length = max_length
        self.functions = functions
        self.evaluations = evaluations
        self.seconds = seconds
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.select = select
        self.intercept = intercept
        self.loss = loss
        self.units = units
        self.start = start
        self.form = form
        self.guess = guess
        self.bounds = bounds
        self.group = group
        self.time = time
        self.warm_start = warm_start

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _columns(self) -> tuple[str, ...]:
        """Those of X, with indicators in place of any groups."""
        return self._grouping.features(self._names()) if self._grouping else self._names()

    def _features(self) -> tuple[str, ...]:
        return self._rates.variables if self._rates else self._columns()

    def _inputs(self, X: Any) -> Array:
        grouping = self._grouping
        return grouping.encoded(super()._inputs(grouping.numbered(X))) if grouping else super()._inputs(X)

    def _last_result(self) -> dict[str, Any]:
        return super()._last_result() | ({"rates": self._rates.facts} if self._rates else {})

    def _keep(self, task: Dataset, outcome: Outcome) -> None:
        super()._keep(task, outcome)
        self.rounded_: str | None = outcome["extra"].get("rounded")
        self._rates = FittedRates(task, outcome["extra"]["rates"]) if task.time else None

    def _check_initial(self, initial: Any) -> None:
        if initial is not None and self.time is None:
            raise InputError("initial: is for a model with a `time`")

    def _units(self, features: Sequence[str], targets: Sequence[str]) -> Array | None:
        if self.units is None:
            return None
        given = dict(parse_units(self.units) if isinstance(self.units, str) else self.units)
        if "y" in given and "y" not in (*features, *targets):
            given |= dict.fromkeys(targets, given.pop("y"))
        for name in given.keys() - {*features, *targets}:
            raise InputError(f"units: {name!r} is no feature or target; {nearest(name, [*features[:50], *targets])}")
        return exponents(given, [*features, *targets])

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`y` may have a column for each of several targets. After Ctrl-C the best formula so far is kept."""
        named = [str(name) for name in getattr(y, "columns", [getattr(y, "name", None)]) if name is not None]
        checks = {"dtype": np.float64, "y_numeric": True, "multi_output": True, "ensure_min_samples": 2}
        if not self._goes_on:
            self._grouping = None if self.group is None else Grouping.of(X, self.group)
        grouping = self._grouping
        X, y = validate_data(self, grouping.numbered(X) if grouping else X, y, reset=not self._goes_on, **checks)
        X, features = grouping.encoded(X) if grouping else X, self._columns()
        y = np.asarray(y, np.float64).reshape(len(X), -1)
        targets = named or (["y"] if y.shape[1] == 1 else [f"y{i}" for i in range(y.shape[1])])
        rows, weights, places = weighted_rows(X, y if len(targets) > 1 else y[:, 0], sample_weight)
        units = self._units(features, targets)
        task = Dataset(rows, features, targets[0], 0, weights=weights, units=units, row_numbers=places)
        if grouping:
            column = self._names()[grouping.place]
            task = replace(task, group=column, categories={column: grouping.groups})
        task = replace(task, targets=tuple(targets)) if len(targets) > 1 else task
        if self.time is not None:
            task = with_time(task, self.time, self._names(), sample_weight, places)
        return self._search(task, loss=self.loss, form=self.form, guess=self.guess, bounds=self.bounds)

    def predict(self, X: Any, length: int | None = None, initial: Any = None) -> Array:
        """With `length`, by the front's best formula of at most that length. Warns of rows outside its domain.

        Rates are integrated from `initial`, the states at the earliest time, or else onwards from the fitted series.
        """
        self._check_initial(initial)
        rates = self._rates
        values = (
            rates.predict(self._expression(length), self._inputs(X), initial) if rates else self._outputs(X, length)
        )
        return values if values.shape[1] > 1 else values[:, 0]

    def predict_interval(self, X: Any, level: float = 0.95, initial: Any = None) -> tuple[Array, Array]:
        """The lower and the upper ends for new measurements. Warns of rows outside the fitted range."""
        self._check_initial(initial)
        expression, x = self._expression(None), self._inputs(X)
        if self._rates:
            lower, upper, beyond = self._rates.interval(expression, x, initial, level)
        else:
            lower, upper = interval(self.uncertainty_, expression, x, level)
            beyond = beyond_fitted_range(self.uncertainty_, expression, x)
        if len(outside := np.flatnonzero(beyond.any(axis=1))):
            where = f"{len(outside):,} of {len(x):,} rows, first at position {outside[0]}"
            warnings.warn(f"cgplab: {where}, are outside the fitted range", stacklevel=2)
        return (lower, upper) if lower.shape[1] > 1 else (lower[:, 0], upper[:, 0])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², which is minus infinity if a row is outside the formula's domain."""
        check_consistent_length(values := self.predict(X), y)
        return float(r2_score(y, values, sample_weight=sample_weight)) if np.isfinite(values).all() else -np.inf
