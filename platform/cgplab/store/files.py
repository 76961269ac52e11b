"""Writing a file so that a crash or a full disk leaves the old one whole."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from cgplab.errors import InputError


@contextmanager
def replacing(path: Path, staging: Path | None = None) -> Iterator[BinaryIO]:
    """A temporary file that takes the place of `path` at the end, with its mode and its owner.

    It lies in the folder `staging`, which defaults to the file's own.
    """
    temporary = (staging or path.parent) / f".{path.name[:48]}.{os.getpid()}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("wb") as file:
                with suppress(FileNotFoundError, PermissionError):  # A new file, or one that is someone else's.
                    old = path.stat()
                    temporary.chmod(stat.S_IMODE(old.st_mode))
                    os.chown(temporary, old.st_uid, old.st_gid)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def write_atomically(path: Path, content: bytes | memoryview, staging: Path | None = None) -> None:
    with replacing(path, staging) as file:
        file.write(content)
