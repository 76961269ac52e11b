"""Candidate subgraphs as one matrix of values, and the greedy selection among them.

The methods are orthogonal matching pursuit (Pati et al. 1993) and orthogonal least squares (Chen et al. 1989).
"""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Sum

_CANDIDATES_PER_EVALUATION = 2


@dataclass(frozen=True, eq=False)
class CandidateTerms:
    values: Array
    """Candidates × rows."""
    costs: Array
    """Roughly what each candidate costs to state, in nats."""
    make: Callable[[int], Sum]
    """Few candidates are ever chosen, so their formulas are made only then."""

    def __len__(self) -> int:
        return len(self.costs)

    def __getitem__(self, chosen: Array | slice) -> "CandidateTerms":
        numbers = np.arange(len(self))[chosen]
        return CandidateTerms(self.values[chosen], self.costs[chosen], lambda i: self.make(int(numbers[i])))

    @cached_property
    def squares(self) -> Array:
        return self.values * self.values

    def usable(self) -> "CandidateTerms":
        """Without the candidates that are 0, not finite, or too large or small to be multiplied with each other."""
        norms = np.einsum("gr,gr->g", self.values, self.values)
        return self[(norms > 1e-200) & (norms < 1e200)]


def joined(groups: Sequence[CandidateTerms]) -> CandidateTerms:
    starts = [0, *accumulate(map(len, groups))]

    def make(number: int) -> Sum:
        which = bisect(starts, number) - 1
        return groups[which].make(number - starts[which])

    return CandidateTerms(np.vstack([each.values for each in groups]), np.hstack([each.costs for each in groups]), make)


def as_evaluations(matches: int) -> int:
    """Scoring a candidate costs far less than evaluating a formula."""
    return 1 + matches // _CANDIDATES_PER_EVALUATION


def best_matches(candidates: CandidateTerms, sites: Array, residuals: Array, basis: Array) -> tuple[Array, Array]:
    """Sites × candidates: the share of the squared residuals that each pair would explain, and its coefficient.

    A candidate g at a site changes the formula by about site × g. The formula's constants would be fitted again, so
    only the part of that change counts which is outside the orthonormal `basis` of their derivatives. `sites` and
    `basis` have a column for each row. Two matrix products score every pair at once.
    """
    sizes, size = np.abs(sites).max(axis=1, keepdims=True) + 1e-300, np.abs(residuals).max() + 1e-300
    sites, residuals = sites / sizes, (residuals - (basis @ residuals) @ basis) / size
    directions = np.vstack([residuals, basis])
    products = (sites[:, None, :] * directions).reshape(-1, len(residuals)) @ candidates.values.T
    products = products.reshape(len(sites), len(directions), -1)
    whole = sites**2 @ candidates.squares.T
    outside = whole - np.einsum("skg,skg->sg", products[:, 1:], products[:, 1:])
    coefficients = np.where(outside > 1e-11 * whole, products[:, 0] / outside, 0.0)
    shares = np.nan_to_num(coefficients * products[:, 0] / (residuals @ residuals), posinf=0.0)
    return np.clip(shares, 0, 1 - 1e-12), coefficients * (size / sizes)


def orthonormal(lines: Array) -> Array:
    """A basis of the space that the lines span."""
    lines = lines / (np.abs(lines).max(axis=1, keepdims=True, initial=0) + 1e-300)
    _, sizes, directions = np.linalg.svd(np.nan_to_num(lines), full_matrices=False)
    return np.asarray(directions[sizes > 1e-9 * sizes.max(initial=0)])


def forward_selection(candidates: CandidateTerms, site: Array, residuals: Array, basis: Array, most: int) -> list[int]:
    """Orthogonal least squares: each step takes the candidate that explains most of what the earlier ones left."""
    site, residuals = site / np.abs(site).max(), residuals / np.abs(residuals).max()
    whole, negligible, chosen = candidates.squares @ site**2, 1e-22 * (residuals @ residuals), list[int]()
    outside = whole - np.square((basis * site) @ candidates.values.T).sum(axis=0)
    residuals = residuals - (basis @ residuals) @ basis
    while len(chosen) < most and (squares := residuals @ residuals) > negligible:
        shares = np.where(outside > 1e-11 * whole, (candidates.values @ (site * residuals)) ** 2 / outside / squares, 0)
        gains = -np.log1p(-np.clip(np.nan_to_num(shares), 0, 1 - 1e-9))
        best = int(np.argmax(gains * np.exp(-0.04 * candidates.costs)))
        if not gains[best] > 0:
            break
        direction = site * candidates.values[best]
        for _ in range(2):  # Once more, to undo the rounding of the first time.
            direction = direction - (basis @ direction) @ basis
        direction /= np.linalg.norm(direction)
        residuals -= (residuals @ direction) * direction
        outside -= (candidates.values @ (site * direction)) ** 2
        basis = np.vstack([basis, direction])
        chosen.append(best)
    return chosen
