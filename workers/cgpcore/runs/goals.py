"""What a run keeps beside its best solution: the front of some objectives, or a grid over some descriptors."""

from dataclasses import dataclass
from math import prod

from cgpcore.runs.settings import Setting, Settings

OBJECTIVES = Setting(
    "objectives", [], "The scores whose front is stored. Each is minimised, or with `-` maximised.", form="scores"
)
DESCRIPTORS = Setting(
    "descriptors", {}, "The scores that span the grid, each with `[low, high, cells]`.", form="ranges"
)
FRONT_SIZE = Setting(
    "front_size", 500, "The most solutions in the front. Beyond it, the most crowded leaves.", low=10, high=100_000
)
MAX_CELLS = 10**6


@dataclass(frozen=True)
class Goals:
    names: tuple[str, ...] = ()
    signs: tuple[int, ...] = ()
    """-1 for an objective that is maximised. Kernels hold each score times its sign."""
    ranges: tuple[tuple[float, float, int], ...] = ()
    """For descriptors, the low end, the high end and the cells of each."""
    capacity: int = 0
    """The most solutions that the archive holds."""

    @property
    def setting(self) -> str:
        return DESCRIPTORS.name if self.ranges else OBJECTIVES.name


def goals_of(settings: Settings) -> Goals:
    """A plug-in's search may have a setting of its own by either name, and then that is no list or mapping."""
    descriptors, objectives = settings.get(DESCRIPTORS.name), settings.get(OBJECTIVES.name)
    if descriptors and isinstance(descriptors, dict):
        ranges = tuple((low, high, cells) for low, high, cells in map(descriptors.__getitem__, sorted(descriptors)))
        return Goals(tuple(sorted(descriptors)), (1,) * len(ranges), ranges, prod(cells for *_, cells in ranges))
    if objectives and isinstance(objectives, list) and FRONT_SIZE.name in settings:
        signs = tuple(-1 if name.startswith("-") else 1 for name in objectives)
        return Goals(tuple(name.removeprefix("-") for name in objectives), signs, (), settings[FRONT_SIZE.name])
    return Goals()
