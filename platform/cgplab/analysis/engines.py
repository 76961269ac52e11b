"""The two ways to fit the Bayesian models: cgplab's own, and the cmpbayes library."""

import io
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from cgplab.analysis.chains import hpdi
from cgplab.analysis.gamma import Efforts, MeanPosterior, mean_posterior
from cgplab.analysis.order import Rankings
from cgplab.analysis.ranking import CHAINS, sample_weights
from cgplab.errors import InputError, gist


@dataclass(frozen=True)
class Engine:
    name: str
    weights: Callable[[np.ndarray], np.ndarray]
    """From seeds × settings of costs to chains × draws × settings."""
    mean: Callable[[Efforts, float], MeanPosterior]
    """Takes the prior's `mean_upper` too."""


def _posterior(model: Any) -> Any:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # Stan's progress; its errors are raised.
        return model.fit(random_seed=1, num_chains=CHAINS, num_samples=2500).infdata_.posterior


def _cmpbayes_weights(costs: np.ndarray) -> np.ndarray:
    """Its model knows no ties, and any way of breaking them would invent evidence. So it gets no ranking with one."""
    rankings = Rankings(costs)
    if rankings.tied.any():
        return sample_weights(costs)
    places, labels = np.argsort(rankings.order, axis=1), [str(setting) for setting in range(costs.shape[1])]
    model = import_module("cmpbayes").Calvo(places, higher_better=False, algorithm_labels=labels)
    return np.asarray(_posterior(model)["weights"])


def _cmpbayes_mean(efforts: Efforts, mean_upper: float) -> MeanPosterior:
    """Its model fits two independent samples with one censoring point: it gets ours twice, and the mean stop."""
    stopped = len(efforts.stopped)
    model = import_module("cmpbayes").NonNegative(
        efforts.finished,
        efforts.finished,
        mean_upper=mean_upper,
        n_censored1=stopped,
        n_censored2=stopped,
        censoring_point=float(efforts.stopped.mean()) if stopped else mean_upper,
    )
    posterior = _posterior(model)
    means = np.asarray(posterior["mean1"])
    return MeanPosterior(float(means.mean()), hpdi(means), means, np.asarray(posterior["alpha1"]))


def engine_named(name: str) -> Engine:
    if name == "builtin":
        return Engine(name, sample_weights, mean_posterior)
    if name != "cmpbayes":
        raise InputError(f"there is no engine {name!r}; use builtin or cmpbayes")
    try:
        import_module("cmpbayes")
    except ImportError as error:
        raise InputError(
            f"the engine cmpbayes is not installed ({gist(error)}); "
            'run `pip install ".[cmpbayes]"` in a clone of cgplab, or use --engine builtin'
        ) from None
    return Engine(name, _cmpbayes_weights, _cmpbayes_mean)
