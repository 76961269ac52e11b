"""What the report rests on: how complete the experiment is, and what made its runs."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from cgplab.errors import without_password
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.notation import counted, listed, number
from cgplab.reporting.published import doubts_about_published
from cgplab.reporting.results import Results

_MOST_LISTED = 10


def caveats(results: Results) -> Iterator[str]:
    wanted, done = sum(len(each.cell.seeds) for each in results.settings), sum(map(len, results.settings))
    failures = [failure for setting in results.settings for failure in setting.failures]
    if results.studies and not done:
        yield f"The winners of tuning have no runs on new seeds in the folder {results.name}: run cgplab tune again."
    if results.unlisted:
        yield f"Tuning is unfinished: trials with up to {counted(results.unlisted, 'run')} have not begun."
    if missing := wanted - done - len(failures):
        yield (
            f"The experiment is unfinished: {missing:,} of {counted(wanted, 'run')} missing. "
            "Short runs tend to finish first, so these results may flatter."
        )
    if failures:
        yield f"{counted(len(failures), 'run')} failed. They rank last, and the means and medians leave them out."
    causes = Counter(
        (each["problem"], each["label"], str(each["error"]).strip().rpartition("\n")[2]) for each in failures
    )
    for (problem, label, error), count in causes.most_common(_MOST_LISTED):
        yield f"{label} on {problem}, {counted(count, 'failed run')}: {without_password(error)[:300]}"
    yield from doubts_about_published(results)


def unmet_requests(results: Results, comparisons: Sequence[Comparison]) -> Iterator[str]:
    """Where the report could not do what the experiment's `report` section asks."""
    measure, control = results.options.get("measure"), results.options.get("control")
    started = [each for each in comparisons if each.started]
    if measure and (lacking := [each.title for each in started if measure not in each.family.measures(each.settings)]):
        yield f"The runs on {listed(lacking)} have no value of {measure}, so the usual measure ranks them."
    for each in started:
        wanted = each.family.measures(each.settings).get(measure or "")
        if wanted and wanted.name != each.measure.name:
            yield f"On {each.title} {measure} has several meanings, so the settings go by {each.measure.title}."
    if control and (lacking := [each.title for each in started if each.paired_tests and not each.against_control]):
        yield f"The control, {control}, has no runs on {listed(lacking)}."


def _tally(runs: pa.Table, column: str) -> list[tuple[str, int]]:
    counts = Counter({each["values"]: each["counts"] for each in pc.value_counts(runs[column].drop_null()).to_pylist()})
    return counts.most_common()


def _with_counts(tally: list[tuple[str, int]]) -> str:
    more = [f"and {len(tally) - _MOST_LISTED} more"] * (len(tally) > _MOST_LISTED)
    return "; ".join([f"{name} ({counted(count, 'run')})" for name, count in tally[:_MOST_LISTED]] + more)


def provenance(results: Results) -> dict[str, str]:
    if not any(map(len, results.settings)):
        return {}
    runs = pa.concat_tables(setting.runs for setting in results.settings)
    versions = [
        (", ".join(f"{name} {version}" for name, version in json.loads(text).items()), count)
        for text, count in _tally(runs, "versions")
    ]
    started = [time for time in pc.min_max(runs["started"]).as_py().values() if time]
    facts = {
        "Versions": _with_counts(versions),
        "Processors": _with_counts(_tally(runs, "cpu")),
        "Hosts": _with_counts(_tally(runs, "host")),
        "Runs ended by": _with_counts(_tally(runs, "stop_reason")),
        "Runs started": " to ".join(dict.fromkeys(f"{time:%Y-%m-%d %H:%M} UTC" for time in started)),
        "Search time": f"{number(pc.sum(runs['seconds'], min_count=0).as_py())} seconds in all",
    }
    return {name: text for name, text in facts.items() if text}
