"""`fit` as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.losses import class_probabilities
from cgpcore.tasks.dataset import Dataset
from cgplab.errors import InputError
from cgplab.fitting.estimator import Estimator, weighted_rows
from cgplab.readers.tables.options import MOST_CLASSES


class CGPClassifier(ClassifierMixin, Estimator):
    """Classification by formulas for the log odds: of the second of two classes, or of each class against the rest.

    Parameters
    ----------
    max_length, functions, select, intercept, start, warm_start : as for `CGPRegressor`.
    evaluations, seconds, n_jobs, random_state : likewise. The classes' formulas share the budget.

    Attributes
    ----------
    classes_ : the labels, in the order of the columns of `predict_proba`.
    formula_, expression_, front_, constants_ : as for `CGPRegressor`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> model = CGPClassifier().fit(X, np.where((X**2).sum(axis=1) < 1, "inside", "outside"))
    >>> model.predict([[0, 0], [2, 2]]).tolist()
    ['inside', 'outside']
    """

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
        start: str | None = None,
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
        self.start = start
        self.warm_start = warm_start

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`y` has a label for each row. After Ctrl-C the best formulas so far are kept."""
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2, reset=not self._goes_on)
        check_classification_targets(y)
        self.classes_, numbers = np.unique(column_or_1d(y), return_inverse=True)
        count = len(self.classes_)
        if not 2 <= count <= MOST_CLASSES:
            raise InputError(
                f"y: expected from 2 to {MOST_CLASSES} classes, and got {count} class" + "es" * (count > 1)
            )
        rows, weights, _ = weighted_rows(
            X, numbers.astype(float) if count == 2 else np.eye(count)[numbers], sample_weight
        )
        return self._search(
            Dataset(rows, self._names(), "y", 0, weights=weights, classes=tuple(map(str, self.classes_)))
        )

    def predict_proba(self, X: Any, length: int | None = None) -> Array:
        """Rows × classes. A row outside the formulas' domain gets a warning, and equal probabilities."""
        log_odds = self._outputs(X, length)
        return class_probabilities(np.where(np.isnan(log_odds).any(axis=1, keepdims=True), 0.0, log_odds))

    def predict(self, X: Any, length: int | None = None) -> Array:
        """The likeliest class. With `length`, by the front's best formulas of at most that length."""
        likeliest = self.predict_proba(X, length).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])
