"""A search's state as JSON in an array of bytes. An unknown class is a `KeyError`, which discards the checkpoint."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.formulas.algebra import Call, Feature, Sum, Term
from cgpcore.formulas.transforms import Transform
from cgpcore.searches.laws.best_first import Beam
from cgpcore.searches.laws.fitting import Scored
from cgpcore.searches.laws.front import FrontState
from cgpcore.searches.laws.plans import Plan
from cgpcore.searches.laws.shape_search import SHAPE_CLASSES
from cgpcore.searches.laws.target_search import TargetState

_CLASSES = {
    each.__name__: each
    for each in (Feature, Sum, Term, Scored, FrontState, TargetState, Plan, Beam, Transform, *SHAPE_CLASSES)
}


def _plain(value: Any) -> Any:
    if isinstance(value, Call):
        return {"Call": [value.name, _plain(value.arguments)]}
    if is_dataclass(value):
        return {type(value).__name__: [_plain(getattr(value, each.name)) for each in fields(value)]}
    if isinstance(value, tuple):
        return {type(value).__name__: [_plain(item) for item in value]}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def packed(state: Any) -> Array:
    return np.frombuffer(json.dumps(_plain(state)).encode(), np.uint8)


def unpacked(array: Array, functions: Mapping[str, Function]) -> Any:
    def made(tagged: dict[str, Any]) -> Any:
        ((name, items),) = tagged.items()
        if name == "Call":
            function = (functions.get(items[0]) or FUNCTIONS[items[0]]).numpy
            assert function
            return Call(items[0], items[1], function)
        return tuple(items) if name == "tuple" else _CLASSES[name](*items)

    return json.loads(array.tobytes(), object_hook=made)
