"""A grid alone: every point on the same seeds, decided by Plackett–Luce rank as in the Equidistant-Reorder paper."""

from typing import Any

import numpy as np

from cgplab.analysis.ranking import plackett_luce_weights
from cgplab.execution.campaign import Campaign
from cgplab.experiment.entry import Entry
from cgplab.experiment.sections import FIRST_TUNING_SEED
from cgplab.tuning.scores import Score, objective_of, summary


class GridStudy:
    def __init__(self, entry: Entry, campaign: Campaign) -> None:
        self.entry, tuning = entry, campaign.experiment.tuning
        self._objective = objective_of(entry, tuning)
        self.cells = entry.cells(range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + tuning["grid_seeds"]))
        self._requests = [campaign.request(cell) for cell in self.cells]

    def summary(self) -> dict[str, Any]:
        outcomes = np.column_stack([request.outcomes for request in self._requests])
        # An unsolved run's effort is only a bound, so it ranks behind the solved ones, by its loss.
        costs = np.where(outcomes["solved"] | (self._objective == "loss"), outcomes[self._objective], np.inf)
        weights = plackett_luce_weights(costs, outcomes["loss"]) if len(self.cells) > 1 else np.ones(1)
        scores = [
            Score.of({name: cell.params[name] for name in cell.swept if name in cell.params}, column, self._objective)
            for cell, column in zip(self.cells, outcomes.T, strict=True)
        ]
        return summary(self.entry, "grid", self._objective, scores[int(weights.argmax())], scores)
