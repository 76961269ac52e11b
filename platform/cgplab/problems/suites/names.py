"""From the name of a suite, or of one of its members, to tasks."""

import re
from collections.abc import Callable
from functools import cache

from cgpcore.tasks.task import Task
from cgplab.problems.suites import classic, feynman, gbfs, published_tables
from cgplab.problems.suites.listings import listed
from cgplab.problems.suites.published_tables import PMLB_PREFIX

_MAKERS: dict[str, Callable[[str], Task]] = {
    **dict.fromkeys(classic.SUITES, classic.task_of),
    "feynman": feynman.task_of,
    "strogatz": published_tables.strogatz_task,
    "pmlb": published_tables.pmlb_task,
    "gbfs": gbfs.task_of,
}


@cache
def suites() -> dict[str, list[str]]:
    """The names of each suite's members."""
    published = {"strogatz": list(listed("strogatz")), "pmlb": [PMLB_PREFIX + name for name in listed("pmlb")]}
    return classic.SUITES | {"feynman": list(listed("feynman"))} | published | gbfs.SUITES


def _known_names() -> list[str]:
    return [*suites(), *(member for members in suites().values() for member in members)]


def _letters_and_numbers(name: str) -> tuple[str, ...]:
    """What `Nguyen-7`, `nguyen_7` and `nguyen7` have in common."""
    return tuple(re.findall(r"[^\W\d_]+|\d+", name.casefold())) if re.fullmatch(r"[\w .-]+", name) else ()


@cache
def _spellings() -> dict[tuple[str, ...], str]:
    return {_letters_and_numbers(name): name for name in _known_names()}


def members_named(name: str) -> list[str]:
    """A suite's members, or the one member of that name, as they are usually spelled; none for any other name."""
    if known := _spellings().get(_letters_and_numbers(name)):
        return suites().get(known, [known])
    if table := re.fullmatch(r"pmlb[-_](\w[\w.+]{0,90})", name, re.IGNORECASE | re.ASCII):
        return [PMLB_PREFIX + table[1]]
    return [member] if (member := gbfs.member_named(name)) else []


def _suite_of(member: str) -> str:
    return re.split("[-_]", member)[0]


def suite_meant(name: str) -> str | None:
    """The suite with whose name a mistyped member's begins."""
    first = re.split("[^a-z]", name.lower())[0]
    return first if first in _MAKERS else None


def suites_with(member: str) -> list[str]:
    """A width or a table beyond the published ones counts as part of its suite too."""
    return [suite for suite, members in suites().items() if member in members or suite == _suite_of(member)]


def task_of(member: str) -> Task:
    return _MAKERS[_suite_of(member)](member)
