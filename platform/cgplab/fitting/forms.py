"""What `fit` makes of the options for a form."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cgpcore.expressions.forms import gaps_in, written_target
from cgplab.readers.tables.options import TableOptions


def with_defaults_for(form: str | None, options: TableOptions) -> TableOptions:
    """A form may name its target. No rows are held out where nothing is searched for, or where groups need them all."""
    if form and (target := written_target(form)) not in (None, "y") and not options.targets:
        options = replace(options, target=target)
    is_whole = form not in (None, "none") and not gaps_in(form or "")
    has_groups = options.group is not None and options.time is None
    is_open = options.test_fraction is None and options.test_file is None
    return replace(options, test_fraction=0.0) if is_open and (is_whole or has_groups) else options


def as_setting(given: Any) -> Any:
    """`guess` or `bounds` as text, from a repeated option or from a dictionary of numbers or of pairs."""

    def written(value: Any) -> str:
        is_pair = isinstance(value, tuple | list)
        return ":".join("" if end is None else str(end) for end in value) if is_pair else str(value)

    if isinstance(given, Mapping):
        given = [f"{name}={written(value)}" for name, value in given.items()]
    return (",".join(map(str, given)) or "none") if isinstance(given, list) else given
