"""A grid alone: every point on the same seeds, decided by Plackett–Luce rank as in the Equidistant-Reorder paper."""

from itertools import product
from typing import Any

import numpy as np

from cgplab.analysis.order import paired_places, places_across
from cgplab.execution.campaign import Campaign
from cgplab.experiment.sections import FIRST_TUNING_SEED
from cgplab.tuning.suite import Suite


class GridStudy:
    def __init__(self, suite: Suite, campaign: Campaign) -> None:
        self._suite, axes = suite, suite.axes
        seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + campaign.experiment.tuning["grid_seeds"])
        points = (dict(zip(axes, values, strict=True)) for values in product(*(axis.values for axis in axes.values())))
        candidates = (suite.cells(point, seeds) for point in points)
        # Points that differ in nothing that applies are one.
        self._candidates = list({tuple(cell.identity for cell in cells): cells for cells in candidates}.values())
        self._requests = [list(map(campaign.request, cells)) for cells in self._candidates]
        self.cells = [cell for cells in zip(*self._candidates, strict=True) for cell in cells]

    def _places(self) -> np.ndarray:
        """Those that a report on these runs would give: seed by seed on each problem, and then by the mean rank."""
        by_problem = zip(self._suite.aims, zip(*self._requests, strict=True), strict=True)
        costs = (aim.costs(np.column_stack([each.outcomes for each in requests])) for aim, requests in by_problem)
        return places_across(list(map(paired_places, costs)))

    def summaries(self) -> list[dict[str, Any]]:
        scores = [
            self._suite.scores(cells, [request.outcomes for request in requests])
            for cells, requests in zip(self._candidates, self._requests, strict=True)
        ]
        return self._suite.summaries("grid", scores, self._places())
