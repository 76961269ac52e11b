"""Shapes: small subgraphs of z = (u − place) / width, where u is a feature, its logarithm or its reciprocal.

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
from cgpcore.formulas.algebra import Feature, Sum, add, alone, call, constant, power, scaled, substituted
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.losses import Sample
from cgpcore.formulas.writing import from_expression


class Shape(NamedTuple):
    text: str
    family: str
    """The shapes of one family look alike, so one may take another's place and width as its start."""
    function: str
    """What must be among the chosen functions, beyond arithmetic."""
    is_lopsided: bool = False
    """Whether its mirror image is another curve, even beside a constant and with a coefficient of either sign."""


SHAPES = {
    "exponential": Shape("exp(z)", "decay", "exp"),
    "gaussian": Shape("exp(-z**2)", "peak", "exp"),
    "lorentzian": Shape("1/(1 + z**2)", "peak", "div"),
    "resonance": Shape("1/sqrt(1 + z**2)", "peak", "sqrt"),
    "squared sech": Shape("1 - tanh(z)**2", "peak", "tanh"),
    "logistic": Shape("1/(1 + exp(z))", "step", "exp"),
    "tanh": Shape("tanh(z/2)", "step", "tanh"),
    "erf": Shape("erf(z/2)", "step", "erf"),
    "atan": Shape("atan(z)", "step", "atan"),
    "gompertz": Shape("exp(-exp(z))", "step", "exp", is_lopsided=True),
    "hinge": Shape("max(z, 0)", "bend", "max", is_lopsided=True),
    "softplus": Shape("log(1 + exp(z))", "bend", "log", is_lopsided=True),
    "wave": Shape("sin(z)", "wave", "sin"),
}
"""On a logarithm, the exponential is a power, the logistic step is Hill's curve and Gompertz's is a stretched decay."""

_FEWEST_VALUES, _MOST_TURNS = 5, 60
_WIDE = 3.0
"""The logarithm of a feature is an axis of its own if the largest value is this many times the least."""


@cache
def _subgraph(name: str) -> Sum:
    expression = WrittenFormula(SHAPES[name].text).expression(["z"], FUNCTIONS)
    return from_expression(expression, [alone(Feature(0, False))])[0]


def shape_values(name: str, z: Array) -> Array:
    return values_of(_subgraph(name), z.reshape(1, -1)).reshape(z.shape)


def _along(axis: str, feature: Feature, sample: Sample) -> Array:
    values: Array = (sample.logs if axis == "log" else sample.columns)[feature.column]
    return 1 / values if axis == "reciprocal" else values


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
        """To move an exponential only changes its coefficient."""
        return self.family != "decay"

    @property
    def has_width(self) -> bool:
        return self.name != "hinge"

    def z(self, sample: Sample) -> Array:
        return (_along(self.axis, self.feature, sample) - self.place) / self.width

    def formula(self) -> Sum:
        axis = power(self.feature, -1.0 if self.axis == "reciprocal" else 1.0)
        axis = call("log", np.log, axis) if self.axis == "log" else axis
        width = self.width if self.has_width else math.copysign(1, self.width)
        place = self.place * (1 + 1e-14)  # Even a place from the grid is no round number, and so is fitted later.
        return substituted(_subgraph(self.name), [add(scaled(axis, 1 / width), constant(-place / width))])

    def is_resolved(self, sample: Sample) -> bool:
        """A peak needs several rows on it, or it would stand for an outlier."""
        z = self.z(sample)
        return self.family != "peak" or len(np.unique(z[np.abs(z) < 1.5])) >= 3

    def relatives(self, names: Collection[str]) -> Iterator["PlacedShape"]:
        """The others of its family in its place, its mirror image, and itself on the other axis."""
        for name in names:
            if SHAPES[name].family == self.family and name != self.name:
                yield self._replace(name=name)
                if SHAPES[name].is_lopsided:
                    yield self._replace(name=name, width=-self.width)
        if self.family in ("step", "bend"):
            yield self._replace(width=-self.width)
        if self.axis == "log" and abs(self.place) < 700:
            yield self._replace(axis="linear", place=math.exp(self.place), width=self.width * math.exp(self.place))
        elif self.axis == "linear" and self.feature.positive and self.place > 0 and self.family != "wave":
            yield self._replace(axis="log", place=math.log(self.place), width=self.width / self.place)


def usable_shapes(functions: Collection[str]) -> list[str]:
    return [name for name, shape in SHAPES.items() if shape.function in functions]


def _places_and_widths(family: str, axis: Array, finest: int, offset: float) -> list[tuple[float, float]]:
    """`axis` has the distinct values in order. Places and widths follow its quantiles, so gaps waste none."""
    low, middle, high = np.quantile(axis, [0, 0.5, 1]).tolist()
    if family == "decay":
        spread = float(np.subtract(*np.quantile(axis, [0.8, 0.2])))
        widths = (spread * 4 / 2 ** (np.arange(3 + finest.bit_length()) + offset)).tolist()
        return [(middle, sign * width) for width in widths for sign in (-1, 1)]
    if family == "wave":
        turns = np.arange(1 + offset / 3, min(len(axis) / 4, _MOST_TURNS, 2 * finest), 1 / 3)
        widths = ((high - low) / (2 * math.pi * turns)).tolist()
        return [(middle + phase * math.pi / 3 * width, width) for width in widths for phase in range(3)]
    found = []
    for level in range(1, min(finest if family == "peak" else finest // 2, len(axis) // 2).bit_length()):
        shares = np.clip((np.arange(-1, 2**level + 1) + offset) / 2**level, 0, 1)
        cells = [(start, end) for start, end in pairwise(np.quantile(axis, shares).tolist()) if end > start]
        found += [((start + end) / 2, (end - start) * (0.8 if family == "peak" else 0.3)) for start, end in cells]
    return found + [(place, -width) for place, width in found if family in ("step", "bend")]


def grid(
    features: Sequence[Feature], names: Sequence[str], sample: Sample, rng: np.random.Generator
) -> tuple[list[PlacedShape], Array]:
    """The first shape of each family at many places and widths, and their values (shapes × rows)."""
    firsts = {SHAPES[name].family: name for name in reversed(names)}
    placed, lines, finest = [], [np.zeros((0, len(sample)))], 64 if len(features) < 3 else 16
    for feature in features:
        for axis in ("linear", "log", "reciprocal") if feature.positive else ("linear",):
            distinct = np.unique(values := _along(axis, feature, sample))
            for family, name in firsts.items() if len(distinct) >= _FEWEST_VALUES else ():
                is_wide = axis == "log" and family in ("peak", "step") and np.ptp(distinct) > math.log(_WIDE)
                if not (axis == "linear" or is_wide or family == "decay"):
                    continue
                pairs = _places_and_widths(family, distinct, finest // (1 + is_wide), rng.random())
                placed += [PlacedShape(name, feature, axis, *pair) for pair in pairs]
                places, widths = np.reshape(pairs, (-1, 2)).T
                lines.append(shape_values(name, (values - places[:, None]) / widths[:, None]))
    return placed, np.vstack(lines)
