"""One result from those of several searches. Among equals the earlier search wins, so no order of threads matters."""

import math
from collections.abc import Sequence
from typing import Any

from cgplab.fitting.lanes import Outcome


def _rank(outcome: Outcome) -> tuple[float, int]:
    """All exact solutions are equally good, and the smallest wins."""
    return 0.0 if outcome["solved"] else outcome["loss"], outcome["length" if "length" in outcome else "active_nodes"]


def _front(outcomes: Sequence[Outcome], best: Outcome) -> list[dict[str, Any]]:
    """Each formula that is more accurate than all shorter ones, up to the best."""
    last = best["extra"]["front"][-1]
    entries = [entry for outcome in outcomes for entry in outcome["extra"]["front"] if entry["train_r2"] is not None]
    front, to_beat = [], -math.inf
    for entry in sorted(entries, key=lambda entry: (entry["length"], -entry["train_r2"])):
        if entry["length"] < last["length"] and to_beat < entry["train_r2"] < last["train_r2"]:
            front.append(entry)
            to_beat = entry["train_r2"]
    return [*front, last]


def merged(lanes: Sequence[Sequence[Outcome]], threads: int) -> Outcome:
    """The best search's solution and curve, with the counts of all of them."""
    outcomes = [outcome for lane in lanes for outcome in lane]
    best = min(outcomes, key=_rank)
    seconds = [sum(outcome["seconds"] for outcome in lane) for lane in lanes]
    reasons = {lane[-1]["stop_reason"] for lane in lanes}
    front = {"front": _front(outcomes, best)} if "front" in best["extra"] else {}
    return best | {
        "stop_reason": "solved" if best["solved"] else "seconds" if "seconds" in reasons else "evaluations",
        "iterations": sum(outcome["iterations"] for outcome in outcomes),
        "evaluations": sum(outcome["evaluations"] for outcome in outcomes),
        "seconds": max(*seconds, sum(seconds) / threads),
        "extra": best["extra"] | front | {"searches": len(lanes)},
    }
