"""What must be known of Verilog before Yosys elaborates it: its modules, and what in it only serves a simulator."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from cgpcore.runs.settings import nearest
from cgplab.errors import InputError

NAME = r"\\\S+|[A-Za-z_][\w$]*"

_SWITCH = r"/\*\s*(?:synopsys|synthesis)\s+translate_{}\s*\*/"
_NO_CODE = re.compile(
    rf'(\\\S+)|{_SWITCH.format("off")}.*?(?:{_SWITCH.format("on")}|\Z)|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"', re.DOTALL
)
_MODULE = re.compile(
    rf"\\\S+|(?P<top>\(\*\s*top\b[^*]*\*\)\s*)?(?<![\w$])(?:module\s+(?P<name>{NAME})|(?P<end>endmodule)(?![\w$]))"
)
_INSTANCE = re.compile(rf"(?<![\w$.])((?>{NAME}))(?=\s*#|\s+(?>{NAME})\s*[(\[])")
_FOR_SIMULATORS = re.compile(
    r"\\\S+|(?<![\w$])(?:(?P<task>\$(?:f?(?:display|write|strobe|monitor)[bho]?|info|warning|error|fatal|finish|stop"
    r"|dump[a-z]+))(?![\w$])|(?P<check>assert|assume)\b\s*+(?P<property>property)?\s*+(?:final|#0)?\s*+(?=\())"
    r"(?P<rest>[^;]*+;)"
)


def _blank(text: str) -> str:
    return re.sub(".", " ", text)


def _has_outputs(body: str) -> bool:
    """A module with no ports may still have tasks with outputs."""
    return not re.match(r"\s*(\(\s*\))?\s*;", body) and bool(re.search(r"\b(output|inout)\b", body))


class VerilogText:
    """The text of a file and of all that it includes, after the preprocessor."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.code = _NO_CODE.sub(lambda match: match[1] or _blank(match[0]), text)
        """The same with blanks for comments and strings."""
        if re.search(r'import\s+"DPI', text):  # Yosys would call the function while it reads the file.
            raise InputError("imports a function of C through DPI, which is not run; write the function in Verilog")

    def for_synthesis(self) -> str:
        """With no task that prints or stops, and with assertions that always hold. Every line keeps its number."""
        parts, done = list[str](), 0
        for match in _FOR_SIMULATORS.finditer(self.code):
            if match["task"] or (match["check"] and not re.search(r"\bbegin\b", match["rest"])):
                statement = f"assert {match['property'] or ''} (1);" if match["check"] else ";"
                parts += self._text[done : match.start()], statement, "\n" * match[0].count("\n")
                done = match.end()
        return "".join([*parts, self._text[done:]])

    def _modules(self) -> Iterator[tuple[str, slice, bool]]:
        """The name of each, the place of its code, and whether it has the attribute `top`."""
        head = None
        for match in _MODULE.finditer(self.code):
            if match["name"]:
                head = match
            elif match["end"] and head:
                yield head["name"].removeprefix("\\"), slice(head.end(), match.start()), bool(head["top"])

    @cached_property
    def bodies(self) -> dict[str, str]:
        return {name: self.code[place] for name, place, _ in self._modules()}

    def changed(self, module: str, replacements: Sequence[tuple[int, int, str]]) -> "VerilogText":
        """With other texts between these places in the code of a module. Every line keeps its number."""
        text, offset = self._text, {name: place.start for name, place, _ in self._modules()}[module]
        for start, end, new in reversed(replacements):
            lines = "\n" * text.count("\n", offset + start, offset + end)
            text = f"{text[: offset + start]} {new} {lines}{text[offset + end :]}"
        return VerilogText(text)

    def top(self, given: str | None) -> str:
        """The one module with outputs that no other such module uses. A test bench has none, and does not count."""
        if given is not None:
            name = given if given in self.bodies else given.removeprefix("\\").strip()
            if name not in self.bodies:
                raise InputError(f"has no module {name[:60]!r}; {nearest(name, list(self.bodies))}")
            return name
        circuits = {name: body for name, body in self.bodies.items() if _has_outputs(body)}
        if not circuits:
            raise InputError("has no module with an output")
        if len(circuits) == 1:
            return next(iter(circuits))
        used = {
            part
            for name, body in circuits.items()
            for match in _INSTANCE.finditer(body)
            if (part := match[1].removeprefix("\\")) != name
        }
        marked = [name for name, _, is_marked in self._modules() if is_marked]
        tops = marked or [name for name in circuits if name not in used] or list(circuits)
        if len(tops) > 1:
            raise InputError(
                f"has {len(tops)} modules that no other uses ({', '.join(tops)[:300]}); "
                "choose one with --top, or with the key top in a config"
            )
        return tops[0]
