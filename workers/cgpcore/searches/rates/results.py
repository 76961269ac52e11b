"""What a search for rates reports. Every score comes from a simulation."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.dynamics.series import Series, Split, state_names, variable_names
from cgpcore.dynamics.simulator import forecast, trajectories
from cgpcore.expressions.expression import Expression
from cgpcore.expressions.notation import stored_text
from cgpcore.formulas.uncertainty import SHIFT
from cgpcore.objectives.formulas.scores import reuse
from cgpcore.searches.laws.results import selected_front, stored_genome, stored_names
from cgpcore.searches.rates.constants import with_values
from cgpcore.searches.rates.random_walk import cost_of_wandering
from cgpcore.searches.rates.shooting import Shooting, Shot, Spread
from cgpcore.tasks.dataset import Dataset

_DIGITS = 6


class Simulated(NamedTuple):
    free: Expression
    """Its last inputs are the shot's constants."""
    shot: Shot
    nats: float
    """The length of the rates' description."""
    names: Sequence[str] = ()
    texts: Sequence[str] = ()
    """The constants' names and the rates, if the user wrote them."""

    @property
    def expression(self) -> Expression:
        return with_values(self.free, self.shot.constants)


def length_of(expression: Expression) -> int:
    """All symbols of all rates, with one for each output. A rate of 0 has no other."""
    zeros = {number for number, step in expression.numbered() if step == 0}
    return sum(expression.occurrences()) + sum(root not in zeros for root in expression.roots)


def _r_squared(values: Array, series: Series) -> float | None:
    """The mean over the states. It is minus infinity if the simulation has failed."""
    if not len(series) or not (varying := series.states.var(axis=0) > 0).any():
        return None
    errors = np.square(values - series.states).mean(axis=0)
    return float(
        np.nan_to_num(np.mean(1 - errors[varying] / series.states.var(axis=0)[varying]), nan=-np.inf, neginf=-np.inf)
    )


def _entry(candidate: Simulated, split: Split, shooting: Shooting, share: float) -> dict[str, Any]:
    """The training R² is that of one simulation of each whole series, since short pieces would flatter any rates."""
    shot, train = candidate.shot, split.train
    whole = (
        trajectories(candidate.expression, train, shot.states[train.firsts], train.sizes) if shot.level else shot.states
    )
    ahead = forecast(candidate.expression, split, shot.states[split.train.ends - 1])
    return {
        "length": length_of(candidate.expression),
        "train_r2": _r_squared(whole, train),
        "test_r2": _r_squared(ahead, split.test),
        "expression": stored_text(candidate.expression),
        "loss": shooting.loss(shot.nll),
        "description": share * (shot.nll + shooting.cost_of_starts(shot.level)) + candidate.nats,
        "digits": _DIGITS,
        "pieces": len(shooting.pieces[shot.level].firsts),
    }


def _facts(task: Dataset, split: Split, shooting: Shooting, shot: Shot, expression: Expression) -> dict[str, Any]:
    """What is needed to simulate the result again, and what its residuals say of the noise."""
    firsts, is_relative = shooting.pieces[shot.level].firsts, np.ptp(shooting.shapes, axis=0) > 0
    errors = np.sqrt(np.square(shot.residuals * shot.noise).mean(axis=0))
    ahead = forecast(expression, split, shot.states[split.train.ends - 1])
    expected = np.tile(errors, (len(ahead), 1))
    for state in np.flatnonzero(is_relative) if task.weights is None else ():
        sizes, noise = np.sort(np.abs(shooting.smooth.values[:, state])), np.sort(shot.noise[:, state])
        seen = np.abs(split.test.states[:, state])
        expected[:, state] = np.interp(seen, sizes, noise) * np.maximum(1, seen / sizes[-1])
    ratio = np.sqrt(np.mean(np.square((ahead - split.test.states) / expected))) if len(ahead) else np.nan
    return {
        "time": task.time,
        "states": list(state_names(task)),
        "group": task.group,
        "series": len(split.train.firsts),
        "sizes": shooting.series.sizes.tolist(),
        "piece_rows": firsts.tolist(),
        "piece_starts": shot.states[firsts].tolist(),
        "errors": errors.tolist(),
        "test_error_ratio": float(ratio) if np.isfinite(ratio) else None,
        "noise": ["given" if task.weights is not None else "relative" if each else "constant" for each in is_relative],
        "independent_share": shooting.independent_share(shot),
    }


def _uncertainty(selected: Simulated, spread: Spread, shooting: Shooting) -> dict[str, Any]:
    """What `UncertainRates` is made from, and the fitted range of each state and input."""
    shot, series = selected.shot, shooting.series
    knees = series.sizes * (shooting.floors if series.weights is None else np.inf)
    shapes = np.hypot(1, shooting.smooth.values / knees)
    least = np.sqrt(spread.variance * np.square(shot.noise / shapes).mean(axis=0))
    seen = np.column_stack([series.states, series.inputs[:, :-1]])
    return {
        "shifted": [stored_text(with_values(selected.free, shot.constants + SHIFT * each)) for each in spread.changes],
        "least_scatter": least.tolist(),
        "relative_scatter": (least / knees).tolist(),
        "degrees_of_freedom": spread.degrees_of_freedom,
        "ranges": np.column_stack([seen.min(axis=0), seen.max(axis=0)]).tolist(),
    }


def columns_of(
    candidates: Sequence[Simulated], task: Dataset, split: Split, shooting: Shooting, select: str
) -> dict[str, Any]:
    """If the best candidate's residuals are correlated, the rows count for less in the choice among them all.

    Rates of 0 are chosen if a random walk describes the rows better than the best candidate does.
    """
    share = shooting.independent_share(candidates[0].shot)
    entries = [_entry(each, split, shooting, share) for each in candidates]
    best, still = candidates[0], [each for each in entries if each["length"] == len(state_names(task))]
    if (
        still
        and (lead := best.shot.nll + shooting.cost_of_starts(best.shot.level) + best.nats - cost_of_wandering(shooting))
        > 0
    ):
        still[0]["description"] = min(each["description"] for each in entries) - share * lead
    front = selected_front(entries, select)
    chosen = next(entry for entry in front if entry["selected"])
    selected = candidates[[each["expression"] for each in entries].index(chosen["expression"])]
    expression, (_, shot, _, names, texts), spread = selected.expression, selected, shooting.spread(selected.shot)
    pairs = zip(shot.constants.tolist(), spread.standard_errors, strict=True)
    constants = [{"value": value, "standard_error": error} for value, error in pairs]
    for constant, name in zip(constants, names, strict=False):
        constant["name"] = name
    facts = _facts(task, split, shooting, shot, expression) | ({"form": list(texts)} if texts else {})
    if spread.degrees_of_freedom >= 1 and np.isfinite(spread.changes).all():
        facts["uncertainty"] = _uncertainty(selected, spread, shooting)
    extra = {"front": front, "constants": constants, "digits": _DIGITS, "rates": facts}
    extra |= stored_names(task) | {
        "outputs": [f"d({name})/d{_bracketed(str(task.time))}" for name in state_names(task)]
    }
    nodes = len(expression.operations())
    return {key: chosen[key] for key in ("length", "train_r2", "test_r2", "expression", "loss")} | {
        "active_nodes": nodes,
        "active_positions": list(range(nodes)),
        "reuse": reuse(expression, np.column_stack([shot.states, split.train.inputs])[:5000]),
        "features": variable_names(task),
        "genome": stored_genome(expression),
        "extra": extra,
    }


def _bracketed(name: str) -> str:
    return name if len(name) == 1 else f"({name})"
