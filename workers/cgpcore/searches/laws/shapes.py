"""Shapes: small subgraphs of z = (u − place) / width, where the axis u is a feature, its logarithm or its reciprocal.

No single small change leads towards a peak, since its place and its width must both be nearly right before it explains
anything. So shapes are tried on a grid of places and widths that follows the rows.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.functions import FUNCTIONS
from cgpcore.expressions.written import WrittenFormula
from cgpcore.formulas.algebra import Feature, Sum, Term, add, alone, call, constant, power, substituted
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.losses import Sample
from cgpcore.formulas.writing import from_expression


class Shape(NamedTuple):
    text: str
    family: str
    """The shapes of one family look alike, so one may take another's place and width as its start."""
    functions: tuple[str, ...]
    """What must be among the chosen functions, beyond sums and products."""
    is_lopsided: bool = False
    """Whether its mirror image is another curve, even beside a constant and with a coefficient of either sign."""


SHAPES = {
    "exponential": Shape("exp(z)", "decay", ("exp",)),
    "gaussian": Shape("exp(-z**2)", "peak", ("exp",)),
    "lorentzian": Shape("1/(1 + z**2)", "peak", ("div",)),
    "resonance": Shape("1/sqrt(1 + z**2)", "peak", ("sqrt",)),
    "squared sech": Shape("1 - tanh(z)**2", "peak", ("tanh",)),
    "lorentzian's slope": Shape("z/(1 + z**2)", "swing", ("div",)),
    "gaussian's slope": Shape("z*exp(-z**2/2)", "swing", ("exp",)),
    "logistic": Shape("1/(1 + exp(z))", "step", ("exp",)),
    "tanh": Shape("tanh(z/2)", "step", ("tanh",)),
    "erf": Shape("erf(z/2)", "step", ("erf",)),
    "atan": Shape("atan(z)", "step", ("atan",)),
    "gompertz": Shape("exp(-exp(z))", "step", ("exp",), is_lopsided=True),
    "hinge": Shape("max(z, 0)", "bend", ("max",), is_lopsided=True),
    "softplus": Shape("log(1 + exp(z))", "bend", ("exp", "log"), is_lopsided=True),
    "wave": Shape("sin(z)", "wave", ("sin",)),
    "hyperbola": Shape("1/(1 + z)", "onset", ("div",)),
    "saturation": Shape("1 - exp(-z)", "onset", ("exp",)),
    "half gaussian": Shape("exp(-z**2)", "onset", ("exp",)),
    "roll-off": Shape("1/sqrt(1 + z**2)", "onset", ("sqrt",)),
    "bose": Shape("1/(exp(z) - 1)", "onset", ("exp",)),
}
"""On a logarithm, the exponential is a power, the logistic step is Hill's curve and Gompertz's is a stretched decay.
An onset has its place at 0."""

_OF_POWERS = ("exponential", "logistic", "gompertz")
"""On a logarithm these become functions of a power, and so are defined where the feature is 0."""
_RARE_SHAPES = ("resonance", "squared sech", "softplus", "lorentzian's slope", "gaussian's slope", "bose")
_NATS, _RARE = 5.0, 2.5
_LOG_OF_ZERO = -1e4
_NARROW = 6
"""The widths across the range of the rows from which a shape is narrow."""
_FEWEST_VALUES, _FEWEST_ON_PEAK, _MOST_TURNS = 5, 3, 60
_CURVED, _BENT, _WIDE = 1.1, 1.5, 3.0
"""The ratios of a feature's extremes from which another axis suits a decay, suits any shape, and has a grid."""


@cache
def _subgraph(name: str) -> Sum:
    expression = WrittenFormula(SHAPES[name].text).expression(["z"], FUNCTIONS)
    return from_expression(expression, [alone(Feature(0, False))])[0]


def shape_values(name: str, z: Array) -> Array:
    return values_of(_subgraph(name), z.reshape(1, -1)).reshape(z.shape)


def usable_shapes(functions: Collection[str]) -> list[str]:
    return [name for name, shape in SHAPES.items() if all(each in functions for each in shape.functions)]


def _along(axis: str, feature: Feature, sample: Sample) -> Array:
    values, logs = sample.columns[feature.column], sample.logs[feature.column]
    if axis == "log":
        return np.asarray(logs if feature.positive else np.where(values > 0, logs, _LOG_OF_ZERO))
    return np.asarray(1 / values if axis == "reciprocal" else values)


class PlacedShape(NamedTuple):
    name: str
    feature: Feature
    axis: str
    """`linear`, `log` or `reciprocal`."""
    place: float
    width: float
    """Below 0 for the mirror image."""

    @property
    def family(self) -> str:
        return SHAPES[self.name].family

    @property
    def has_place(self) -> bool:
        """Whether the place is fitted. To move an exponential would only change its coefficient."""
        return self.family not in ("decay", "onset")

    @property
    def has_width(self) -> bool:
        return self.name != "hinge"

    @property
    def nats(self) -> float:
        """Roughly what it costs to state, without its constants."""
        return (
            _NATS + _RARE * (self.name in _RARE_SHAPES) + _RARE * (self.axis == "log" and self.name not in _OF_POWERS)
        )

    def z(self, sample: Sample) -> Array:
        return (_along(self.axis, self.feature, sample) - self.place) / self.width

    def formula(self) -> Sum:
        """A shape without a width is written with one of ±1."""
        axis = power(self.feature, -1.0 if self.axis == "reciprocal" else 1.0)
        axis = call("log", np.log, axis) if self.axis == "log" else axis
        width = self.width if self.has_width else math.copysign(1, self.width)
        place = self.place * (1 + 1e-14)  # A place from the grid must not pass for a round number.
        z = Sum((Term(1 / width, ((add(axis, constant(-place)), 1.0),)),))
        return substituted(_subgraph(self.name), [z])

    def suits(self, sample: Sample) -> bool:
        """A peak needs several rows on it, or it would stand for an outlier. A logarithm needs room to bend."""
        if self.axis == "log" and not self.feature.positive:
            return self.name in _OF_POWERS and self.width > 0
        z = self.z(sample)
        if self.axis == "log" and self.has_place and np.ptp(z) * abs(self.width) < math.log(_BENT):
            return False
        return self.family not in ("peak", "swing") or len(np.unique(z[np.abs(z) < 1.5])) >= _FEWEST_ON_PEAK

    def is_narrow(self, sample: Sample) -> bool:
        """Whether it is a peak or a step that takes up a small part of the rows' range."""
        return self.family in ("peak", "swing", "step") and bool(np.ptp(self.z(sample)) > _NARROW)

    def on_feature(self) -> "PlacedShape":
        """With the feature itself as its axis, if that was the logarithm."""
        if self.axis != "log" or abs(self.place) > 700:
            return self
        return self._replace(axis="linear", place=math.exp(self.place), width=self.width * math.exp(self.place))

    def relatives(self, names: Collection[str]) -> Iterator["PlacedShape"]:
        """The others of its family in its place, its mirror image, and itself on another axis."""
        for name in names:
            if SHAPES[name].family == self.family and name != self.name:
                yield self._replace(name=name)
                if SHAPES[name].is_lopsided:
                    yield self._replace(name=name, width=-self.width)
            elif SHAPES[name].family == "onset" and self.family == "decay" and self.axis != "log" and self.width < 0:
                yield self._replace(name=name, place=0.0, width=-self.width)
        if self.name == "logistic" or SHAPES[self.name].is_lopsided:
            yield self._replace(width=-self.width)
        if self.axis == "log":
            yield self.on_feature()
        elif self.axis == "linear" and self.feature.positive and self.place > 0 and self.family != "wave":
            yield self._replace(axis="log", place=math.log(self.place), width=self.width / self.place)


def _places_and_widths(family: str, values: Array, finest: int, offset: float) -> list[tuple[float, float]]:
    """`values` are the distinct ones, in order. Places and widths follow their quantiles, so gaps waste none."""
    low, middle, high = np.quantile(values, [0, 0.5, 1]).tolist()
    if family == "onset":
        return [(0.0, width) for width in np.quantile(np.abs(values), (np.arange(6) + offset) / 6).tolist() if width]
    if family == "decay":
        spread = float(np.subtract(*np.quantile(values, [0.8, 0.2])))
        widths = (spread * 4 / 2 ** (np.arange(3 + finest.bit_length()) + offset)).tolist()
        return [(middle, sign * width) for width in widths for sign in (-1, 1)]
    if family == "wave":
        turns = np.arange(1 + offset / 3, min(len(values) / 4, _MOST_TURNS, finest), 1 / 3)
        widths = ((high - low) / (2 * math.pi * turns)).tolist()
        return [(middle + phase * math.pi / 3 * width, width) for width in widths for phase in range(3)]
    found, is_narrow = [], family in ("peak", "swing")
    for level in range(1, min(finest if is_narrow else finest // 2, len(values) // 2).bit_length()):
        shares = np.clip((np.arange(-1, 2**level + 1) + offset) / 2**level, 0, 1)
        cells = [(start, end) for start, end in pairwise(np.quantile(values, shares).tolist()) if end > start]
        found += [((start + end) / 2, (end - start) * (0.8 if family == "peak" else 0.3)) for start, end in cells]
    return found + [(place, -width) for place, width in found if not is_narrow]


def _axes(family: str, feature: Feature, distinct: Array) -> list[str]:
    above = distinct[distinct > 0]
    ratio = above[-1] / above[0] if distinct[0] >= 0 else 1.0
    has_log = ratio > _CURVED if family == "decay" else ratio > _WIDE and family in ("peak", "step")
    has_log = has_log and (feature.positive or family != "peak")
    has_reciprocal = feature.positive and ratio > _CURVED and family == "decay"
    return ["linear", *["log"] * bool(has_log), *["reciprocal"] * bool(has_reciprocal)]


def grid(
    features: Sequence[Feature], names: Sequence[str], sample: Sample, rng: np.random.Generator
) -> tuple[list[PlacedShape], Array]:
    """The first shape of each family, and every onset, at many places and widths; and their values (shapes × rows)."""
    firsts = {SHAPES[name].family: name for name in reversed(names)}
    scanned = [name for name in names if name in firsts.values() or SHAPES[name].family == "onset"]
    placed, lines, finest = list[PlacedShape](), [np.zeros((0, len(sample)))], 64 if len(features) < 3 else 16
    for feature in features:
        distinct = np.unique(sample.columns[feature.column])
        for name in scanned if len(distinct) >= _FEWEST_VALUES else ():
            for axis in _axes(family := SHAPES[name].family, feature, distinct):
                values = _along(axis, feature, sample)
                seen = np.unique(values[values != _LOG_OF_ZERO])
                pairs = _places_and_widths(family, seen, finest if axis == "linear" else finest // 2, rng.random())
                pairs = [pair for pair in pairs if pair[1] > 0 or feature.positive or axis == "linear"]
                placed += [PlacedShape(name, feature, axis, *pair) for pair in pairs]
                places, widths = np.reshape(pairs, (-1, 2)).T
                lines.append(shape_values(name, (values - places[:, None]) / widths[:, None]))
    return placed, np.vstack(lines)
