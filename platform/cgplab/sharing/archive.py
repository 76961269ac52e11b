"""A bundle is a ZIP archive of a results folder. Opening one only unpacks it, and runs nothing that it holds."""

import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from cgplab.errors import InputError, gist, reading
from cgplab.store.folder import Folder
from cgplab.store.runs import expanded_bytes, parts
from cgplab.store.schema import check_version

INDEX = "bundle.json"
INPUTS = "inputs"
"""The folder, in a bundled experiment's own, of the files that its config names."""

MAX_BYTES = 2**34
MAX_FILES = 100_000
MAX_JSON_BYTES = 2**27
_MAX_INDEX_BYTES = 2**20
_DAMAGE = (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError)


def _is_plain(name: str) -> bool:
    """Whether a member's name stays inside the folder that it is unpacked into, on any system."""
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts and "\\" not in name


def _check_members(archive: zipfile.ZipFile, room: int) -> None:
    members = archive.infolist()
    if len(members) > MAX_FILES:
        raise InputError(f"has {len(members):,} files, and the limit is {MAX_FILES:,}")
    if (size := sum(member.file_size for member in members)) > min(MAX_BYTES, room):
        raise InputError(f"unpacks to {size:,} bytes; the limit is {MAX_BYTES:,}, and the disk has {room:,} free")
    for member in members:
        if not _is_plain(member.filename):
            raise InputError(f"holds {member.filename!r:.100}, which lies outside the bundle")
        # Under any other method, `zipfile` fills the memory before it finds that a member exceeds its declared size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"holds {member.filename!r:.100}, which is compressed by another method than deflate")
        if PurePosixPath(member.filename).suffix == ".json" and member.file_size > MAX_JSON_BYTES:
            raise InputError(f"its {member.filename!r:.100} is over the limit of {MAX_JSON_BYTES:,} bytes for JSON")


def _check_runs(workspace: Path) -> None:
    """Parquet is compressed in its turn."""
    size = 0
    for part in (part for runs in workspace.rglob("runs") for part in parts(runs)):
        if (size := size + expanded_bytes(part)) > MAX_BYTES:
            raise InputError(f"{workspace}: its runs expand to more than the limit of {MAX_BYTES:,} bytes")


def _experiment_name(archive: zipfile.ZipFile) -> str:
    if INDEX not in archive.namelist() or archive.getinfo(INDEX).file_size > _MAX_INDEX_BYTES:
        raise InputError("was not written by `cgplab bundle`; unpack it, and give the experiment's folder")
    with archive.open(INDEX) as file:
        content = file.read(_MAX_INDEX_BYTES)
    try:
        index = json.loads(content)
        version, name = int(index["format_version"]), index["experiment"]
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise InputError(f"its {INDEX} is damaged") from None
    check_version(version, INDEX)
    if not (isinstance(name, str) and _is_plain(name)):
        raise InputError(f"its {INDEX} is damaged")
    return name


def is_bundle(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_members(archive, MAX_BYTES)
            return bool(_experiment_name(archive))
    except (InputError, EOFError, *_DAMAGE):
        return False


def _unpack(path: Path, workspace: Path) -> str:
    """Returns the experiment's name. `zipfile` writes plain files only, even for a member that claims to be a link."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_members(archive, shutil.disk_usage(workspace).free)
            name = _experiment_name(archive)
            archive.extractall(workspace)
    except _DAMAGE as error:
        raise InputError(f"is neither a folder of results nor a whole bundle ({gist(error)})") from None
    return name


@contextmanager
def opened(path: Path) -> Iterator[Folder]:
    """The results in a folder or in a bundle. A bundle is unpacked into a temporary folder meanwhile."""
    if not path.is_file():
        yield Folder(path)
        return
    with tempfile.TemporaryDirectory(prefix="cgplab-bundle-") as scratch:
        with reading(path):
            name = _unpack(path, Path(scratch))
        try:
            _check_runs(Path(scratch))
            yield Folder(Path(scratch) / name)
        except InputError as error:
            raise InputError(str(error).replace(scratch, str(path))) from None
