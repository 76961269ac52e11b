"""Which measure decides a comparison: the one that the experiment asks for, or else its family's."""

from collections.abc import Sequence
from dataclasses import replace

from cgpcore.runs.settings import nearest
from cgplab.errors import InputError
from cgplab.reporting.families import ProblemFamily, count_alike, family_of, present
from cgplab.reporting.measures import ARCHIVE_MEASURES, EVALUATIONS, ITERATIONS, LOSS, SECONDS, Measure
from cgplab.reporting.results import Results, SettingRuns


def check_measure(results: Results) -> None:
    """The values that a user's problem records are known only from its runs, so a mistyped one shows up here."""
    wanted = results.options.get("measure")
    if wanted and all(map(len, results.settings)):
        known = {name for each in results.settings for name in family_of(each).measures([each])}
        if known and wanted not in known:
            raise InputError(
                f"report.measure: no run of {results.name} has a value {wanted!r}; {nearest(wanted, sorted(known))}"
            )


def _tuned_for(results: Results, settings: Sequence[SettingRuns]) -> str | None:
    objectives = {study["objective"] for setting in settings if (study := results.study_of(setting.cell))}
    return objectives.pop() if len(objectives) == 1 else None


def losses_are_alike(family: ProblemFamily, settings: Sequence[SettingRuns]) -> bool:
    return len({family.loss_name(setting.cell.params) for setting in settings}) < 2


def on_one_scale(measure: Measure, family: ProblemFamily, settings: Sequence[SettingRuns]) -> Measure:
    """The measure, or what takes its place because it does not mean the same for all of these settings."""
    if measure == LOSS and not losses_are_alike(family, settings):
        return family.training_measure
    return SECONDS if measure in (ITERATIONS, EVALUATIONS) and not count_alike(settings) else measure


def chosen_measure(results: Results, family: ProblemFamily, settings: Sequence[SettingRuns]) -> Measure:
    wanted = family.measures(settings).get(results.options.get("measure", ""))
    defaults = [*present(ARCHIVE_MEASURES, settings), family.default_measure(settings, _tuned_for(results, settings))]
    measure = on_one_scale(wanted or defaults[0], family, settings)
    if wanted is None:
        return measure
    if measure.is_effort and not family.aims_to_solve and not any(setting.solved.any() for setting in settings):
        # Where nothing is there to be solved, the question is what a run costs.
        return Measure(measure.name, f"cost in {measure.name}", column_heading=measure.heading)
    if "better" in results.options and not measure.is_effort:
        return replace(measure, higher_is_better=results.options["better"] == "higher")
    return measure
