"""What the searches found: each setting's best formula or circuit, and accuracy against length."""

from collections.abc import Iterator

import numpy as np

from cgpcore.expressions.expression import Expression
from cgplab.models.export.graph import graph_of
from cgplab.models.export.readable import readable, reused
from cgplab.models.export.stored import expression_of
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.families import present
from cgplab.reporting.figures.canvas import Plot, panels, settings_legend, styles_of, whole_numbers
from cgplab.reporting.figures.graph import MOST_NAMED, drawing_of
from cgplab.reporting.measures import TEST_R2, TRAIN_R2, Measure
from cgplab.reporting.ranked_setting import RankedSetting
from cgplab.reporting.results import SettingRuns

_MOST_LINES_WRITTEN = 8
_MOST_NODES_DRAWN = 2000


def best_runs(comparison: Comparison) -> Iterator[tuple[RankedSetting, Measure, int]]:
    """For each setting that is drawn, the measure that chooses its best run, and that run's row.

    Of runs that tie, the smallest is taken. A test score has no say, so it stays an honest estimate for that run.
    """
    family = comparison.family
    measure = family.training_measure if comparison.measure.held_out else comparison.measure
    costs = comparison.group.costs_by(measure)
    for ranked in comparison.drawn:
        if ranked.setting.has("expression"):
            sizes = np.nan_to_num(family.size.values(ranked.setting), nan=np.inf)
            yield ranked, measure, int(np.lexsort((sizes, costs[ranked.setting]))[0])


def _written_out(expression: Expression, features: list[str], outputs: list[str]) -> list[tuple[str, str]]:
    """A formula with the parts that it uses again, or a program of a few lines."""
    text = readable(expression, features, outputs)
    if "\n" in text:
        return [("Program", text)] if text.count("\n") < _MOST_LINES_WRITTEN else []
    repeats = [(f"Used {count} times", part) for part, count in reused(expression, features)]
    return [("Formula", text), *(repeats or [("Re-used", "no subexpression")])]


def solutions(comparison: Comparison) -> Iterator[Plot]:
    for number, (ranked, measure, row) in enumerate(best_runs(comparison)):
        run, extra = ranked.setting.runs.slice(row, 1).to_pylist()[0], ranked.setting.extras[row]
        if (run["active_nodes"] or 0) > _MOST_NODES_DRAWN:
            continue
        solution = expression_of(run), run["features"], extra.get("outputs") or []
        graph = graph_of(*solution)
        caption = f"The best run of {ranked.title} by {measure.title}: seed {run['seed']}, run {run['run_id']}. "
        caption += f"{comparison.family.describe_best(run, extra)}."
        if len(graph.nodes) <= MOST_NAMED:
            caption += " A first operand enters above a second, and a green box is used more than once."
        name = f"solution-{ranked.title}" if number else "solution"
        yield Plot(name, caption, drawing_of(graph), _written_out(*solution))


def median_front(setting: SettingRuns, accuracy: str) -> tuple[np.ndarray, np.ndarray]:
    """Lengths, and the median over the runs of the R² of each run's best formula of at most that length."""
    fronts = [
        sorted(extra["front"], key=lambda entry: entry["length"]) for extra in setting.extras if extra.get("front")
    ]
    if not fronts:
        return np.empty(0), np.empty(0)
    lengths = np.arange(1, max(front[-1]["length"] for front in fronts) + 1)
    scores = np.full((len(fronts), len(lengths)), -np.inf)
    for run, front in zip(scores, fronts, strict=True):
        for entry in front:
            score = entry.get(accuracy)
            run[lengths >= entry["length"]] = score if score is not None and np.isfinite(score) else -np.inf
    medians = np.median(scores, axis=0)
    return lengths[medians >= 0], medians[medians >= 0]


def front(comparison: Comparison) -> Iterator[Plot]:
    styles = {
        ranked: style
        for ranked, style in styles_of(comparison).items()
        if not ranked.setting.indicator
        and ranked.setting.has("length")
        and any(extra.get("front") for extra in ranked.setting.extras)
    }
    if not (accuracies := present([TRAIN_R2, TEST_R2], [ranked.setting for ranked in styles])):
        return
    figure, grid = panels(len(accuracies), 2, sharey=True)
    for axes, accuracy in zip(grid, accuracies, strict=True):
        for ranked, style in styles.items():
            lengths, medians = median_front(ranked.setting, accuracy.name)
            axes.step(lengths, medians, where="post", **style.curve(len(lengths)))
        axes.set(title=accuracy.heading, xlabel="Length of the formula, at most")
        whole_numbers(axes.xaxis)
    grid[0].set_ylabel("Median R²")
    settings_legend(figure, styles)
    caption = "Accuracy against length: each run's best formula on the training rows within a length, where R² ≥ 0."
    yield Plot("front", caption, figure)
