"""A setting as it takes part in a comparison."""

from dataclasses import dataclass

from cgplab.analysis.gamma import Efforts, MeanPosterior
from cgplab.reporting.chances import Chances
from cgplab.reporting.results import SettingRuns
from cgplab.store.cell import Cell


@dataclass(eq=False)
class RankedSetting:
    setting: SettingRuns
    title: str
    """The cell's, without the settings that divide the comparisons."""
    numbers: dict[str, float]
    """By the column of summary.csv. What cannot be said is absent."""
    place: int
    """From 1, and shared by settings that tie. It is 0 for one that has no runs to rank."""
    chances: Chances | None = None
    posterior: MeanPosterior | None = None
    """Its mean iterations under the reorder paper's gamma model, where the report shows that."""

    @property
    def cell(self) -> Cell:
        return self.setting.cell

    @property
    def efforts(self) -> Efforts:
        """Its iterations, as the gamma model takes them."""
        return Efforts.of(self.setting.effort("iterations"), self.setting.solved)
