"""`cgplab merge`: the results of one experiment from several machines, as one folder."""

import filecmp
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from cgplab.errors import InputError, reading
from cgplab.experiment.document import as_mapping, document_text, read_document
from cgplab.sharing import agreement
from cgplab.sharing.archive import INPUTS
from cgplab.sharing.winners import winners_folder
from cgplab.store.cell import Cell, canonical, shown
from cgplab.store.files import write_atomically
from cgplab.store.folder import Folder, Manifest
from cgplab.store.runs import RunWriter, parts, read_part, read_runs, records_with_ids
from cgplab.store.sources import PLUGINS, RECORD

_DESCRIPTIONS = (RECORD, "tuning.json", "tuned.yaml")
"""These go with the config, and so come from the folder that it comes from."""
_REPLACED = "replaced"


@dataclass(frozen=True)
class Merged:
    path: Path
    runs: int
    repeated: int
    """The records that were left out because another folder had the same run."""
    config_is_whole: bool
    """Whether the merged folder's config names every setting that the folder has."""
    set_aside: Sequence[Path]
    """The folder's earlier config and what went with it, if another folder's took their place."""


def _seeds(seeds: Iterable[int]) -> Sequence[int]:
    ordered = sorted(set(seeds))
    return range(ordered[0], ordered[-1] + 1) if ordered and ordered[-1] - ordered[0] < len(ordered) else tuple(ordered)


def _conflict(first: Cell, second: Cell) -> str | None:
    """What makes two cells of one name different experiments."""
    if first.problem_hash != second.problem_hash:
        return "the problem's data differ"
    if first.identity != second.identity:
        ours, theirs = ({"kind": cell.kind, **cell.params} for cell in (first, second))
        for name in [name for name in ours if name in theirs and ours[name] != theirs[name]]:
            return f"{name} is {shown(ours[name])} against {shown(theirs[name])}"
        return "a plug-in's source or the version of the search differs"
    if first.budget != second.budget:
        return f"the budget is {canonical(first.budget)} against {canonical(second.budget)}"
    return None


def _united_cells(manifests: dict[Folder, Manifest]) -> list[Cell]:
    cells: dict[str, tuple[Cell, Folder]] = {}
    problems: dict[str, tuple[Cell, Folder]] = {}
    labels: dict[tuple[str, str], tuple[Cell, Folder]] = {}
    for folder, manifest in manifests.items():
        for cell in manifest.cells:
            key = canonical([cell.problem, cell.label, {name: cell.params.get(name) for name in cell.swept}])
            rival, source = problems.setdefault(cell.problem, (cell, folder))
            if rival.problem_hash == cell.problem_hash:
                rival, source = labels.setdefault((cell.problem, cell.label), (cell, folder))
                if set(rival.swept) == set(cell.swept):
                    rival, source = cells.setdefault(key, (cell, folder))
            if conflict := _conflict(rival, cell):
                raise InputError(
                    f"{source.path} and {folder.path} conflict on {cell.problem}, {cell.title}: {conflict}"
                )
            earlier, source = cells.get(key, (cell, folder))
            cells[key] = replace(earlier, seeds=_seeds([*earlier.seeds, *cell.seeds])), source
    return [cell for cell, _ in cells.values()]


def _check_repeated_runs(folders: Sequence[Folder]) -> int:
    """Returns how many records repeat an earlier one."""
    ids = pa.concat_tables(read_runs(folder.runs, ["run_id"]) for folder in folders)["run_id"]
    counts = pc.value_counts(ids)
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    seen: dict[str, tuple[agreement.Record, Folder]] = {}
    for folder in folders if len(repeated) else ():
        for run in filter(agreement.is_repeatable, records_with_ids(folder.runs, repeated)):
            first, source = seen.setdefault(run["run_id"], (run, folder))
            # Either may be from the later release, which records more.
            if (difference := first is not run and agreement.disagreement(first, run)) and agreement.disagreement(
                run, first
            ):
                raise InputError(
                    f"{source.path} and {folder.path} conflict on run {run['run_id']} "
                    f"({run['problem']}, {run['label']}, seed {run['seed']}): {difference}"
                )
    return len(ids) - len(counts)


def _copy_runs(folders: Sequence[Folder], target: Folder) -> set[str]:
    """Add the runs that the target lacks, and return the ids of all that it then has."""
    stored, writer = set(read_runs(target.runs, ["run_id"])["run_id"].to_pylist()), RunWriter(target.runs)
    for part in [part for folder in folders for part in parts(folder.runs)]:
        runs = read_part(part)
        rows = {run_id: row for row, run_id in enumerate(runs["run_id"].to_pylist()) if run_id not in stored}
        if rows:
            stored.update(rows)
            writer.add(runs.take(list(rows.values())))
            writer.flush()
    return stored


def _files_to_copy(folders: Sequence[Folder], leading: Folder, target: Folder) -> dict[Path, Path]:
    """The source of each plug-in and input that the target lacks, by its place there."""
    files = [(folder, path) for folder in folders for path in (folder.path / PLUGINS).glob("*.py")]
    files += [(leading, path) for path in (leading.path / INPUTS).rglob("*")]
    sources: dict[Path, Path] = {}
    for folder, path in files:
        if path.is_file():
            place = target.path / path.relative_to(folder.path)
            rival = place if place.exists() else sources.setdefault(place, path)
            if not filecmp.cmp(rival, path, shallow=False):
                raise InputError(
                    f"{rival} and {path} conflict: they have one name and different contents; move the wrong one away"
                )
    return sources


def _config_with_seeds(folder: Folder, cells: Sequence[Cell]) -> str | None:
    if not folder.config.is_file():
        return None
    with reading(folder.config):
        document, seeds = as_mapping(read_document(folder.config)), _seeds(s for cell in cells for s in cell.seeds)
    # The seeds of tuning's trials are not those that its config gives.
    if winners_folder(folder) is None and seeds:
        document["seeds"] = {"start": seeds[0], "count": len(seeds)} if isinstance(seeds, range) else list(seeds)
    return document_text(document)


class _MergePlan:
    """Making one finds any conflict, before anything is written."""

    def __init__(self, folders: Sequence[Folder], workspace: Path) -> None:
        first, name = folders[0].path, folders[0].manifest().name
        if Path(name).name != name or name.startswith("."):
            raise InputError(f"{first}: the experiment's name, {name!r}, cannot name a folder")
        self.target = Folder(workspace / name)
        existing = [self.target] if self.target.read_json("manifest.json") else []
        self.folders = list({folder.path.resolve(): folder for folder in [*existing, *folders]}.values())
        manifests = {folder: folder.manifest() for folder in self.folders}
        cells = _united_cells(manifests)
        self.repeated = _check_repeated_runs(self.folders)
        self.leading = max(manifests, key=lambda folder: len(manifests[folder].cells))
        self.config_is_whole = len(manifests[self.leading].cells) == len(cells) or bool(winners_folder(self.leading))
        self.manifest = replace(manifests[self.leading], name=name, cells=cells)
        self.config = _config_with_seeds(self.leading, cells)
        self.files = _files_to_copy(self.folders, self.leading, self.target)
        self.failures = {run_id: each for folder in self.folders for run_id, each in folder.failures().items()}

    def _describe(self) -> list[Path]:
        """Write the config and what goes with it. Returns where the target's own files went that had to give way."""
        leading, target, set_aside = self.leading, self.target, []
        files = filter(Path.is_file, (leading.path / name for name in _DESCRIPTIONS))
        contents = {target.path / file.name: file.read_bytes() for file in files}
        contents |= {target.config: self.config.encode()} if self.config else {}
        is_own = leading.path.resolve() == target.path.resolve()  # Then only the config's seeds change.
        for place, content in contents.items():
            if not is_own and place.is_file() and (old := place.read_bytes()) != content:
                name = f"{place.stem}-{hashlib.sha256(old).hexdigest()[:16]}{place.suffix}"
                set_aside.append(target.path / _REPLACED / name)
                write_atomically(set_aside[-1], old)
            write_atomically(place, content)
        return set_aside

    def carry_out(self) -> Merged:
        """The manifest comes last, so a merge that is cut off changes nothing that is shown, and can be repeated."""
        target = self.target
        with target.driven():
            stored = _copy_runs(self.folders, target)
            for place, source in self.files.items():
                write_atomically(place, source.read_bytes())
            target.write_failures({run_id: each for run_id, each in self.failures.items() if run_id not in stored})
            set_aside = self._describe()
            target.write_manifest(self.manifest)
        return Merged(target.path, len(stored), self.repeated, self.config_is_whole, set_aside)


def merge(sources: Sequence[Path], workspace: Path) -> list[Merged]:
    """Join the folders as `workspace/NAME`, with whatever is there already. After tuning, `NAME-tuned` comes along."""
    folders = [Folder(path) for path in sources]
    plans = [_MergePlan(folders, workspace)]
    if confirming := [each for each in map(winners_folder, folders) if each and each.read_json("manifest.json")]:
        plans.append(_MergePlan(confirming, workspace))
    return [plan.carry_out() for plan in plans]
