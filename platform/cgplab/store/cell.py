"""One setting of one algorithm on one problem, and the ids of its runs."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


@dataclass(frozen=True, eq=False)
class Cell:
    problem: str
    problem_hash: str
    family: str
    label: str
    kind: str
    params: Mapping[str, Any]
    swept: tuple[str, ...]
    """The settings that tell it from others of its label."""
    identity: str
    """A hash of all that decides a run's course, which leaves out the budget and the seed."""
    budget: Mapping[str, float]
    seeds: Sequence[int]
    memory: int = 0
    resources: Mapping[str, Any] = field(default_factory=dict)
    """What a run needs of the driver's files and programs. It travels with the run, and is never stored."""

    @property
    def settings(self) -> dict[str, Any]:
        """What a search is started with."""
        return {**self.params, **self.resources}

    def run_ids(self, seeds: Sequence[int], budget: Mapping[str, float] | None = None) -> list[str]:
        stem = f"{self.identity} {canonical(budget or self.budget)} "
        return [hashlib.sha256(f"{stem}{seed}".encode()).hexdigest()[:16] for seed in seeds]

    @property
    def title(self) -> str:
        """The label, and the values that are swept."""
        return " ".join(
            [self.label, *(f"{name}={shown(self.params[name])}" for name in self.swept if name in self.params)]
        )

    def to_json(self) -> dict[str, Any]:
        seeds = {"start": self.seeds.start, "count": len(self.seeds)} if isinstance(self.seeds, range) else self.seeds
        stored = asdict(replace(self, resources={}))
        del stored["resources"]
        return stored | {"seeds": seeds}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Cell":
        """Keys that a later release has added are ignored."""
        seeds = stored["seeds"]
        seeds = range(seeds["start"], seeds["start"] + seeds["count"]) if isinstance(seeds, dict) else tuple(seeds)
        known = {each.name: stored[each.name] for each in fields(cls) if each.name in stored.keys() - {"resources"}}
        return replace(cls(**known), seeds=seeds, swept=tuple(stored["swept"]))


def shown(value: Any) -> str:
    """A setting's value as a person would write it."""
    if isinstance(value, list):
        return ",".join(map(shown, value))
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.4g}" if isinstance(value, float) else str(value)
