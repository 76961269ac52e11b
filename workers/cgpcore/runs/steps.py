"""What the searches share whose steps are Python: how a budget ends a step, and how a step's loss is noted."""

from cgpcore.runs.curve import point_of
from cgpcore.runs.search import Progress


class BudgetSpentError(Exception):
    """The last evaluation of the budget is made. It ends a step wherever that is, so the budget is exact."""


def note_loss(progress: Progress, evaluations: int, loss: float) -> None:
    """The curve follows the best model so far, whose loss may rise a little when a simpler one replaces it."""
    curve = progress.curve
    curve[curve[:, 1] <= loss] = 0
    curve[point_of(evaluations)] = evaluations, loss
    progress.counts["loss"] = loss
