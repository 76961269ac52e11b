"""How well the rows determine any model's constants: the noise, the evidence, the covariance and χ².

A model is given by plain arrays, so this serves found formulas, given forms and simulated rates alike:

1. Fit by least squares. Ask `noise_of` for the noise model, fit again with its `weights`, and repeat until it stays.
2. Ask `uncertainty` for the errors of that fit.
3. Write the model once for each line of `shifts`, with that line added to its constants, and put what `stored` makes of
   those into the list `extra["uncertainty"]`, which has an entry for each output. `intervals.py` reads that.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.dependence import Layout
from cgpcore.formulas.distributions import MANY_DEGREES, f_tail
from cgpcore.formulas.noise import Noise, fitting_noise

SHIFT = 0.01
"""The standard errors by which the constants are shifted to give a model's derivatives later."""

_NO_EFFECT = 1e-6
"""A change of the constants with less than this share of their usual effect cannot be told from none."""
_SERIAL_NATS, _SHARED_CHANCE, _SCATTER_CHANCE = 1.5, 0.15, 0.001
"""The evidence from which the errors allow for a series, for what replicates share, and for a scatter beyond sigma."""


class _Spread(NamedTuple):
    covariance: Array
    variance: float
    """Of one row's weighted residual."""
    degrees: float
    evidence: float
    dependence: str = "none"
    correlation: float = 0.0


@dataclass(frozen=True, eq=False)
class Uncertainty:
    noise: Noise
    covariance: Array
    """Of the constants. It leaves out the combinations of them that have no effect."""
    independent_covariance: Array
    """The textbook's, which takes the rows to be independent and their scatter from the residuals."""
    confounded: list[list[int]]
    """The sets of constants that the rows cannot tell apart. A set of one has no effect at all."""
    degrees: float
    """The degrees of freedom of Student's t for an interval."""
    evidence: float
    """How many independent rows these are worth."""
    dependence: str
    """`none`, `replicates` or `serial`."""
    correlation: float
    """Of the residuals of two replicates, or of two neighbours."""
    scatter: float
    """The standard deviation of a typical row, as a share of the value if the noise is relative."""
    chi_squared: tuple[float, int] | None
    """With its degrees of freedom, if sigmas were stated."""
    is_scaled: bool
    """Whether the errors follow the residuals, and not the stated sigmas."""
    ranges: Array
    """Features × 2: the least and the greatest value."""

    def errors(self, independent: bool = False) -> list[float | None]:
        """The standard errors. There is none for a confounded constant, or with no rows to spare."""
        unknown = {place for places in self.confounded for place in places}
        errors = np.sqrt(np.abs((self.independent_covariance if independent else self.covariance).diagonal())).tolist()
        return [error if math.isfinite(error) and i not in unknown else None for i, error in enumerate(errors)]

    @property
    def correlations(self) -> Array:
        errors = np.sqrt(np.abs(self.covariance.diagonal())) + 1e-150
        return np.asarray(np.clip(self.covariance / errors / errors[:, None], -1, 1))

    @property
    def shifts(self) -> Array:
        """Small changes of the constants, a line each, whose outer products add up to `SHIFT`² times the covariance."""
        if not self.covariance.size or not np.isfinite(self.covariance).all():
            return np.zeros((0, len(self.covariance)))
        sizes, directions = np.linalg.eigh(self.correlations)
        errors = np.sqrt(np.abs(self.covariance.diagonal()))
        return np.asarray(SHIFT * (directions * np.sqrt(np.maximum(sizes, 0))).T * errors)

    def stored(self, shifted: Sequence[str], row_numbers: Array | None = None) -> dict[str, Any]:
        """`shifted` has the model's stored expression for each of `shifts`. Outliers are listed by `row_numbers`."""
        outliers = self.noise.outliers if row_numbers is None else np.sort(row_numbers[self.noise.outliers])
        stored: dict[str, Any] = {
            "noise": self.noise.name,
            "relative": self.noise.is_relative,
            "outliers": outliers.tolist(),
            "scatter": self.scatter if math.isfinite(self.scatter) else None,
            "dependence": self.dependence,
            "correlation": self.correlation,
            "evidence": self.evidence,
            "degrees_of_freedom": self.degrees,
            "correlations": np.nan_to_num(self.correlations).tolist(),
            "confounded": self.confounded,
            "ranges": self.ranges.tolist(),
            "shifted": list(shifted),
        }
        if self.chi_squared:
            value, degrees = self.chi_squared
            stored["chi_squared"] = {"value": value, "degrees_of_freedom": degrees, "scaled": self.is_scaled}
        return stored


@np.errstate(all="ignore")
def noise_of(x: Array, y: Array, fitted: Array, weights: Array | None = None, positions: Array | None = None) -> Noise:
    """The noise model that the residuals call for. `x` is rows × features, and `weights` are 1/sigma² up to a factor.

    `positions` are the rows' places in their series, as `Dataset.positions` has them.
    """
    residuals = (y - fitted) * (1.0 if weights is None else np.sqrt(weights / weights.mean()))
    floor = 1e-26 * float(np.mean(y**2)) + 1e-300
    return fitting_noise(residuals, fitted if weights is None else None, Layout(x, positions), floor)


def _inverse(design: Array, no_effect: float) -> tuple[Array, Array, list[list[int]]]:
    """An orthonormal basis of the columns, the map from it to the constants, and the confounded sets of those."""
    norms = np.abs(design).max(axis=0) + 1e-300
    norms *= np.maximum(np.linalg.norm(design / norms, axis=0), 1)
    basis, sizes, directions = np.linalg.svd(design / norms, full_matrices=False)
    seen = directions[: np.count_nonzero(sizes > no_effect * sizes.max(initial=0))]
    linked = np.abs(np.eye(len(norms)) - seen.T @ seen) > 1e-4
    for _ in range(len(norms).bit_length()):
        linked = linked @ linked
    sets = sorted({tuple(np.flatnonzero(line).tolist()) for line in linked if line.any()})
    return basis[:, : len(seen)], seen.T / sizes[: len(seen)] / norms[:, None], [list(each) for each in sets]


def _restricted(layout: Layout, columns: Array, reach: float) -> tuple[float, float]:
    """The restricted log-likelihood (Patterson and Thompson 1971) of the last column given the others; its variance."""
    whitened, determinant = layout.whitened(columns, reach)
    diagonal, spare = np.abs(np.diag(np.linalg.qr(whitened, mode="r"))) + 1e-150, len(columns) - columns.shape[1] + 1
    likelihood = -0.5 * determinant - np.log(diagonal[:-1]).sum() - spare * math.log(diagonal[-1])
    return float(likelihood), float(diagonal[-1] ** 2 / spare)


def _dependent_spread(residuals: Array, basis: Array, layout: Layout) -> _Spread | None:
    """The sandwich covariance of the basis's coefficients, or None if the rows seem independent."""
    spare = layout.count - basis.shape[1]
    if spare < 1 or (layout.gaps is None and not layout.has_replicates):
        return None
    means = layout.means(residuals)
    sums = np.array([layout.sums(column) for column in basis.T]).reshape(-1, layout.count).T
    roots = np.sqrt(means.shape)[:, None]
    columns = np.column_stack([sums / layout.sizes[:, None] / roots, means.scaled])
    within = means.within * (1 - float(np.mean(1 / layout.sizes)))

    def at(reach: float) -> tuple[Array, float]:
        variance = _restricted(layout, columns, reach)[1]
        return variance * layout.correlated_products(sums * roots, reach), variance

    if layout.gaps is not None and spare > 5:
        likelihoods = np.array([_restricted(layout, columns, reach)[0] for reach in layout.reaches])
        if likelihoods.max() > _restricted(layout, columns, 0)[0] + _SERIAL_NATS:
            # The reach is uncertain too, which costs degrees of freedom (Satterthwaite 1946).
            logs, chances = np.log(layout.reaches), np.exp(likelihoods - likelihoods.max()) / layout.reaches
            centre = float(np.average(logs, weights=chances))
            width = math.sqrt(np.average((logs - centre) ** 2, weights=chances))
            (low, _), (covariance, variance), (high, _) = (at(math.exp(centre + k * width)) for k in (-1, 0, 1))
            doubt = 0.5 * math.log((np.trace(high) + 1e-300) / (np.trace(low) + 1e-300))
            evidence = layout.count**2 / layout.correlated_products(np.ones((layout.count, 1)), math.exp(centre)).item()
            correlation = math.exp(-np.median(layout.gaps) / math.exp(centre))
            degrees = max(3.0, 1 / (1 / spare + doubt**2 / 2))
            return _Spread(covariance, variance + within, degrees, evidence, "serial", correlation)
    if not layout.has_replicates:
        return None
    lack_of_fit = float(np.sum(layout.sums(residuals) ** 2 / layout.sizes)) / spare
    if not f_tail(lack_of_fit / (means.within + 1e-300), spare, layout.rows - layout.count) < _SHARED_CHANCE:
        return None
    covariance, variance = at(0)
    correlation = max(0.0, 1 - means.within / (variance + within))
    evidence = float(np.sum(layout.sizes / (1 + (layout.sizes - 1) * correlation)))
    return _Spread(covariance, variance + within, spare, evidence, "replicates", correlation)


@np.errstate(all="ignore")
def uncertainty(
    x: Array,
    y: Array,
    fitted: Array,
    jacobian: Array,
    *,
    noise: Noise | None = None,
    sigmas: Array | None = None,
    weights: Array | None = None,
    positions: Array | None = None,
    no_effect: float = _NO_EFFECT,
) -> Uncertainty:
    """The errors of a least-squares fit. `x` is rows × features, and `jacobian` is rows × constants, unweighted.

    `noise` is the model under which the constants were fitted, such as `Noise()` for plain squares. Without it, it is
    chosen here. Give `sigmas` or `weights`, not both. `positions` are as for `noise_of`.
    """
    stated = weights if sigmas is None else (sigmas.min() / sigmas) ** 2
    noise = noise or noise_of(x, y, fitted, stated, positions)
    kept = np.delete(np.arange(len(y)), noise.outliers)
    sizes = sigmas if sigmas is not None else np.ones(len(y)) if weights is None else weights**-0.5
    typical = float(np.sqrt(np.mean((sizes[kept] / sizes.max()) ** 2)) * sizes.max())
    sizes = (sizes * np.abs(fitted) if noise.is_relative else sizes)[kept]
    residuals = (y - fitted)[kept] / sizes
    basis, to_constants, confounded = _inverse(
        np.nan_to_num(jacobian[kept] / sizes[:, None], posinf=0, neginf=0), no_effect
    )
    squares, spare, identity = float(residuals @ residuals), len(kept) - basis.shape[1], np.eye(basis.shape[1])
    variance = squares / spare if spare > 0 else math.nan
    layout = Layout(x[kept], None if positions is None else positions[kept])
    spread = _dependent_spread(residuals, basis, layout) if 0 < squares < math.inf else None
    spread = spread or _Spread(variance * identity, variance, max(spare, 0), len(kept))
    is_scaled = sigmas is None or (spare > 0 and f_tail(variance, spare) < _SCATTER_CHANCE)
    if not is_scaled and spread.dependence == "none":
        spread = _Spread(identity, 1.0, MANY_DEGREES, len(kept))
    elif not is_scaled and not (is_scaled := spread.variance > 1):
        spread = spread._replace(covariance=spread.covariance / spread.variance, variance=1.0)
    return Uncertainty(
        noise,
        to_constants @ spread.covariance @ to_constants.T,
        variance * to_constants @ to_constants.T,
        confounded,
        float(spread.degrees),
        float(spread.evidence),
        spread.dependence,
        spread.correlation,
        typical * math.sqrt(spread.variance),
        None if sigmas is None else (squares, spare),
        is_scaled,
        np.column_stack([x.min(axis=0), x.max(axis=0)]),
    )
