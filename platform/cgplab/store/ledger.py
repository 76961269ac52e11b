"""The driver's view of an experiment's folder: what is stored, what has failed and what is checkpointed."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from json import loads
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cgpcore.compiler.arrays import Array
from cgplab.analysis.indicators import Indicator
from cgplab.store.cell import Cell, canonical
from cgplab.store.files import write_atomically
from cgplab.store.folder import Folder
from cgplab.store.runs import RunWriter, parts, read_part
from cgplab.store.schema import SCHEMA

_COSTS = {name: name for name in ("iterations", "evaluations", "seconds", "loss", "train_r2")}
_COSTS["gates"] = "active_nodes"
"""What tuning can go by, and the column that holds each."""
_IN_EXTRA = ("depth", "area", "delay", "luts")
OUTCOME = np.dtype([("solved", bool), *((name, float) for name in (*_COSTS, *_IN_EXTRA)), ("points", object)])
"""What tuning needs to know of a run. Its `points` are those of its front or grid, or None."""
FAILED = (False, *[np.inf] * (len(_COSTS) + len(_IN_EXTRA)), None)
"""The outcome of a run that failed."""

_FLUSH_SECONDS, _FLUSH_BYTES = 2.0, 2**25
_CHUNK = 100_000
_SEAL_BYTES = hashlib.sha256().digest_size
_ENTRY = np.dtype([("id", "S16"), ("part", np.int32), ("row", np.int32), ("ended_itself", bool), ("outcome", OUTCOME)])


def outcomes_of(runs: pa.Table) -> Array:
    outcomes = np.zeros(len(runs), OUTCOME)
    outcomes["solved"] = runs["solved"].to_numpy()
    for name, column in _COSTS.items():
        outcomes[name] = runs[column].to_numpy()
    # A circuit's own figures stand before those in its front. Parsing all of the JSON would be slow.
    for name in _IN_EXTRA:
        found = pc.extract_regex(runs["extra"], rf'"{name}": ?(?P<figure>\d+(?:\.\d+)?(?:e[-+]?\d+)?)')
        outcomes[name] = pc.struct_field(found, "figure").cast(pa.float64()).to_numpy()
    outcomes["points"] = None
    for row in np.flatnonzero(pc.match_substring(runs["extra"], '"front_history"').fill_null(False).to_numpy()):
        if indicator := Indicator.of(loads(runs["params"][row].as_py())):
            outcomes["points"][row] = indicator.points(loads(runs["extra"][row].as_py())["front"])
    return outcomes


def _seal(run_id: str, checkpoint: bytes) -> bytes:
    """It ends a checkpoint's file. Kernels trust their state, so one that has been changed must never reach them."""
    return hashlib.sha256(run_id.encode() + checkpoint).digest()


class Ledger:
    def __init__(self, folder: Folder, core: str | None) -> None:
        """`core` names the version of cgpcore, to which checkpoints are tied. With None it only looks."""
        self._folder, self._core, self._parts = folder, core, parts(folder.runs)
        self._budgets: dict[str, set[str]] = defaultdict(set)
        entries = np.concatenate([np.zeros(0, _ENTRY), *map(self._index, range(len(self._parts)))])
        self._entries = entries[np.argsort(entries["id"])]
        self._ids = np.ascontiguousarray(self._entries["id"])
        self._writer, self._flushed = RunWriter(folder.runs), time.monotonic()
        self._failures, self._failures_changed = folder.failures(), False
        self._checkpointed, self._spent = set[str](), list[str]()
        self._carried: dict[int, list[tuple[int, str, Cell]]] = defaultdict(list)
        for path in folder.checkpoints.glob("*.npz") if core else ():
            run_id, _, version = path.stem.partition("-")
            if version == core and self._find([run_id])[0] < 0:
                self._checkpointed.add(run_id)
            else:
                path.unlink()

    def _index(self, part: int) -> Array:
        runs = read_part(
            self._parts[part],
            ["run_id", "problem_hash", "params", "budget", "stop_reason", "solved", "extra", *_COSTS.values()],
        )
        entries = np.zeros(len(runs), _ENTRY)
        entries["id"], entries["part"], entries["row"] = runs["run_id"].to_numpy(), part, np.arange(len(runs))
        ended_itself = pc.is_in(runs["stop_reason"], pa.array(["solved", "converged"]))
        entries["ended_itself"], entries["outcome"] = ended_itself.to_numpy(), outcomes_of(runs)
        for pair in (
            runs.filter(ended_itself).group_by(["problem_hash", "budget"], use_threads=False).aggregate([]).to_pylist()
        ):
            self._budgets[pair["problem_hash"]].add(pair["budget"])
        return entries

    def _find(self, run_ids: Sequence[str]) -> Array:
        wanted = np.array(run_ids, "S16")
        if not len(self._ids):
            return np.full(len(wanted), -1)
        places = np.minimum(np.searchsorted(self._ids, wanted), len(self._ids) - 1)
        return np.where(self._ids[places] == wanted, places, -1)

    def holds_any(self, run_ids: Sequence[str]) -> bool:
        """Of the runs that were stored before this driver started."""
        return bool((self._find(run_ids) >= 0).any())

    def _under_other_budgets(self, cell: Cell, seeds: Array) -> Array:
        """A budget only cuts a run short, so a run that ended by itself within two budgets is the same under both."""
        found = np.full(len(seeds), -1)
        for other in map(loads, sorted(self._budgets[cell.problem_hash] - {canonical(cell.budget)})):
            places = self._find(cell.run_ids(seeds.tolist(), other))
            entries = self._entries[places]
            usable = (places >= 0) & entries["ended_itself"]
            # On the very last evaluation, its last iteration may have been cut short.
            usable &= entries["outcome"]["evaluations"] < other.get("evaluations", np.inf)
            # Strictly below: a run that ends in the middle of an iteration has not counted that one.
            for unit, limit in cell.budget.items():
                usable &= entries["outcome"][unit] < limit
            found = np.where(usable, places, found)
        return found

    def look_up(self, cell: Cell) -> tuple[Array, Array]:
        """The seeds whose runs are missing, and each seed's outcome where it was stored before this driver started."""
        seeds, places = np.array(cell.seeds, np.int64), np.full(len(cell.seeds), -1)
        for start in range(0, len(seeds) if len(self._ids) else 0, _CHUNK):
            places[start : start + _CHUNK] = self._find(cell.run_ids(cell.seeds[start : start + _CHUNK]))
        absent = np.flatnonzero(places < 0)
        places[absent] = self._under_other_budgets(cell, seeds[absent])
        for i in absent[places[absent] >= 0]:
            entry = self._entries[places[i]]
            self._carried[entry["part"]].append((entry["row"], cell.run_ids([seeds[i]])[0], cell))
        outcomes = np.zeros(len(seeds), OUTCOME)
        outcomes[places >= 0] = self._entries["outcome"][places[places >= 0]]
        return seeds[places < 0], outcomes

    def _carry_over(self) -> None:
        while self._carried:
            part, carried = self._carried.popitem()
            rows, run_ids, cells = zip(*carried, strict=True)
            runs = read_part(self._parts[part]).take(list(rows))
            new = {"run_id": run_ids, "budget": [canonical(cell.budget) for cell in cells]}
            new |= {name: [getattr(cell, name) for cell in cells] for name in ("problem", "label")}
            self.add(pa.table({name: new.get(name, runs[name]) for name in SCHEMA.names}, SCHEMA))
            if self._writer.waiting_bytes > _FLUSH_BYTES:
                self._writer.flush()

    def add(self, runs: pa.Table) -> None:
        self._writer.add(runs)
        for run_id in runs["run_id"].to_pylist() if self._failures or self._checkpointed else ():
            self._failures_changed |= self._failures.pop(run_id, None) is not None
            self._spent += [run_id] if run_id in self._checkpointed else []

    def add_failure(self, cell: Cell, seed: int, error: str) -> None:
        run_id = cell.run_ids([seed])[0]
        self._failures[run_id] = {"problem": cell.problem, "label": cell.label, "seed": seed, "error": error[-4000:]}
        self._failures_changed = True
        self._spent.append(run_id)

    def _checkpoint_path(self, run_id: str) -> Path:
        return self._folder.checkpoints / f"{run_id}-{self._core}.npz"

    def checkpoint(self, cell: Cell, seed: int) -> bytes | None:
        if self._checkpointed and (run_id := cell.run_ids([seed])[0]) in self._checkpointed:
            with suppress(FileNotFoundError):
                stored = self._checkpoint_path(run_id).read_bytes()
                content, seal = stored[:-_SEAL_BYTES], stored[-_SEAL_BYTES:]
                return content if seal == _seal(run_id, content) else None
        return None

    def add_checkpoint(self, cell: Cell, seed: int, content: bytes) -> None:
        run_id = cell.run_ids([seed])[0]
        write_atomically(self._checkpoint_path(run_id), content + _seal(run_id, content))
        self._checkpointed.add(run_id)

    def flush(self, only_if_due: bool = False) -> None:
        if (
            only_if_due
            and time.monotonic() - self._flushed < _FLUSH_SECONDS
            and self._writer.waiting_bytes < _FLUSH_BYTES
        ):
            return
        self._carry_over()
        self._writer.flush()
        if self._failures_changed:
            self._folder.write_failures(self._failures)
        for run_id in self._spent:
            self._checkpoint_path(run_id).unlink(missing_ok=True)
            self._checkpointed.discard(run_id)
        self._flushed, self._failures_changed, self._spent = time.monotonic(), False, []
