"""The Plackett–Luce model of which setting wins a repetition (Calvo et al., 2018)."""

import numpy as np

CHAINS = 4
_WARMUP = 100


def orders_of(scores: np.ndarray, tiebreak: np.ndarray | None = None) -> np.ndarray:
    """For each seed, the settings from best to worst. Lower is better, and a NaN is worse than any number.

    Ties go by `tiebreak` and then at random: by column they would favour the first setting.
    """
    chance = np.random.default_rng(0).random(scores.shape)
    return np.lexsort((chance, scores) if tiebreak is None else (chance, tiebreak, scores))


def sample_weights(orders: np.ndarray, concentration: float = 1.0, draws: int = 1000) -> np.ndarray:
    """Chains × draws × settings from the posterior under a symmetric Dirichlet prior.

    This is the Gibbs sampler of Caron and Doucet (2012): given an exponential waiting time for each place of each
    ranking, the unnormalised weights are independent gamma variables.
    """
    rng = np.random.default_rng(0)
    seeds, settings = orders.shape
    if settings == 1:
        return np.ones((CHAINS, draws, 1))
    places = np.argsort(orders, axis=1)
    shape = concentration + (places < settings - 1).sum(axis=0)
    last_contest = np.minimum(places, settings - 2) + (settings - 1) * np.arange(seeds)[:, None]
    worst_first = np.ascontiguousarray(orders[:, ::-1])
    kept = np.empty((CHAINS, _WARMUP + draws, settings))
    weights = rng.dirichlet(np.ones(settings), CHAINS)
    for step in range(_WARMUP + draws):
        # The rankings say nothing of the weights' sum, so it is drawn from its prior, which speeds up the mixing.
        weights = weights * rng.gamma(concentration * settings, size=(CHAINS, 1))
        still_in = weights.take(worst_first, axis=1).cumsum(axis=2)[:, :, :0:-1]
        waited = (rng.standard_exponential(still_in.shape) / still_in).cumsum(axis=2)
        exposure = waited.reshape(CHAINS, -1).take(last_contest, axis=1).sum(axis=1)
        weights = rng.gamma(shape, 1 / (1 + exposure)) + 1e-200
        kept[:, step] = weights = weights / weights.sum(axis=1, keepdims=True)
    return kept[:, _WARMUP:]


def plackett_luce_weights(scores: np.ndarray, tiebreak: np.ndarray | None = None) -> np.ndarray:
    """Each setting's chance to win one repetition, the paper's p(best), from seeds × settings of scores."""
    return np.asarray(sample_weights(orders_of(scores, tiebreak)).mean(axis=(0, 1)))


def chance_of_largest(weights: np.ndarray) -> np.ndarray:
    """For each setting, the posterior probability that no other has a larger weight."""
    winners = weights.argmax(axis=-1).ravel()
    return np.bincount(winners, minlength=weights.shape[-1]) / len(winners)


def predicted_wins(weights: np.ndarray, seeds: int) -> np.ndarray:
    """The central 95% of how many of `seeds` repetitions each setting wins, if the model holds: 2 × settings."""
    wins = np.random.default_rng(0).binomial(seeds, weights.reshape(-1, weights.shape[-1]))
    return np.quantile(wins, [0.025, 0.975], axis=0, method="nearest")
