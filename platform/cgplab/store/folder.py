"""`results/NAME`: the runs of one experiment, and what is kept beside them."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cgplab.errors import InputError, reading
from cgplab.store.cell import Cell
from cgplab.store.files import write_atomically
from cgplab.store.links import check_inside, check_self_contained
from cgplab.store.schema import FORMAT_VERSION, check_version
from cgplab.store.shapes import check_shape, parse_versioned


@dataclass(frozen=True)
class Manifest:
    """The experiment as last run, expanded. With it, reading results needs no data file and runs no plug-in."""

    name: str
    cells: Sequence[Cell]
    report: Mapping[str, Any]
    """`split_by`, `labels` and the rows of `published`, where they are given."""
    unlisted: int = 0
    """The runs of tuning's trials that have not begun, and so have no cell yet."""


class Folder:
    """Every command reaches results through this class, which refuses a folder with a link that leads out of it."""

    def __init__(self, path: str | PathLike[str], follow_links: bool = False) -> None:
        """`follow_links` is for a caller that writes nothing and passes nothing on."""
        self.path = Path(path)
        self.runs = self.path / "runs"
        self.checkpoints = self.path / "checkpoints"
        self.config = self.path / "experiment.yaml"
        # Any other folder is refused for holding no experiment, and may be far too large to look through.
        holds_results = any(os.path.lexists(self.path / name) for name in ("manifest.json", "tuning.json", "runs"))
        if holds_results and not follow_links:
            check_self_contained(self.path)

    def sibling(self, name: str) -> "Folder":
        """Another experiment of the same workspace, which one of this folder's files names."""
        workspace = self.path.resolve().parent
        check_inside(workspace / name, workspace)
        return Folder(workspace / name)

    def read_json(self, name: str) -> Any:
        """None if there is no such file."""
        path = self.path / name
        if not path.is_file():
            return None
        with reading(path):
            version, stored = parse_versioned(path.read_bytes())
        check_version(version, path)
        with reading(path):
            check_shape(name, stored)
        return stored

    def write_json(self, name: str, content: Mapping[str, Any]) -> None:
        write_atomically(self.path / name, json.dumps({"format_version": FORMAT_VERSION, **content}).encode())

    def manifest(self) -> Manifest:
        if (stored := self.read_json("manifest.json")) is None:
            inside = sorted(str(path.parent) for path in self.path.glob("*/manifest.json"))
            raise InputError(f"{self.path}: holds no experiment; give {' or '.join(inside[:5]) or 'results/NAME'}")
        cells = [Cell.from_json(cell) for cell in stored["cells"]]
        return Manifest(stored["name"], cells, stored["report"], stored.get("unlisted", 0))

    def write_manifest(self, manifest: Manifest) -> None:
        cells = [cell.to_json() for cell in manifest.cells]
        self.write_json("manifest.json", vars(manifest) | {"cells": cells})

    def forget_winners(self, name: str) -> None:
        """New runs in a folder of tuning end its standing for the winners, whose own folder keeps this file too."""
        if (tuning := self.read_json("tuning.json")) and tuning["confirmed"] != name:
            (self.path / "tuning.json").unlink()

    def failures(self) -> dict[str, dict[str, Any]]:
        """By run id: the problem, label, seed and error of each run that failed when it was last tried."""
        return dict((self.read_json("failures.json") or {}).get("runs", {}))

    def write_failures(self, failures: Mapping[str, Mapping[str, Any]]) -> None:
        if failures:
            self.write_json("failures.json", {"runs": failures})
        else:
            (self.path / "failures.json").unlink(missing_ok=True)

    @contextmanager
    def driven(self) -> Iterator[None]:
        """Be the experiment's one driver. The system lifts the lock however the process ends."""
        lock = FileLock(self.path / "driver.lock")
        try:
            self.runs.mkdir(parents=True, exist_ok=True)
            check_self_contained(self.path)
            lock.acquire(timeout=0.5)  # `status` holds it for an instant.
        except Timeout:
            raise InputError(
                f"{self.path}: another driver is already running this experiment; wait, or use another --out"
            ) from None
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}") from None
        try:
            for leftover in [*self.path.glob(".*.tmp"), *self.checkpoints.glob(".*.tmp")]:
                leftover.unlink()
            yield
        finally:
            lock.release()

    def is_driven(self) -> bool:
        try:
            with FileLock(self.path / "driver.lock", timeout=0):
                return False
        except OSError as error:
            return isinstance(error, Timeout)
