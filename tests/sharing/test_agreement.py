import json

import pytest

from cgplab.sharing.agreement import disagreement, unrecorded
from cgplab.store.schema import SCHEMA
from reporting.synthetic import cell, regression_runs

MADE = regression_runs(cell("a", "boston"), [0.9], recovered=False, note="text")[0]
RUN = dict.fromkeys(SCHEMA.names) | MADE | {"budget": '{"iterations": 5}'}
RUN |= {"active_positions": [1, 2], "genome": {"genes": [1], "constants": [0.5]}}
CIRCUMSTANCES = {"problem", "label", "seconds", "versions", "host", "cpu", "started", "format_version"}


def with_extra(**changes):
    return RUN | {"extra": json.dumps(json.loads(RUN["extra"]) | changes)}


@pytest.mark.parametrize("column", SCHEMA.names)
def test_every_column_counts_but_for_names_times_and_provenance(column):
    changed = RUN | {column: None if RUN[column] is not None else 1}
    assert (disagreement(changed, RUN) is None) == (column in CIRCUMSTANCES)


@pytest.mark.parametrize(
    ("forged", "place"),
    [
        (with_extra(test_r2=0.9) | {"test_r2": 0.99}, "test_r2 is 0.99"),
        (with_extra(recovered=True), "extra.recovered is True"),
        (with_extra(note="other"), "extra.note"),
        (with_extra(invented=1), "extra.invented is 1 against absent"),
        (with_extra(front=[{"length": 1}] * 3), "extra.front[0].length"),
        (with_extra(front=[]), "the length of extra.front"),
        (RUN | {"genome": {"genes": [1], "constants": [0.6]}}, "genome.constants[0]"),
        (RUN | {"curve": [point | {"loss": 0.0} for point in RUN["curve"]]}, "curve[0].loss"),
    ],
)
def test_a_value_at_any_depth_is_compared(forged, place):
    assert disagreement(forged, RUN).startswith(place)


def test_the_times_in_a_curve_do_not_count():
    assert not disagreement(RUN | {"curve": [point | {"seconds": 9.0} for point in RUN["curve"]]}, RUN)


def test_only_a_record_of_another_version_may_lack_a_value():
    assert disagreement(RUN, with_extra(depth=3))
    later = with_extra(depth=3) | {"versions": "later"}
    assert (disagreement(RUN, later), unrecorded(RUN, later)) == (None, ["extra.depth"])
