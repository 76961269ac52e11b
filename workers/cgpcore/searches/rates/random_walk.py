"""What a system of rates must beat: states that merely wander, and are measured with noise."""

import numpy as np

from cgpcore.searches.rates.shooting import Shooting

_RATIOS = 10.0 ** np.arange(-4, 4.5, 0.5)[:, None]
"""Of the variance of a typical step to that of a measurement."""


def cost_of_wandering(shooting: Shooting) -> float:
    """The description length of the rows under the local level model, whose likelihood the Kalman filter gives."""
    series, variances, restarts = shooting.series, shooting.shapes**2, shooting.pieces[0].course.restarts
    spans = np.diff(series.times, prepend=0.0)
    spans /= np.median(spans[~restarts])
    level, doubt, squares, logs = np.zeros((4, len(_RATIOS), series.states.shape[1]))
    for values, variance, span, is_first in zip(series.states, variances, spans, restarts, strict=True):
        if is_first:
            level[:], doubt[:] = values, variance
            logs += np.log(variance)
            continue
        doubt += _RATIOS * span * variance
        surprise, total = values - level, doubt + variance
        squares += surprise**2 / total
        logs += np.log(total)
        level += doubt / total * surprise
        doubt *= variance / total
    nll = 0.5 * (
        len(series) * np.log(squares / len(series) + shooting.least_variances) + logs - np.log(variances).sum(axis=0)
    )
    return float(nll.min(axis=0).sum()) + shooting.cost_of_starts(0) * (1 + 1 / len(series.firsts))
