"""What the JSON files of a results folder must hold. Further keys are allowed, since a later release may add some."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from cgplab.errors import InputError, gist

MAX_RUNS = 10_000_000
"""The most runs that one experiment may ask for."""

_Count = Annotated[int, Field(ge=0, lt=2**62)]
_FolderName = Annotated[str, Field(pattern=r"^[^./\\:\x00][^/\\:\x00]*$")]


class _StrictModel(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class _SeedRange(_StrictModel):
    start: _Count
    count: _Count


class _StoredCell(_StrictModel):
    problem: str
    problem_hash: str
    family: str
    label: str
    kind: str
    params: dict[str, Any]
    swept: list[str]
    identity: str
    budget: dict[str, float]
    seeds: _SeedRange | list[_Count]
    memory: int = 0


class _StoredBaseline(_StrictModel):
    problem: str
    label: str
    seeds: list[_Count]
    values: dict[str, list[float | None]]

    @model_validator(mode="after")
    def _check_lengths(self) -> "_StoredBaseline":
        if any(len(column) != len(self.seeds) for column in self.values.values()):
            raise ValueError("a baseline needs one value for each seed")
        return self


class _ReportSection(_StrictModel):
    measure: str = ""
    better: str = ""
    control: str = ""
    baselines: list[_StoredBaseline] = []
    split_by: list[str] = []
    labels: list[str] = []
    reference: dict[str, float | dict[str, float]] = {}
    published: list[dict[str, Any]] = []


class _ManifestFile(_StrictModel):
    name: str
    cells: list[_StoredCell]
    report: _ReportSection
    unlisted: _Count = 0

    @model_validator(mode="after")
    def _check_run_count(self) -> "_ManifestFile":
        runs = sum(len(cell.seeds) if isinstance(cell.seeds, list) else cell.seeds.count for cell in self.cells)
        if runs > MAX_RUNS:
            raise ValueError(f"it lists {runs:,} runs, and the limit is {MAX_RUNS:,}")
        return self


class _Failure(_StrictModel):
    problem: str
    label: str
    seed: int
    error: Annotated[str, Field(pattern=r"\S")]


class _FailuresFile(_StrictModel):
    runs: dict[str, _Failure]


class _TrialScore(_StrictModel):
    params: dict[str, Any]
    score: float
    unsolved: int
    loss: float | None = None
    place: int | None = None


class _StudySummary(_StrictModel):
    problem: str
    label: str
    method: str
    objective: str
    best: dict[str, Any]
    score: float
    unsolved: int
    loss: float | None = None
    shortfall: str = "loss"
    subject: str = ""
    reference: dict[str, float] = {}
    runs: int
    trials: list[_TrialScore]
    pruned: int = 0


class _TuningFile(_StrictModel):
    tuning: _FolderName
    confirmed: _FolderName
    studies: list[_StudySummary]


class _DriverFile(_StrictModel):
    cores: _Count


_SHAPES: dict[str, type[_StrictModel]] = {
    "manifest.json": _ManifestFile,
    "failures.json": _FailuresFile,
    "tuning.json": _TuningFile,
    "driver.json": _DriverFile,
}


def _damaged(cause: str) -> InputError:
    return InputError(f"is damaged ({cause}); remove it and run the experiment again, which keeps its stored runs")


def parse_versioned(content: bytes) -> tuple[int, dict[str, Any]]:
    """A JSON file's format version, and its other keys."""
    try:
        stored = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise _damaged(gist(error)) from None
    if not isinstance(stored, dict) or not isinstance(stored.get("format_version"), int):
        raise _damaged("it has no format_version")
    return stored.pop("format_version"), stored


def check_shape(file_name: str, stored: dict[str, Any]) -> None:
    try:
        _SHAPES.get(file_name, _StrictModel).model_validate(stored)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part) for part in first["loc"] if not str(part).startswith("_"))
        raise _damaged(f"{place}: {first['msg']}" if place else first["msg"].removeprefix("Value error, ")) from None
