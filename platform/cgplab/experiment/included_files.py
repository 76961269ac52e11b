"""The files that a Verilog file reads through `include, $readmemh and $readmemb, as far as its text tells."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from cgplab.errors import check_size, reading
from cgplab.readers.circuits.wiring import MAX_BYTES

_SUFFIXES = (".v", ".sv")
# Escaped names, strings and comments are matched in one pass, since each may hold the marks of another.
_TOKEN = re.compile(r'\\\S*|"(?P<string>(?:\\.|[^"\\])*)"?|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_NAMED_FILE = re.compile(r'`include\s*"(?P<source>[^"\\\n]+)"|\$readmem[hb]\s*\(\s*"(?P<memory>[^"\\\n]+)"\s*,')
# Macros can also put these words together from pieces.
_MAY_READ = re.compile(r"`include|\$readmem|``|\$(?:r|re|rea|read|readm|readme)?(?!\w)")


class Inclusions(NamedTuple):
    paths: list[Path]
    are_certain: bool
    """Whether no other file can be read: each name is written out, stands for a file, and climbs no folder."""


def _without_comments(text: str) -> str:
    return _TOKEN.sub(lambda token: " " if token[0].startswith("/") else token[0], text)


def inclusions_of(top: Path) -> Inclusions:
    """There are none for a file of another sort. A name counts from the top file, and from the file that has it.

    Where a parameter or a macro names a file, every string counts that is the name of one.
    """
    sources = [top] if top.suffix.lower() in _SUFFIXES and os.path.isfile(top) else []  # noqa: PTH113
    found, strings, has_computed_names, has_vague_names = dict[Path, None](), list[Path](), False, False

    def files_named(name: str, source: Path) -> list[Path]:
        places = dict.fromkeys(Path(os.path.normpath(each.parent / name)) for each in (top, source))
        return list(filter(os.path.isfile, places))  # Unlike Path's, it takes any text.

    for source in sources:  # The list grows meanwhile.
        with reading(source):
            check_size(source, MAX_BYTES)
            text = _without_comments(source.read_text(encoding="utf-8", errors="replace"))
        has_computed_names |= len(_MAY_READ.findall(text)) > len(_NAMED_FILE.findall(text))
        strings += [path for each in _TOKEN.finditer(text) if each["string"] for path in files_named(each[1], source)]
        for named in _NAMED_FILE.finditer(text):
            files = files_named(name := named["source"] or named["memory"], source)
            has_vague_names |= not files or ".." in Path(name).parts
            sources += [path for path in files if named["source"] and path not in sources]
            found |= dict.fromkeys(files)
    found |= dict.fromkeys(strings if has_computed_names else ())
    return Inclusions(list(found), not (has_computed_names or has_vague_names))
