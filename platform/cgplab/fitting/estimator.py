"""What the scikit-learn estimators share: the search of `fit`, its checks and its front."""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from cgpcore.catalogue import BUILT_IN
from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Expression
from cgpcore.expressions.parsing import parse
from cgpcore.runs.run import Budget
from cgpcore.runs.search import Outcome
from cgpcore.runs.settings import resolve
from cgpcore.tasks.arrangement import is_series
from cgpcore.tasks.dataset import Dataset, Rows
from cgplab.errors import InputError
from cgplab.fitting.formulas import Formulas
from cgplab.fitting.parallel import INTERRUPTED, search, usable_cores
from cgplab.fitting.rates import Rates
from cgplab.models.export.latex import notebook_latex
from cgplab.models.export.readable import DIGITS
from cgplab.models.export.symbolic import to_sympy
from cgplab.problems.datasets import check_fit_for_search, check_range

DEFAULT_EVALUATIONS = 500_000

_MOST_REPEATS = 20
_OF_THE_FRONT = ("length", "train_r2", "expression", "selected", "form")


def weighted_rows(x: Array, y: Array, sample_weight: Any) -> tuple[Rows, Array | None, Array]:
    """With their weights and their places. Unless they form a series, their order depends on their values alone.

    Small whole weights are repeats, as scikit-learn has it.
    """
    weights = np.ones(len(x)) if sample_weight is None else check_array(sample_weight, dtype=float, ensure_2d=False)
    if weights.shape != (len(x),) or (weights < 0).any() or not weights.any():
        raise InputError("sample_weight: expected a weight of 0 or more for each row, and not all of them zero")
    repeats = weights.astype(int) if weights.max() <= _MOST_REPEATS and not (weights % 1).any() else None
    bits = np.ascontiguousarray(np.column_stack([x, y])).view(np.uint64)
    order = np.argsort(bits @ (np.random.PCG64(0).random_raw(bits.shape[1]) | np.uint64(1)), kind="stable")
    order = np.arange(len(x)) if is_series(x, y) else order
    order = order[weights[order] > 0] if repeats is None else np.repeat(order, repeats[order])
    return Rows(x, y).at(order), weights[order] if repeats is None else None, order


class Estimator(BaseEstimator):
    max_length: int
    functions: Sequence[str] | None
    evaluations: int | None
    seconds: float | None
    n_jobs: int | None
    random_state: Any
    select: str
    intercept: bool
    start: str | None
    warm_start: bool
    _digits = DIGITS
    _form: dict[str, Any] | None = None

    def _budget(self) -> Budget:
        if self.seconds is not None:
            check_scalar(self.seconds, "seconds", Real, min_val=0, max_val=np.inf, include_boundaries="neither")
        if self.evaluations is not None:
            check_scalar(self.evaluations, "evaluations", Integral, min_val=1)
        unset = self.seconds is None and self.evaluations is None
        return Budget(self.seconds, evaluations=DEFAULT_EVALUATIONS if unset else self.evaluations)

    def _workers(self) -> int:
        jobs: int = 1 if self.n_jobs is None else check_scalar(self.n_jobs, "n_jobs", Integral)
        return jobs if jobs > 0 else usable_cores() + 1 + jobs

    def _names(self) -> tuple[str, ...]:
        return tuple(getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)]))

    @property
    def _goes_on(self) -> bool:
        return self.warm_start and hasattr(self, "front_")

    def _features(self) -> tuple[str, ...]:
        """The formula's inputs."""
        return self._names()

    def _inputs(self, X: Any) -> Array:
        x: Array = validate_data(self, X, dtype=np.float64, reset=False)
        return x

    def _last_result(self) -> dict[str, Any]:
        """The `extra` of the last fit, as far as a warm start needs it."""
        return {"front": self.front_} | ({"form": self._form} if self._form else {})

    def _keep(self, task: Dataset, outcome: Outcome) -> None:
        extra = outcome["extra"]
        self.expression_: str = outcome["expression"]
        self.front_: list[dict[str, Any]] = [
            {key: entry[key] for key in _OF_THE_FRONT if key in entry} for entry in extra["front"]
        ]
        self.constants_, self.uncertainty_ = extra["constants"], extra.get("uncertainty", [])
        self._digits, self._form = extra["digits"], extra.get("form")

    def _search(self, task: Dataset, **own_settings: Any) -> Self:
        check_range(task)
        try:
            check_fit_for_search(task)
        except InputError as error:  # A fold of a cross-validation may be tiny or constant, and must not end it.
            warnings.warn(f"cgplab: {str(error).partition(';')[0]}", stacklevel=3)
        earlier = None
        if self._goes_on:
            model = {"expression": self.expression_, "features": self._features(), "params": {}}
            earlier = model | {"extra": self._last_result()}
        given = {
            "max_length": int(check_scalar(self.max_length, "max_length", Integral)),
            "functions": self.functions,
            "select": self.select,
            "intercept": self.intercept,
            **own_settings,
            "start": None if earlier else self.start,
        }
        options = {name: value for name, value in given.items() if value is not None}
        method = (Rates if task.time else Formulas)(task, options, earlier)
        kind, chosen = method.choose()
        settings, _ = resolve(kind.settings(BUILT_IN), chosen)
        kind.check(task, settings, BUILT_IN)
        seed = int(check_random_state(self.random_state).randint(2**31))
        outcome = search(method, kind, settings, self._budget(), seed, self._workers())
        self._keep(task, outcome)
        self.formula_ = "\n".join(method.formulas(outcome))
        self.starts_ = [] if earlier else outcome["extra"].get("starts", [])
        if outcome["stop_reason"] == INTERRUPTED:
            raise KeyboardInterrupt
        for refused in (start["refused"] for start in self.starts_ if "refused" in start):
            warnings.warn(f"cgplab: the start cannot be the result, because {refused}", stacklevel=3)
        for caution in method.cautions(outcome, settings["loss"]):
            warnings.warn(f"cgplab: {caution}", stacklevel=3)
        return self

    def _expression(self, length: int | None) -> Expression:
        check_is_fitted(self, "expression_")
        short = [entry["expression"] for entry in self.front_ if length is not None and entry["length"] <= length]
        if length is not None and not short:
            lengths = ", ".join(str(entry["length"]) for entry in self.front_)
            raise InputError(f"length: there is no formula of length {length} or less; the lengths are {lengths}")
        return parse(short[-1] if short else self.expression_, len(self._features()))

    def _outputs(self, X: Any, length: int | None) -> Array:
        expression = self._expression(length)
        values = expression.outputs(self._inputs(X))
        if len(outside := np.flatnonzero(~np.isfinite(values).all(axis=1))):
            warnings.warn(
                f"cgplab: {len(outside):,} of {len(values):,} rows, first at position {outside[0]}, are outside "
                "the formula's domain, and their results are not finite; a shorter `length` may be safer",
                RuntimeWarning,
                stacklevel=3,
            )
        return values

    def _repr_latex_(self) -> str | None:
        if not hasattr(self, "expression_"):
            return None
        expression, names = self._expression(None), self._features()
        if self._form:
            names = (*self._form["variables"], *self._form["constants"])
            expression = parse(self._form["expression"], len(names))
        return f"$\\displaystyle {notebook_latex(expression, names, self._digits)}$"

    def _repr_html_inner(self) -> str | None:
        """A notebook would prefer scikit-learn's diagram to the formula. A pipeline draws its own."""
        return None if hasattr(self, "expression_") else str(super()._repr_html_inner())

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if formula := self._repr_latex_():
            return {"text/plain": f"{self!r}\n{self.formula_}", "text/latex": formula}
        return super()._repr_mimebundle_(**options)

    def sympy(self, length: int | None = None) -> Any:
        """The formula over the data frame's column names, or `x0, x1, …`; a list if there are several.

        With `length`, it is the front's best formula of at most that length. `.doit()` lets SymPy reorder it.
        """
        expression = self._expression(length)
        formulas = [to_sympy(expression, self._features(), output) for output in range(len(expression.roots))]
        return formulas if len(formulas) > 1 else formulas[0]
