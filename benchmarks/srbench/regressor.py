"""cgplab as an entry of SRBench. `add_to.sh` puts it into a clone of that."""

import copy
import math
import warnings

import numpy as np
import sympy
from sklearn.base import BaseEstimator, RegressorMixin

from cgpcore.expressions.parsing import parse
from cgplab import CGPRegressor
from cgplab.models.export.exact import with_exact_constants
from cgplab.models.export.symbolic import to_sympy

SPARE_SHARE, MOST_SPARE_SECONDS = 0.02, 120


class Entry(RegressorMixin, BaseEstimator):
    """`CGPRegressor` with its defaults, under the names that SRBench sets.

    SRBench overwrites `max_time` even in its tests, so those are kept short by `most_seconds`.
    """

    def __init__(self, max_time=3600, random_state=0, max_length=50, units=None, most_seconds=None):
        self.max_time = max_time
        self.random_state = random_state
        self.max_length = max_length
        self.units = units
        self.most_seconds = most_seconds

    def fit(self, X, y):
        """SRBench ends a fit at `max_time`, so a little is left for compiling and for the result."""
        seconds = self.max_time - min(SPARE_SHARE * self.max_time, MOST_SPARE_SECONDS)
        seconds = min(seconds, self.most_seconds or seconds)
        settings = {"max_length": self.max_length, "units": self.units, "random_state": self.random_state}
        self.regressor_, self.length_ = CGPRegressor(seconds=seconds, **settings).fit(X, y), None
        # SRBench asks for a law's own constants, so where the rows allow round ones, those are the answer.
        self.regressor_.expression_ = self.regressor_.rounded_ or self.regressor_.expression_
        self.mean_ = float(np.mean(y))
        return self

    def predict(self, X):
        """SRBench loses a whole run to one NaN, so a row outside the formula's domain gets the training mean."""
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            values = self.regressor_.predict(X, self.length_)
        return np.where(np.isfinite(values), values, self.mean_)


est = Entry()
# Centred columns would hide every power law, and give a formula in other variables than the table's.
eval_kwargs = {"test_params": {"most_seconds": 5}, "scale_x": False, "scale_y": False}


def formula(est, names):
    """For SymPy, with round constants such as 1 / (4π) exact."""
    fitted = est.regressor_
    text = next((each["expression"] for each in fitted.front_ if each["length"] == est.length_), fitted.expression_)
    found = to_sympy(with_exact_constants(parse(text, len(names))), names)
    return found.xreplace({each: sympy.pi for each in found.atoms(sympy.Float) if float(each) == math.pi}).doit()


def model(est, X=None):
    names = getattr(X, "columns", getattr(est.regressor_, "feature_names_in_", None))
    names = [f"x{i}" for i in range(est.regressor_.n_features_in_)] if names is None else list(map(str, names))
    return str(formula(est, names))


def get_population(est):
    """The front, the shortest formula first."""
    members = [copy.copy(est) for _ in est.regressor_.front_[:100]]
    for member, entry in zip(members, est.regressor_.front_, strict=False):
        member.length_ = entry["length"]
    return members


def get_best_solution(est):
    return est
