"""`kind: sklearn`, whose settings are the name of an estimator's class and that estimator's own parameters."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from cgpcore.runs.parts import Kind, Parts
from cgpcore.runs.settings import Setting, SettingError, Settings, nearest
from cgpcore.tasks.dataset import Dataset
from cgplab.baselines.estimators import EXAMPLE, default_estimator, new_estimator
from cgplab.baselines.fits import EstimatorFit
from cgplab.errors import gist

_ESTIMATOR = Setting("estimator", None, f"A regressor's class, such as `{EXAMPLE}`.", form="text")


class _Parameter(Setting):
    """It takes any plain data, since only the estimator knows what is valid."""

    def checked(self, value: Any) -> Any:
        try:
            return json.loads(json.dumps(value))
        except (TypeError, ValueError):
            raise SettingError(self.name, f"expected numbers, text or lists of them, not {value!r:.60}") from None


def _check(task: Dataset, settings: Settings, parts: Parts) -> None:
    from sklearn.base import ClassifierMixin

    if task.demands:
        raise SettingError("kind", f"sklearn cannot fit a table with {task.demands[0]}; leave it out with `only`")
    try:
        estimator = new_estimator(settings, 0)
        if hasattr(estimator, "_parameter_constraints"):  # What scikit-learn's own estimators check as a fit begins.
            estimator._validate_params()
    except (TypeError, ValueError) as error:
        raise SettingError("estimator", gist(error)) from None
    if isinstance(estimator, ClassifierMixin):
        raise SettingError("estimator", f"{settings['estimator']} is a classifier, and a regressor is needed")


SKLEARN = Kind("sklearn", Dataset.family, lambda parts: [_ESTIMATOR], EstimatorFit, _check)


def with_parameters(given: Mapping[str, Any], others: Collection[str]) -> Kind:
    """The kind with a setting for each parameter that an entry gives. `others` are its keys that are no settings."""
    if _ESTIMATOR.name not in given:
        raise SettingError(_ESTIMATOR.name, f"is required; give a class such as {EXAMPLE}")
    path = _ESTIMATOR.checked(given[_ESTIMATOR.name])
    known, names = default_estimator(path).get_params(), [key for key in given if key not in (*others, _ESTIMATOR.name)]
    for name in names:
        if name not in known:
            is_nested = name in ("params", "parameters")
            hint = "write each parameter beside `estimator`" if is_nested else nearest(name, known)
            raise SettingError(name, f"is no parameter of {path}; {hint}")
    # No value equals this default, so each parameter that is given counts towards the run ids.
    declared = [_ESTIMATOR, *(_Parameter(name, NotImplemented, form="text") for name in names)]
    return replace(SKLEARN, settings=lambda parts: declared)


def time_cap(budget: Mapping[str, float]) -> dict[str, float]:
    """The part of a budget that holds for an estimator, whose iterations and evaluations are unknown."""
    if "seconds" not in budget:
        raise SettingError("budget", "an estimator needs a time cap; give this entry `budget: {seconds: 60}`")
    return {"seconds": budget["seconds"]}
