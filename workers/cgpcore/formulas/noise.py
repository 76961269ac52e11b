"""The noise model of a fit, chosen as the one that describes its residuals in the fewest nats.

Its size is constant or a share of the fitted value, a few rows may be outliers, and the rows may depend on each other.
Each of these has a price, so the plainest model stands unless the residuals speak clearly against it.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.dependence import Layout

_RELATIVE, _OUTLIERS, _SHARED, _SERIAL = 2.5, 4.0, 3.0, 2.0
"""The prices, in nats."""
_LARGEST_SHARE = 0.35
"""Residuals beyond this share of the value are rather what a formula leaves unexplained than errors of measurement."""
_MOST_OUTLIERS, _FEWEST_ROWS = 0.15, 10
_FEWEST_CONDITIONS = 3


@dataclass(frozen=True, eq=False)
class Noise:
    is_relative: bool = False
    outliers: Array = field(default_factory=lambda: np.zeros(0, np.intp))
    """Their places among the rows."""
    gain: float = 0.0
    """The nats that it saves against independent normal noise of one size."""
    is_shared: bool = False
    """Whether replicates share an error."""
    is_serial: bool = False

    @property
    def name(self) -> str:
        return "outliers" if len(self.outliers) else "relative" if self.is_relative else "constant"

    def weights(self, fitted: Array) -> Array:
        """The factors on the rows' weights with which least squares suits this noise. An outlier's is 0."""
        weights = (np.abs(fitted).min() / fitted) ** 2 if self.is_relative else np.ones(len(fitted))
        weights[self.outliers] = 0
        return weights


def dependence(residuals: Array, layout: Layout, floor: float = 1e-300) -> Noise:
    """Whether the residuals are shared by replicates or correlated along the series. `floor` is the least variance."""
    squares = float(residuals @ residuals)
    if (layout.gaps is None and not layout.has_replicates) or not floor * layout.rows < squares < math.inf:
        return Noise()
    if layout.count < _FEWEST_CONDITIONS:
        return Noise()
    means, shared = layout.means(residuals), 0.0
    between = float(np.mean(means.scaled**2)) + floor
    # A few rows that are equal by chance or by mistake say nothing of the others.
    if layout.count < 0.9 * layout.rows and between * layout.sizes.mean() > means.within:
        nats = (layout.rows - layout.count) * math.log(means.within + floor) + layout.count * math.log(between)
        nats += float(np.log(layout.sizes * means.shape).sum())
        shared = 0.5 * (layout.rows * math.log(squares / layout.rows) - nats) - _SHARED
    serial = layout.serial_gain(means.scaled) - _SERIAL
    gain = max(0.0, shared + max(0.0, serial))
    return Noise(gain=gain, is_shared=gain > 0 and shared != 0, is_serial=gain > 0 and serial > 0)


def _outliers(residuals: Array, floor: float) -> tuple[Array, float]:
    """The rows that are more briefly described one by one, by their place and size, and the nats that this saves."""
    squares, rows = residuals**2, len(residuals)
    if rows < _FEWEST_ROWS or not squares.max() > 5 * (squares.mean() + floor):
        return np.zeros(0, np.intp), 0.0
    most = int(_MOST_OUTLIERS * rows)
    others, largest = np.split(np.argpartition(squares, -most), [-most])
    largest = largest[np.argsort(-squares[largest])]
    counts = np.arange(1, most + 1)
    left = squares[others].sum() + np.append(np.cumsum(squares[largest][:0:-1])[::-1], 0)
    own = np.cumsum(0.5 * np.log(squares[largest] + floor) + np.log(rows / counts) + 1.5)
    nats = 0.5 * (rows - counts) * np.log(left / (rows - counts) + floor) + own + _OUTLIERS
    best = int(nats.argmin())
    return np.sort(largest[: best + 1]), 0.5 * rows * math.log(squares.mean()) - float(nats[best])


def _of_one_size(residuals: Array, layout: Layout, floor: float) -> Noise:
    plain, (outliers, gain) = dependence(residuals, layout, floor), _outliers(residuals, floor)
    if gain <= 0:
        return plain
    others = residuals.copy()
    others[outliers] = 0
    rest = dependence(others, layout, floor)
    means = (layout.sums(residuals) / layout.sizes)[layout.numbers[outliers]]
    if rest.is_shared and np.median(means / residuals[outliers]) > 0.7:
        return plain  # Replicates that stray together are one large error, and not several.
    return replace(rest, outliers=outliers, gain=gain + rest.gain) if gain + rest.gain > plain.gain else plain


def chosen_noise(residuals: Array, fitted: Array | None, layout: Layout, floor: float = 1e-300) -> Noise:
    """`fitted` is None where the noise cannot be relative, as when the residuals are weighted already."""
    constant = _of_one_size(residuals, layout, floor)
    if fitted is None or not fitted.all():
        return constant
    shares, typical = residuals / fitted, float(np.mean(np.log(np.abs(fitted))))
    share_floor = max(floor / float(np.mean(fitted**2) + 1e-300), 1e-300)
    variance = float(np.mean(shares**2)) + share_floor
    if not variance < math.inf or np.median(np.abs(shares)) > 2 * _LARGEST_SHARE:
        return constant
    relative = _of_one_size(shares, layout, share_floor)
    nats = 0.5 * math.log(variance / (float(np.mean(residuals**2)) + floor)) + typical
    excess = float(np.mean(np.delete(shares, relative.outliers) ** 2)) / _LARGEST_SHARE**2
    nats += 0.5 * (excess - 1 - math.log(excess)) if excess > 1 else 0.0
    gain = relative.gain - len(fitted) * nats - _RELATIVE
    return replace(relative, is_relative=True, gain=gain) if gain > constant.gain else constant


def fitting_noise(residuals: Array, fitted: Array | None, layout: Layout, floor: float = 1e-300) -> Noise:
    """The chosen noise, but with outliers only where they stand apart from the other rows and from each other.

    The far end of a long tail, or a peak that the formula misses, must still count in the fit.
    """
    noise = chosen_noise(residuals, fitted, layout, floor)
    if not len(outliers := noise.outliers):
        return noise
    sizes = np.abs(residuals / fitted if noise.is_relative and fitted is not None else residuals)
    others = np.delete(sizes, outliers)
    scale = 1.4826 * float(np.median(others))
    is_tail = np.mean(others > 2.5 * scale) > 0.025 + 0.25 / math.sqrt(len(others))
    is_tail &= np.median(sizes[outliers]) < 3 * others.max()
    is_tail |= np.median(sizes[outliers]) < 5 * scale
    places = np.unique(layout.numbers[outliers])
    is_run = layout.gaps is not None and np.count_nonzero(np.diff(places) == 1) > max(1, len(places) / 2 - 1)
    return replace(noise, outliers=outliers[:0]) if is_tail or is_run else noise
