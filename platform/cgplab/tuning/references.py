"""The reference points of tuning. They must stand before the first trial, so that all trials are on one scale."""

from cgplab.analysis.indicators import WIDE_MARGIN, Indicator, given_reference
from cgplab.errors import InputError
from cgplab.execution.campaign import Campaign, Request
from cgplab.experiment.entry import Entry
from cgplab.experiment.sections import FIRST_TUNING_SEED

References = dict[tuple[str, Indicator], Indicator]
"""For a problem and an indicator, that indicator with its reference."""

_PILOT_SEEDS = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + 2)


def indicator_of(entry: Entry) -> Indicator | None:
    first, *others = dict.fromkeys(Indicator.of(cell.params) for cell in entry.cells(()))
    if others:
        raise InputError(
            f"{entry.label}: runs with other objectives or descriptors cannot be compared, so tuning cannot choose "
            "among them; give each value an entry of its own"
        )
    return first


def references_for(campaign: Campaign) -> References:
    """Those of `report.reference`, or else from pilot runs of the first and the last setting of each tuned entry."""
    experiment, pilots = campaign.experiment, dict[tuple[str, Indicator], list[Request]]()
    for entry in experiment.entries:
        if entry.axes and experiment.tuning["objective"] == "auto" and (indicator := indicator_of(entry)):
            requests = pilots.setdefault((entry.problem.name, indicator), [])
            if not given_reference(experiment.report, entry.problem.name).keys() >= set(indicator.names):
                cells = entry.cells(_PILOT_SEEDS)
                requests += map(campaign.request, (cells[0], cells[-1]))
    while campaign.outstanding:
        campaign.step()
    return {
        (problem, indicator): indicator.placed(
            [points for request in requests for points in request.outcomes["points"] if points is not None],
            given_reference(experiment.report, problem),
            WIDE_MARGIN,
        )
        for (problem, indicator), requests in pilots.items()
    }
