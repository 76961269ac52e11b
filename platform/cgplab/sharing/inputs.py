"""The files that an experiment read, as a bundle holds them, and its configs with their new places."""

import csv
import io
import os
import shutil
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from cgplab.errors import InputError, reading
from cgplab.experiment.document import as_list, as_mapping, document_text, read_document
from cgplab.experiment.included_files import inclusions_of
from cgplab.experiment.named_files import absolute_paths, possible_paths, with_paths
from cgplab.sharing.archive import INPUTS
from cgplab.sharing.used_columns import FILE_KEYS, is_table, with_used_columns
from cgplab.store.cell import canonical
from cgplab.store.files import write_atomically
from cgplab.store.folder import Folder
from cgplab.store.sources import SourceFile, read_sources, write_sources


def _places(groups: Iterable[Sequence[SourceFile]]) -> dict[SourceFile, str]:
    """Each file's path in the bundle, where each group gets a numbered folder."""
    places = {}
    for number, group in enumerate(groups, 1):
        paths = [Path(os.path.normpath(Path(os.sep) / file.path)) for file in group]
        root = os.path.commonpath([path.parent for path in paths])
        for file, path in zip(group, paths, strict=True):
            places[file] = f"{INPUTS}/{number}/{path.relative_to(root).as_posix()}"
    return places


def _checked_source(file: SourceFile, folder: Folder) -> Path:
    """The folder may be someone else's and name any file, so one is taken only if it has the checksum noted for it."""
    source = file.kept_copy(folder) if file.kept_copy(folder).is_file() else folder.path / file.path
    if not source.is_file():
        raise InputError(f"{source}: is gone, and the runs in {folder.path} were made with it; put it back")
    if SourceFile.at(source).sha256 != file.sha256:
        raise InputError(f"{source}: has changed since {folder.path} was run; restore it, or run the experiment again")
    return source


def _unnoted(path: object) -> InputError:
    return InputError(
        f"names {path}, of which the folder has no checksum; run the experiment once more, "
        "which keeps its runs and notes its files"
    )


def _baselines_as_csv(baselines: Sequence[dict[str, Any]]) -> bytes:
    text = io.StringIO()
    names = dict.fromkeys(name for baseline in baselines for name in baseline["values"])
    writer = csv.DictWriter(text, ["problem", "label", "seed", *names])
    writer.writeheader()
    for each in baselines:
        for row, seed in enumerate(each["seeds"]):
            values = {name: column[row] for name, column in each["values"].items()}
            writer.writerow({"problem": each["problem"], "label": each["label"], "seed": seed} | values)
    return text.getvalue().encode()


class BundledInputs:
    """Fills the folder `inputs` of a staged experiment with what the configs that it is given need."""

    def __init__(self, folder: Folder, staged: Folder, whole_tables: bool) -> None:
        self._folder, self._staged, self._whole_tables = folder, staged, whole_tables
        self._groups: dict[str, list[SourceFile]] = {}
        """Each file that the config names, with those that it names in turn."""
        for file in read_sources(folder):
            self._groups.setdefault(file.needed_by or file.path, []).append(file)
        self._places = _places(self._groups.values())
        self._sources = {file: _checked_source(file, folder) for file in self._places}
        self.new_paths = {file.path: place for file, place in self._places.items() if not file.needed_by}
        self._entries: dict[str, dict[str, Any]] = {}
        self._packed: dict[SourceFile, None] = {}
        self.columns: dict[Path, Sequence[str]] = {}
        """Of each table that was cut down."""

    def _keep(self, place: str, content: bytes) -> str:
        """Two problems may use different columns of one file, and then each gets its own."""
        wanted = self._staged.path / place
        targets = chain([wanted], (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2)))
        target = next(each for each in targets if not each.exists() or each.read_bytes() == content)
        write_atomically(target, content)
        place = target.relative_to(self._staged.path).as_posix()
        self._packed[SourceFile(path=place, sha256=SourceFile.at(target).sha256)] = None
        return place

    def _keep_table(self, given: str, columns: Sequence[str], content: bytes) -> str:
        place = self._keep(Path(self.new_paths[given].removesuffix(".gz")).with_suffix(".csv").as_posix(), content)
        self.columns[self._staged.path / place] = columns
        return place

    def _cut_down(self, entry: dict[str, Any]) -> dict[str, Any]:
        for key in FILE_KEYS:
            if key in entry and str(entry[key]) not in self.new_paths:
                raise _unnoted(entry[key])
        if (key := canonical(entry)) not in self._entries:
            try:
                self._entries[key] = with_used_columns(entry, self._folder.path, self._staged.path, self._keep_table)
            except InputError as error:
                raise InputError(f"{error}\nTo pack the tables with all their columns, add --whole-tables.") from None
        return self._entries[key]

    def _copy(self, file: SourceFile) -> None:
        place, needed_by = self._places[file], self.new_paths.get(file.needed_by or "")
        (self._staged.path / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self._sources[file], self._staged.path / place)
        self._packed[SourceFile(path=place, sha256=file.sha256, needed_by=needed_by)] = None

    def _as_it_is(self, part: Any) -> Any:
        """A part of a config with its new paths. Its files are copied, each with those that it names."""
        for path in dict.fromkeys(possible_paths(part)):
            group = self._groups.get(path, [])
            for included in inclusions_of(self._folder.path / path).paths if group else ():
                if SourceFile.at(included).sha256 not in {file.sha256 for file in group}:
                    raise _unnoted(included)
            for file in group:
                self._copy(file)
        if unknown := next(absolute_paths(part := with_paths(part, self.new_paths)), None):
            raise _unnoted(unknown)
        return part

    def _problem(self, entry: Any) -> Any:
        return self._cut_down(entry) if is_table(entry) and not self._whole_tables else self._as_it_is(entry)

    def _report(self, section: Any) -> Any:
        """Of other programs' results, the manifest has just the rows and columns that the report uses."""
        if self._whole_tables or not (baselines := self._folder.manifest().report.get("baselines")):
            return self._as_it_is(section)
        place = self._keep(f"{INPUTS}/baselines.csv", _baselines_as_csv(baselines))
        return self._as_it_is(as_mapping(section) | {"baselines": None}) | {"baselines": [place]}

    def add_config(self, path: Path) -> None:
        with reading(path):
            document = as_mapping(read_document(path))
            if path == self._folder.config:  # A plug-in may name a file by its absolute path, and the config does not.
                named = set(possible_paths(document))
                self._as_it_is([each for each in self._groups if each not in named])
            for key, value in document.items():
                if key == "problems":
                    document[key] = list(map(self._problem, as_list(value)))
                else:
                    document[key] = self._report(value) if key == "report" else self._as_it_is({key: value})[key]
        write_atomically(self._staged.path / path.name, document_text(document).encode())
        write_sources(self._staged, list(self._packed))
