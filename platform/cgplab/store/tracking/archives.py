"""The hypervolume, or the QD score and coverage, of mirrored runs."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cgplab.analysis.indicators import WIDE_MARGIN, Indicator, given_reference


def _indicator_of(row: Mapping[str, Any]) -> Indicator | None:
    return Indicator.of(json.loads(row["params"])) if '"front_history"' in (row["extra"] or "") else None


class ArchiveCurves:
    """Runs are mirrored as they come, so without `report.reference`, a problem's first run sets the reference."""

    def __init__(self, manifest: Path) -> None:
        self._manifest, self._placed = manifest, dict[tuple[str, Indicator], Indicator]()

    def _given(self, problem: str) -> dict[str, float]:
        with suppress(OSError, ValueError, KeyError):
            return given_reference(json.loads(self._manifest.read_bytes())["report"], problem)
        return {}

    def take_note_of(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Of every run, mirrored before or not, in the order in which they are stored."""
        for row in rows:
            if (indicator := _indicator_of(row)) and (key := (row["problem"], indicator)) not in self._placed:
                points = indicator.points(json.loads(row["extra"])["front"])
                self._placed[key] = indicator.placed([points], self._given(row["problem"]), WIDE_MARGIN)

    def added_to(self, row: dict[str, Any]) -> dict[str, Any]:
        """The row with its `archive_curves` and their `reference`, if it has any."""
        if not (indicator := _indicator_of(row)):
            return row
        placed = self._placed[row["problem"], indicator]
        return row | {"archive_curves": placed.curves(json.loads(row["extra"])), "reference": placed.reference_text}
