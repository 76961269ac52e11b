"""An entry's ranges, as Optuna samples them."""

import json
from collections.abc import Mapping
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from cgplab.experiment.space import Axis, Interval


def _distribution(axis: Axis) -> BaseDistribution:
    if not isinstance(axis, Interval):  # A choice must be a scalar, so a list goes as its JSON.
        return CategoricalDistribution(
            [json.dumps(value) if isinstance(value, list) else value for value in axis.values]
        )
    if axis.whole:
        step = int(axis.step or 1)
        return IntDistribution(int(axis.low), int(axis.high - (axis.high - axis.low) % step), axis.log, step)
    return FloatDistribution(axis.low, axis.high, axis.log, axis.step)


def distributions_of(axes: Mapping[str, Axis]) -> dict[str, BaseDistribution]:
    return {name: _distribution(axis) for name, axis in axes.items()}


def point_of(params: Mapping[str, Any], axes: Mapping[str, Axis]) -> dict[str, Any]:
    """A trial's parameters as settings."""
    lists = {name: {json.dumps(v): v for v in axis.values if isinstance(v, list)} for name, axis in axes.items()}
    return {name: lists[name].get(value, value) for name, value in params.items()}
