"""Whether Markov chains can be trusted, and their intervals. Arrays are chains × draws × quantities."""

import numpy as np
import scipy

from cgplab.analysis.order import ranks_by

MASS = 0.95


def _normalised_halves(draws: np.ndarray) -> np.ndarray:
    """Each chain cut in two, with normal scores of the ranks in place of the values (Vehtari et al., 2021)."""
    half = draws.shape[1] // 2
    halves = np.concatenate([draws[:, :half], draws[:, half : 2 * half]])
    ranks = np.apply_along_axis(ranks_by, 0, halves.reshape(-1, draws.shape[2]))
    return np.asarray(scipy.special.ndtri((ranks - 3 / 8) / (len(ranks) + 1 / 4))).reshape(halves.shape)


def _variances(halves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Within the chains, and overall."""
    within = halves.var(axis=1, ddof=1).mean(axis=0)
    return within, halves.var(axis=1).mean(axis=0) + halves.mean(axis=1).var(axis=0, ddof=1)


def r_hat(draws: np.ndarray) -> np.ndarray:
    """Rank-normalised split R-hat: close to 1 when the chains agree."""
    within, overall = _variances(_normalised_halves(draws))
    return np.asarray(np.sqrt(overall / within))


def effective_size(draws: np.ndarray) -> np.ndarray:
    """Bulk effective sample size, from autocorrelations summed by Geyer's initial monotone sequence."""
    halves = _normalised_halves(draws)
    chains, length, _ = halves.shape
    spectrum = np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * length, axis=1)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2, axis=1)[:, : length // 2 * 2].mean(axis=0) / length
    within, overall = _variances(halves)
    correlation = 1 - (within - covariance) / overall
    pairs = np.minimum.accumulate(np.maximum(correlation[0::2] + correlation[1::2], 0), axis=0)
    return np.asarray(chains * length / np.maximum(2 * pairs.sum(axis=0) - 1, 1 / np.log10(chains * length)))


def hpdi(draws: np.ndarray) -> tuple[float, float]:
    """The shortest interval that holds 95% of one quantity's draws."""
    ordered = np.sort(draws, axis=None)
    span = int(MASS * len(ordered))
    start = np.argmin(ordered[span:] - ordered[: len(ordered) - span])
    return float(ordered[start]), float(ordered[start + span])
