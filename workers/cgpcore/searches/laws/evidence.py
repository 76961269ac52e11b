"""What a formula's residuals cost to describe under the noise model that suits them, and how to fit it under that."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.dependence import Layout
from cgpcore.formulas.losses import Sample
from cgpcore.formulas.noise import Noise, chosen_noise, dependence, fitting_noise

_MOST_RATINGS = 12


def aicc_correction(constants: int, points: int, least_spare: float = 0.01) -> float:
    """With few points to a constant, a fit overfits by more than the constants' code lengths make up for."""
    return constants * (constants + 1) / max(points - constants - 1, least_spare)


@dataclass(frozen=True, eq=False)
class Evidence:
    sample: Sample

    @cached_property
    def _layout(self) -> Layout:
        """Where the target is a rating or a yes or no, equal features mark a class of cases and not one measurement."""
        sample = self.sample
        layout = Layout(sample.columns.T, sample.positions)
        if layout.has_replicates and len(np.unique(sample.y)) < min(_MOST_RATINGS, layout.count):
            return Layout(np.arange(len(sample), dtype=float)[:, None], None)
        return layout

    @cached_property
    def _chooses_noise(self) -> bool:
        """Where most targets are one value, fitting just those would pass for precise measurement with outliers."""
        sample = self.sample
        return sample.chooses_noise and np.mean(sample.y == np.median(sample.y)) <= 0.5

    def noise(self, values: Array, for_fitting: bool = False) -> Noise:
        sample = self.sample
        if sample.loss == "logistic" or not np.isfinite(residuals := sample.linearised(values)[0]).all():
            return Noise()
        if not self._chooses_noise:
            return dependence(residuals, self._layout, sample.floor)
        choose = fitting_noise if for_fitting else chosen_noise
        return choose(residuals, None if sample.is_weighted else values, self._layout, sample.floor)

    def nats(self, values: Array, constants: int, constant_cost: float) -> float:
        """Of all rows together, with the correction of AICc for the number of independent points."""
        sample, layout, noise = self.sample, self._layout, self.noise(values)
        nll, correction = sample.nll(values), aicc_correction(constants, len(sample))
        independent = len(sample) * nll + correction
        shared = independent - noise.gain + noise.is_shared * aicc_correction(constants, layout.count, 1)
        if layout.count < 0.9 * len(sample) and sample.loss != "logistic":
            # Enough constants pass through the conditions' means however precise those are, and must be as precise.
            precision = 0.5 * math.log((sample.baseline + sample.floor) / (sample.mean_loss(values) + sample.floor))
            charge = constants * max(0.0, precision - constant_cost)
            return min(independent, shared) + charge
        return min(independent, shared)

    def redundancy(self, values: Array) -> float:
        """Roughly how many rows make one independent point."""
        noise, layout = self.noise(values), self._layout
        if not (noise.is_shared or noise.is_serial):
            return 1.0
        scaled = layout.means(self.sample.linearised(values)[0]).scaled
        correlation = noise.is_serial * float(np.clip(scaled[1:] @ scaled[:-1] / (scaled @ scaled), 0, 0.9))
        return layout.rows / layout.count * (1 + correlation) / (1 - correlation)

    def sample_for(self, values: Array) -> Sample:
        """The rows, with the weights that the noise of these values calls for. Under plain noise, `sample` itself."""
        noise = self.noise(values, for_fitting=True) if self._chooses_noise else Noise()
        return self.sample if noise.name == "constant" else self.sample.reweighted(noise.weights(values))
