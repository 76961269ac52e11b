"""What makes a comparison less than even, in sentences for its verdict."""

from collections.abc import Iterator, Mapping

import numpy as np

from cgplab.analysis.order import ranks_by
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.families import count_alike, counted_work
from cgplab.reporting.measures import EVALUATIONS, ITERATIONS, TEST_SCORE, recorded_value
from cgplab.reporting.notation import listed, number
from cgplab.store.cell import Cell

_UNEQUAL_COST = 3.0
"""The factor between two settings' evaluations an iteration from which iterations no longer compare them."""
_CONTRARY = 0.5
"""The rank correlation with a low loss from which a value looks as if it were ranked the wrong way round."""


def budget_text(budget: Mapping[str, float]) -> str:
    limits = sorted(budget.items())
    return " or ".join(f"{number(limit)} {unit.removesuffix('s') if limit == 1 else unit}" for unit, limit in limits)


def _budgets(comparison: Comparison) -> Iterator[str]:
    labels: dict[str, dict[str, None]] = {}
    for ranked in comparison.started:
        labels.setdefault(budget_text(ranked.cell.budget), {})[ranked.cell.label] = None
    if outside := labels.pop("", None):
        yield f"The results of {listed(list(outside))} come from a file, so their budget and their data are unchecked."
    if len(labels) > 1:
        shares = [f"{budget} for {listed(list(names), 3)}" for budget, names in sorted(labels.items())]
        yield f"The budgets are unequal, so the ranking compares budgets as well as settings: {'; '.join(shares[:5])}."


def has_unlike_budgets(comparison: Comparison) -> bool:
    """Whether a count ended some runs, although the settings count different things."""
    settings = [ranked.setting for ranked in comparison.started]
    reasons = (reason for setting in settings for reason in setting.runs["stop_reason"].to_pylist())
    return not count_alike(settings) and any(reason in (ITERATIONS.name, EVALUATIONS.name) for reason in reasons)


def _sorts_of_counts(comparison: Comparison) -> Iterator[str]:
    if has_unlike_budgets(comparison):
        counting = {each.cell.label: each for each in comparison.started[::-1] if each.setting.has("evaluations")}
        shares = [
            f"{label} counts {counted_work(each.cell)} and ran for {number(each.numbers.get('mean_seconds'), 2)} s"
            for label, each in reversed(counting.items())
            if each.cell.budget
        ]
        yield (
            f"The budgets are unequal, because the evaluations are of different sorts: {'; '.join(shares[:5])}. "
            "Only a budget in seconds gives them the same work."
        )


def _is_estimator(cell: Cell) -> bool:
    return cell.kind == "sklearn" and "estimator" in cell.params


def _time_caps(comparison: Comparison) -> Iterator[str]:
    for ranked in (each for each in comparison.started if _is_estimator(each.cell)):
        setting = ranked.setting
        if capped := setting.runs["stop_reason"].to_pylist().count("seconds"):
            lost = sum(extra.get("model") == "none" for extra in setting.extras)
            scored = f" It had no model in {lost} of them, which are scored as the training mean." if lost else ""
            yield f"{ranked.title} was stopped at its time cap in {capped} of {len(setting)} runs.{scored}"


def _cost_of_iterations(comparison: Comparison) -> Iterator[str]:
    counting = [each.setting for each in comparison.started if ITERATIONS.is_in(each.setting)]
    totals = np.array([[setting["evaluations"].sum(), setting["iterations"].sum()] for setting in counting])
    costs = [evaluations / iterations for evaluations, iterations in totals if evaluations > 0 and iterations > 0]
    if not costs or not count_alike(counting) or max(costs) < _UNEQUAL_COST * min(costs):
        return
    span = f"An iteration costs from {number(min(costs))} to {number(max(costs))} evaluations here"
    if comparison.measure == ITERATIONS:
        yield f"{span}; the report's option 'measure: evaluations' compares the work."
    elif any("iterations" in setting.runs["stop_reason"].to_pylist() for setting in counting):
        yield f"{span}, so a budget of iterations gives the settings unequal work."


def _is_charged_for_repeats(cell: Cell) -> bool:
    """A plug-in's search pays for every call of `evaluate`, unless it has asked to be counted as `es` is."""
    from cgpcore.catalogue import BUILT_IN

    is_built_in = (cell.kind, cell.family) in BUILT_IN.kinds
    return cell.params.get("count") == "all" or not (is_built_in or cell.params.get("count") == "changed")


def _counting(comparison: Comparison) -> Iterator[str]:
    cells = [each.cell for each in comparison.started if each.cell.budget and not _is_estimator(each.cell)]
    matters = comparison.measure.name == EVALUATIONS.name or any("evaluations" in cell.budget for cell in cells)
    if matters and len({(cell.kind, cell.params.get("count") == "changed") for cell in cells}) > 1:
        charged = [cell.label for cell in cells if _is_charged_for_repeats(cell)]
        if 0 < len(charged) < len(cells):
            yield (
                f"Evaluations are counted differently: {listed(list(dict.fromkeys(charged)))} paid for candidates "
                "whose active genes were unchanged, and the others did not. "
                "The option 'count: changed' counts them alike."
            )


def _gates(comparison: Comparison) -> Iterator[str]:
    if comparison.measure.name not in ("gates", "area", "delay", "luts"):
        return
    cells = [ranked.cell for ranked in comparison.started]
    if len({(cell.params.get("liberty", "none"), cell.params.get("lut", "none")) for cell in cells}) > 1:
        yield "The settings build with different cells or LUTs, so their figures are of different things."
    if len({str(cell.params["functions"]) for cell in cells if "functions" in cell.params}) > 1:
        yield "The settings build with different gates, so their counts are of different things."
    if idle := [cell.label for cell in cells if cell.params.get("minimize") is False]:
        yield f"Without 'minimize: true', {listed(list(dict.fromkeys(idle)))} stopped at the first correct circuit."


def _direction(comparison: Comparison) -> Iterator[str]:
    """Nothing tells the report which way a user's own value points, but the loss gives a hint."""
    measure, settings = comparison.measure, [ranked.setting for ranked in comparison.started]
    if measure not in (TEST_SCORE, recorded_value(measure.name)) or any(np.isnan(s["loss"]).any() for s in settings):
        return
    scores = ranks_by(np.concatenate([measure.scores(setting) for setting in settings]))
    losses = ranks_by(np.concatenate([setting["loss"] for setting in settings]))
    if np.ptp(scores) > 0 and np.ptp(losses) > 0 and np.corrcoef(scores, losses)[0, 1] > _CONTRARY:
        other = "lower" if measure.higher_is_better else "higher"
        yield (
            f"Runs with a {other} {measure.title} tend to have a lower loss. "
            f"If {other} is better, give the report the option 'better: {other}'."
        )


def unevenness(comparison: Comparison) -> Iterator[str]:
    if len(comparison.started) > 1:
        for note in (_budgets, _sorts_of_counts, _time_caps, _cost_of_iterations, _counting, _gates, _direction):
            yield from note(comparison)
