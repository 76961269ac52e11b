"""The numbers that describe one setting's runs, under the names of summary.csv's columns."""

import numpy as np

from cgplab.analysis.gamma import MeanPosterior
from cgplab.analysis.wilcoxon import FLOOR, floored
from cgplab.reporting.results import Setting

MEASURES = (
    *("runs", "solved", "failed", "missing"),
    *("mean_iterations", "hpdi_low", "hpdi_high", "posterior_mean_iterations", "mean_iterations_at_least"),
    *("p_best", "p_largest_weight", "mean_evaluations", "mean_seconds", "mean_loss", "mean_active_nodes"),
    *("median_train_r2", "sd_train_r2", "wild_train_r2", "median_test_r2", "sd_test_r2", "wild_test_r2"),
    *("mean_length", "sd_length", "mean_reuse", "sd_reuse", "recovered"),
)

WILD_R2 = -1.0
"""An R² below this is an unprotected operator at work. It counts in medians and tests, but not in deviations."""


def _deviation(values: np.ndarray) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan


def _effort(setting: Setting, posterior: MeanPosterior | None) -> dict[str, float]:
    """The plain mean would flatter a setting with unsolved runs: there it is only a lower bound."""
    measures = {"mean_iterations" if setting.solved.all() else "mean_iterations_at_least": setting["iterations"].mean()}
    if posterior:
        measures.setdefault("mean_iterations", posterior.mean)
        measures["posterior_mean_iterations"] = posterior.mean
        measures["hpdi_low"], measures["hpdi_high"] = posterior.hpdi
    return measures


def _accuracy(setting: Setting, column: str) -> dict[str, float]:
    scores = floored(setting[column])
    median = float(np.median(scores))
    return {
        f"median_{column}": median if median > FLOOR / 4 else -np.inf,
        f"sd_{column}": _deviation(scores[scores >= WILD_R2]),
        f"wild_{column}": int((scores < WILD_R2).sum()),
    }


def measures_of(setting: Setting, posterior: MeanPosterior | None) -> dict[str, float]:
    """Those that the runs leave undefined are absent."""
    failed = len(setting.failures)
    measures: dict[str, float] = {"runs": len(setting), "solved": int(setting.solved.sum()), "failed": failed}
    measures["missing"] = len(setting.cell.seeds) - len(setting) - failed
    if not len(setting):
        return measures
    for column in ("evaluations", "seconds", "loss", "active_nodes", "length", "reuse"):
        measures[f"mean_{column}"] = float(setting[column].mean())
    if setting.cell.family == "boolean":
        measures |= _effort(setting, posterior)
    else:
        measures["mean_iterations"] = float(setting["iterations"].mean())
        measures |= {f"sd_{column}": _deviation(setting[column]) for column in ("length", "reuse")}
        for column in filter(setting.has, ("train_r2", "test_r2")):
            measures |= _accuracy(setting, column)
    if any("recovered" in extra for extra in setting.extras):
        measures["recovered"] = sum(bool(extra.get("recovered")) for extra in setting.extras)
    return {name: value for name, value in measures.items() if not np.isnan(value)}
