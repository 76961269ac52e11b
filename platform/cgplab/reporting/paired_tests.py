"""One setting against another: a paired test, and the size of the difference."""

from dataclasses import dataclass

from cgplab.analysis.effects import Superiority, superiority
from cgplab.analysis.wilcoxon import LEVEL, signed_rank
from cgplab.reporting.groups import SettingGroup
from cgplab.reporting.ranked_setting import RankedSetting


@dataclass(frozen=True)
class PairedTest:
    ranked: RankedSetting
    rival: RankedSetting
    seeds: int
    p: float
    corrected_p: float
    """Allowing for all the other tests on the page."""
    outcome: str
    """better, worse, tie, undecided, or mixed: the test favours the one with the worse place, which wins by more."""
    effect: Superiority

    @property
    def won(self) -> bool:
        return self.outcome == "better"

    @property
    def lost(self) -> bool:
        return self.outcome == "worse"


def paired_test(group: SettingGroup, ranked: RankedSetting, rival: RankedSetting, level: float) -> PairedTest:
    ours, theirs = -group.paired_costs([ranked.setting, rival.setting]).T
    p, ahead = signed_rank(ours, theirs)
    effect = superiority(-group.all_costs(ranked.setting), -group.all_costs(rival.setting))
    if p >= level:
        outcome = "tie" if ranked.place == rival.place else "undecided"
    elif ranked.place == rival.place or ahead != (ranked.place < rival.place):
        outcome = "mixed"
    else:
        outcome = "better" if ahead else "worse"
    if outcome not in ("better", "worse"):  # An interval must not claim what the test could not.
        effect = Superiority(effect.chance, min(effect.low, 0.5), max(effect.high, 0.5))
    return PairedTest(ranked, rival, len(ours), p, min(1.0, p * (LEVEL / level)), outcome, effect)
