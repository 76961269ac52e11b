"""What a results folder knows of the files behind its runs: every version of a plug-in, and the data's checksums."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from cgplab.errors import InputError, reading
from cgplab.store.files import write_atomically
from cgplab.store.folder import Folder

RECORD = "sources.json"
PLUGINS = "plugins"


class SourceFile(BaseModel, frozen=True):
    """A file that the experiment read when it was last run."""

    path: str
    sha256: str
    needed_by: str | None = None
    """The plug-in or Verilog file that names this file, and looks for it relative to itself."""

    @classmethod
    def at(cls, path: Path, needed_by: Path | None = None) -> "SourceFile":
        with reading(path), path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(path=str(path), sha256=checksum, needed_by=str(needed_by) if needed_by else None)

    def kept_copy(self, folder: Folder) -> Path:
        """Where the folder keeps this version, if it is a plug-in."""
        return folder.path / PLUGINS / Path(f"{Path(self.path).stem}-{self.sha256[:16]}.py").name


def keep_sources(folder: Folder, plugins: Mapping[Path, str], data: Sequence[SourceFile]) -> None:
    """Copy the plug-ins' texts into the folder, beside their earlier versions, and note which files are in use now."""
    files = list(data)
    for path, text in plugins.items():
        files.append(SourceFile(path=str(path), sha256=hashlib.sha256(text.encode()).hexdigest()))
        write_atomically(files[-1].kept_copy(folder), text.encode())
    write_sources(folder, files)


def write_sources(folder: Folder, files: Sequence[SourceFile]) -> None:
    if files:
        folder.write_json(RECORD, {"files": [file.model_dump(exclude_none=True) for file in files]})
    else:
        (folder.path / RECORD).unlink(missing_ok=True)


def read_sources(folder: Folder) -> list[SourceFile]:
    try:
        return TypeAdapter(list[SourceFile]).validate_python((folder.read_json(RECORD) or {}).get("files", []))
    except ValidationError:
        raise InputError(
            f"{folder.path / RECORD}: is damaged; run the experiment again, which keeps its runs"
        ) from None
