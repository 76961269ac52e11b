"""Setting the parameters of a Verilog module, by writing their values in place of the defaults.

Yosys's own option for that makes every number unsigned, which changes what a comparison or a loop means.
"""

import re
from collections.abc import Iterator, Sequence

from cgpcore.runs.settings import nearest
from cgplab.errors import InputError
from cgplab.readers.circuits.verilog_text import NAME

_SETTING = re.compile(
    r"\s*(?P<name>[A-Za-z_][\w$]*)\s*=\s*(?:(?P<number>-?(?:[0-9][0-9_]*(?:\.[0-9]+)?|[0-9]*'[sS]?[bodhBODH][0-9a-fA-F_]+))"
    r'|(?P<quote>"?)(?P<word>\w+)(?P=quote))\s*',
    re.ASCII,
)
_TOKEN = re.compile(rf"{NAME}|\S")


def values_of(settings: Sequence[str]) -> dict[str, str]:
    """From texts such as `W=8`, each value as Verilog writes it. A word is a string."""
    values = {}
    for setting in (part for each in settings for part in each.split(",")):
        if not (found := _SETTING.fullmatch(setting)):
            raise InputError(f"`parameter` expects a name and a number or a word, as in W=8, not {setting[:60]!r}")
        if found["name"] in values:
            raise InputError(f"`parameter` sets {found['name'][:60]!r} twice")
        values[found["name"]] = found["number"] or f'"{found["word"]}"'
    return values


def _defaults(code: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each parameter in the code of a module, and where its default starts and ends."""
    depth, own_depth, name, start = 0, 1 if code.lstrip().startswith("#") else None, "", None
    for token in _TOKEN.finditer(code):
        text = token[0]
        if depth == own_depth:
            if text in ",;)" and start is not None:
                yield name, (start, token.start())
                start = None
            elif text == "=" and start is None:
                start = token.end()
            elif start is None and re.match(NAME, text):
                name = text
            own_depth = None if text in (";", ")", "localparam") else own_depth
        own_depth = depth if text == "parameter" else own_depth
        depth += (text in "([{") - (text in ")]}")


def replacements(code: str, values: dict[str, str]) -> list[tuple[int, int, str]]:
    """The places in the code of a module that are to hold these values, in their order."""
    places = dict(reversed([*_defaults(code)]))
    for name in values:
        if name not in places:
            others = nearest(name, sorted(places)) if places else "it has none"
            raise InputError(f"its top module has no parameter {name[:60]!r}; {others}")
    return sorted((*places[name], value) for name, value in values.items())
