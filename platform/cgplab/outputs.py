"""The files that a user names for a command to write.

A command replaces only a file of the sort that it writes, and finds out that it cannot write before it starts to work.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from cgplab.errors import InputError
from cgplab.store.files import replacing


@dataclass(frozen=True)
class OutputFile:
    """A place for a command's result. Making one checks it, so make it before the work."""

    path: Path
    sort: str
    """What the command writes, as in "a model"."""
    is_of_sort: Callable[[Path], bool]
    """Whether a file that is there already is such a thing."""

    def __post_init__(self) -> None:
        self._check()

    @property
    def _target(self) -> Path:
        """Where a symbolic link leads, so that the link itself stays."""
        return Path(os.path.realpath(self.path))

    def _check(self) -> None:
        target = self._target
        try:
            if self.path.is_dir():
                raise InputError(f"{self.path}: is a folder; give a file's name")
            if self.path.exists() or target.is_symlink():
                if not target.is_file() or (target.stat().st_size and not self.is_of_sort(target)):
                    raise InputError(f"{self.path}: is not {self.sort}, so it is left as it is; give another name")
                target.open("r+b").close()
            tempfile.TemporaryFile(dir=next(folder for folder in target.parents if folder.exists())).close()
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}") from None

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        """A file whose content takes the old one's place once it is whole."""
        self._check()  # Something else may have come here during the work.
        target = self._target
        if not target.exists() or target.stat().st_nlink == 1:
            with replacing(target) as file:
                yield file
            return
        with tempfile.TemporaryFile(dir=target.parent) as whole:  # A new file would part from the other hard links.
            yield whole
            whole.seek(0)
            with target.open("wb") as file:
                shutil.copyfileobj(whole, file)

    def write(self, content: bytes | memoryview) -> None:
        with self.writing() as file:
            file.write(content)
