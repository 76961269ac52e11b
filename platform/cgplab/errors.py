"""What cgplab tells its user on standard error."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PASSWORD = re.compile(r"(://[^/\s:]*:)\S*(@)|(password=)[^&\s]*", re.IGNORECASE)


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the cause and, where there is one, the remedy.

    Example:
        >>> try:
        ...     cgplab.load("nowhere")
        ... except cgplab.InputError as error:
        ...     print(error)
    """


def without_password(text: object) -> str:
    return _PASSWORD.sub(lambda match: f"{match[1] or match[3]}***{match[2] or ''}", str(text))


def gist(error: BaseException) -> str:
    """The first line of a library's error, safe to show."""
    return without_password(str(error).strip().partition("\n")[0] or type(error).__name__)[:300]


def say(message: str) -> None:
    with suppress(OSError):  # A closed terminal must not end the work.
        print(without_password(message), file=sys.stderr, flush=True)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong while it is read."""
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def check_size(path: Path, limit: int) -> None:
    if (size := path.stat().st_size) > limit:
        raise InputError(f"has {size:,} bytes, and the limit is {limit:,}")
    if not path.is_file():
        raise InputError("is not a file")
