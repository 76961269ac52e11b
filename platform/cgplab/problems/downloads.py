"""Published data sets, which are downloaded on first use and then read from a cache."""

import os
import time
from pathlib import Path

from cgplab.errors import InputError, gist

HOST = "https://raw.githubusercontent.com"
LARGE_FILE_HOST = "https://media.githubusercontent.com/media"
"""Where GitHub serves the files that a repository keeps in Git LFS. `HOST` has only pointers to those."""

_PAUSES = (1, 4)
"""The seconds before each further try."""
_PASSING = (408, 429)


def _retrieved(url: str, checksum: str | None, path: Path) -> Path:
    """A broken connection, a busy server or a file that arrives damaged gets further tries; a refusal does not."""
    import pooch

    pauses = list(_PAUSES)
    while True:
        try:
            return Path(pooch.retrieve(url, checksum, path.name, path.parent))
        except (OSError, ValueError) as error:
            status = getattr(getattr(error, "response", None), "status_code", 500)
            if not pauses or (status < 500 and status not in _PASSING) or isinstance(error, PermissionError):
                raise
        time.sleep(pauses.pop(0))


def downloaded(name: str, file: str, place: str, checksum: str | None, is_in_lfs: bool = False) -> Path:
    """The cached `file` of the problem `name`. `place` is a repository, a commit and a path; `checksum` a SHA-256."""
    import pooch

    path = Path(os.environ.get("CGPLAB_DATA") or pooch.os_cache("cgplab")) / file
    url = f"{LARGE_FILE_HOST if is_in_lfs else HOST}/{place}"
    if checksum and path.is_file() and pooch.file_hash(str(path)) != checksum:
        raise InputError(f"{path} is not the published {name} data; remove it, or use it as {{file: …}}")
    try:
        return _retrieved(url, checksum, path)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name} could not be downloaded; save {url} as {path}, or set CGPLAB_DATA to a folder with {file} "
            f"({gist(error).partition(':')[0]})"
        ) from None
