"""Writing a file so that a crash or a full disk leaves the old one whole."""

import os
from pathlib import Path

from cgplab.errors import InputError


def write_atomically(path: Path, content: bytes | memoryview, staging: Path | None = None) -> None:
    """The temporary file goes into the folder `staging`, which defaults to the file's own."""
    temporary = (staging or path.parent) / f".{path.name}.{os.getpid()}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
