"""The parts of the experiment file that are not algorithms."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from cgpcore.runs.settings import Setting, resolve
from cgplab.errors import InputError
from cgplab.experiment.document import as_list, as_mapping, as_name, as_text, under
from cgplab.problems.problem import Problem, built_in_problem, file_problem
from cgplab.readers.circuits.options import CircuitOptions
from cgplab.readers.tables.options import TableOptions
from cgplab.store.shapes import MAX_RUNS

FIRST_TUNING_SEED = 10**9

BUDGET = (
    Setting("seconds", None, "Wall time of the search.", form="float", low=0.001, high=10**9),
    Setting("iterations", None, "Generations.", form="int", low=1, high=10**15),
    Setting("evaluations", None, "Candidates whose active genes changed.", form="int", low=1, high=10**15),
)
TUNING = (
    Setting("trials", 100, "The trials of a study, over all drivers.", low=1, high=100_000),
    Setting("seeds_per_trial", 10, "The runs that a trial averages.", low=1, high=10_000),
    Setting("grid_seeds", 75, "The runs of each point of a grid.", low=1, high=100_000),
    Setting(
        "objective",
        "auto",
        "What to minimise; `auto` is gates for `drift`, iterations for other circuits, and else the training loss.",
        words=("auto", "iterations", "evaluations", "seconds", "loss", "gates"),
    ),
    Setting(
        "across",
        "none",
        "With `problems`, each algorithm gets one setting for all of its problems.",
        words=("none", "problems"),
    ),
    Setting("prune", False, "End a trial whose first runs are worse than most trials' were."),
    Setting("seed", "none", "The sampler's seed.", form="int", low=0, high=2**32 - 1, words=("none",)),
    Setting(
        "parallel",
        "auto",
        "A study's trials at once on this driver; `auto` is enough for all workers, or 1 when `seed` is given.",
        form="int",
        low=1,
        high=100_000,
        words=("auto",),
    ),
)
CIRCUIT_KEYS = tuple(field.name for field in fields(CircuitOptions))
TABLE_KEYS = tuple(field.name for field in fields(TableOptions))

_SEED = Setting("seed", 0, low=0, high=FIRST_TUNING_SEED - 1)
_COUNT = Setting("count", 1, low=1, high=MAX_RUNS)


def parse_name(given: Any) -> str:
    name = as_name(given)
    letters = "".join(letter for letter in name if not unicodedata.category(letter).startswith("M"))
    if letters != name:  # macOS writes an accent as a character of its own, and some scripts their vowels.
        name = unicodedata.normalize("NFC", name)
    if not re.fullmatch(r"\w[\w .+-]*", letters) or name.endswith((".db", ".lock", ".log")):
        raise InputError(f"{name!r} cannot name a folder of results; use letters, digits, spaces, '-' and '_'")
    return name


def parse_seeds(given: Any) -> Sequence[int]:
    if isinstance(given, list):
        seeds = tuple(_SEED.checked(seed) for seed in as_list(given))
        if len(set(seeds)) < len(seeds):
            raise InputError("lists a seed twice")
        return seeds
    given = as_mapping(given, ("start", "count"), ("count",)) if isinstance(given, dict) else {"count": given}
    start, count = _SEED.checked(given.get("start", 0)), _COUNT.checked(given["count"])
    _SEED.checked(start + count - 1)
    return range(start, start + count)


def parse_budget(given: Any) -> dict[str, float]:
    if not as_mapping(given, [limit.name for limit in BUDGET]):
        raise InputError("needs seconds, iterations or evaluations")
    return {limit.name: limit.checked(given[limit.name]) for limit in BUDGET if limit.name in given}


def parse_tuning(given: Any) -> dict[str, Any]:
    return resolve(TUNING, as_mapping(given))[0]


def parse_path(given: Any, folder: Path) -> Path:
    path = os.path.expanduser(as_text(given))  # noqa: PTH111 (Path's raises for ~nobody, which may be a file's name)
    return Path(os.path.normpath((folder / path).absolute()))


def parse_problem(given: Any, folder: Path, others: Iterable[str] = ()) -> tuple[Problem, Any]:
    """The problem, and its entry with its paths made absolute."""
    if not isinstance(given, dict):
        return built_in_problem(as_text(given), others), given
    values: dict[str, Any] = {}
    for key, value in as_mapping(given, ("file", "name", *CIRCUIT_KEYS, *TABLE_KEYS), ("file",)).items():
        if key in ("test_fraction", "header", "classify"):
            values[key] = Setting(key, 0.0 if key == "test_fraction" else False).checked(value)
            continue
        with under(key):
            if key in ("file", "test_file"):
                values[key] = parse_path(value, folder)
            elif key in ("outputs", "number"):
                values[key] = tuple(map(as_text, as_list(value)))
            elif key == "sources":
                values[key] = tuple(str(parse_path(each, folder)) for each in as_list(value))
            elif key == "parameter":
                pairs = value.items() if isinstance(value, dict) else None
                values[key] = tuple([f"{k}={v}" for k, v in pairs] if pairs else map(as_text, as_list(value)))
            elif key == "missing":
                values[key] = tuple(map(str, value if isinstance(value, list) else [value]))
            elif key == "units" and isinstance(value, dict):
                values[key] = ",".join(f"{as_text(name)}={as_text(unit)}" for name, unit in value.items())
            elif key in ("drop", "features") or (key == "target" and isinstance(value, list)):
                values[key] = tuple(map(as_text, as_list(value))) if value != [] else ()
            else:
                values[key] = as_name(value) if key == "name" else as_text(value)
    absolute = given | {key: str(value) for key, value in values.items() if isinstance(value, Path)}
    absolute |= {"sources": list(values["sources"])} if "sources" in values else {}
    path, name = values.pop("file"), values.pop("name", None)
    circuit = CircuitOptions(**{key: values.pop(key) for key in CIRCUIT_KEYS if key in values})
    problem = file_problem(path, TableOptions(**values), name, circuit)
    return problem, absolute | {"name": problem.name}
