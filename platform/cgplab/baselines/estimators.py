"""An estimator from the name of its class and from parameters as YAML gives them."""

import importlib
from collections.abc import Mapping
from typing import Any

from cgpcore.runs.settings import SettingError, nearest
from cgplab.errors import gist

EXAMPLE = "sklearn.ensemble.RandomForestRegressor"
_METHODS = ("fit", "predict", "get_params", "set_params")


def estimator_class(path: str) -> Any:
    """Nothing is called unless it is a class with an estimator's methods."""
    module_name, _, name = path.replace(":", ".").rpartition(".")
    if not all(part.isidentifier() for part in (*module_name.split("."), name)):
        raise SettingError("estimator", f"expected a class with its module, such as {EXAMPLE}, not {path!r:.60}")
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        remedy = "check its spelling, or install its package on the driver and on every worker"
        raise SettingError("estimator", f"{module_name} cannot be imported ({gist(error)}); {remedy}") from None
    if (found := getattr(module, name, None)) is None:
        hint = nearest(name, [each for each in dir(module) if each[0].isupper()])
        raise SettingError("estimator", f"{module_name} has no {name}; {hint}")
    if not isinstance(found, type) or not all(hasattr(found, method) for method in _METHODS):
        raise SettingError("estimator", f"{path} is not a scikit-learn estimator, a class with {', '.join(_METHODS)}")
    return found


def default_estimator(path: str) -> Any:
    made = estimator_class(path)
    try:
        return made()
    except Exception as error:
        remedy = "name a subclass of your own that gives it its arguments"
        raise SettingError("estimator", f"{path} cannot be made with its defaults ({gist(error)}); {remedy}") from None


def new_estimator(settings: Mapping[str, Any], seed: int) -> Any:
    """The seed is its `random_state`, unless the settings have one. YAML's lists become tuples where the default is."""
    estimator = default_estimator(settings["estimator"])
    defaults = estimator.get_params()
    parameters: dict[str, Any] = {"random_state": seed} if "random_state" in defaults else {}
    for name, value in settings.items():
        if name != "estimator":
            is_tuple = isinstance(value, list) and isinstance(defaults.get(name), tuple)
            parameters[name] = tuple(value) if is_tuple else value
    estimator.set_params(**parameters)
    return estimator
