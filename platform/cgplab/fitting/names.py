"""How `fit` lists the names that it read."""

from collections.abc import Sequence

from cgplab.models.export.names import printable
from cgplab.reporting.notation import counted

_NAMES_LISTED = 50


def counted_names(names: Sequence[str], thing: str) -> str:
    more = ", …" if len(names) > _NAMES_LISTED else ""
    return f"{counted(len(names), thing)}: {', '.join(map(printable, names[:_NAMES_LISTED]))}{more}"
