"""Truth tables in the PLA, PLU, TT and .truth formats; docs/circuits.md has their rules."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.tasks.truth_table import TruthTable
from cgplab.errors import InputError, check_size, reading
from cgplab.problems.families import MAX_INPUTS, bits

SUFFIXES = (".pla", ".plu", ".tt", ".truth")
MAX_OUTPUTS = 1024
MAX_BITS = 2**26
MAX_BYTES = 2**27
MAX_LINES = 2**22
_MAX_COVERED_BYTES = 2**30
_MAX_PACKED_WORDS = 2**22

_IGNORED = {".model", ".name", ".label"}
_TYPES = ("f", "fd", "fr", "fdr")
_SYNONYMS = str.maketrans("243xX", "-1~--", " \t|,;\xa0")
_TRUTH_SYNONYMS = str.maketrans("xX", "--", " \t\xa0\x1a")


@dataclass
class _File:
    keywords: dict[str, tuple[int, list[str]]] = field(default_factory=dict)
    """The line number and the words after each keyword."""
    numbers: list[int] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)

    def count(self, keyword: str, most: int) -> int:
        if keyword not in self.keywords:
            raise InputError(f"has no {keyword} line")
        number, words = self.keywords[keyword]
        if len(words) != 1 or not re.fullmatch("[0-9]{1,18}", words[0]):
            raise InputError(f"line {number}: {keyword} needs one whole number")
        if keyword != ".p" and not 1 <= int(words[0]) <= most:
            raise InputError(f"line {number}: {keyword} is {words[0]}, and the limits are 1 and {most:,}")
        return int(words[0])

    def names(self, keyword: str, count: int) -> tuple[str, ...]:
        number, names = self.keywords.get(keyword, (0, []))
        if number and (len(names) != count or len(set(names)) != count):
            raise InputError(f"line {number}: {keyword} needs {count} different names, and has {len(set(names))}")
        return tuple(names)

    def check_not_cut_short(self) -> None:
        if ".p" in self.keywords and (promised := self.count(".p", 0)) > len(self.rows):
            raise InputError(
                f"line {self.numbers[-1]}: ends after {len(self.rows)} of {promised} rows; is it truncated?"
            )

    def join_wrapped_rows(self, width: int) -> None:
        """A short line goes on in the next ones, if together they make exactly one row."""
        lengths = [len(row.translate(_SYNONYMS)) for row in self.rows]
        numbers, rows, start = [], [], 0
        while start < len(lengths):
            end, length = start + 1, lengths[start]
            while length < width and end < len(lengths):
                end, length = end + 1, length + lengths[end]
            end = end if length == width else start + 1
            numbers.append(self.numbers[start])
            rows.append(" ".join(self.rows[start:end]))
            start = end
        self.numbers, self.rows = numbers, rows


def _split(text: str) -> _File:
    file = _File()
    for number, whole in enumerate(text.split("\n"), 1):
        line = whole.partition("#")[0].strip(" \t,;\xa0\x1a")
        if not line:
            continue
        if ".e" in file.keywords:
            raise InputError(f"line {number}: follows the closing .e")
        if line[0] != ".":
            is_title = not file.keywords and any(letter.isalpha() for letter in line)
            if not is_title:
                file.numbers.append(number)
                file.rows.append(line)
            continue
        keyword, *words = line.split(maxsplit=MAX_OUTPUTS + 1)
        keyword = {".end": ".e", ".t": ".p"}.get(keyword.lower(), keyword.lower())
        if keyword not in {".i", ".o", ".p", ".e", ".ilb", ".ob", ".type"} | _IGNORED:
            raise InputError(f"line {number}: {keyword} is not supported; only plain two-valued tables are")
        if keyword in file.keywords and keyword not in _IGNORED:
            raise InputError(f"line {number}: {keyword} is given twice")
        file.keywords[keyword] = number, words
    return file


def _characters(file: _File, inputs: int, outputs: int) -> tuple[Array, Array]:
    rows = [row.translate(_SYNONYMS) for row in file.rows]
    valid = re.compile(f"[01-]{{{inputs}}}[01~-]{{{outputs}}}")
    for number, row, written in zip(file.numbers, rows, file.rows, strict=True):
        if not valid.fullmatch(row):
            raise InputError(
                f"line {number}: expected {inputs} inputs and {outputs} outputs of 0, 1 or -, not {written[:60]!r}"
            )
    table = np.frombuffer("".join(rows).encode(), "S1").reshape(len(rows), inputs + outputs)
    return table[:, :inputs], table[:, inputs:]


def _covered(cubes: Array, marked: Array) -> Array:
    """For each row of the full table, the outputs that some cube over it marks."""
    inputs, marks = cubes.shape[1], np.packbits(marked, axis=1)
    table = np.zeros((2**inputs, marks.shape[1]), np.uint8)
    wide = (cubes == b"-").any(axis=1)
    np.bitwise_or.at(table, (cubes[~wide] == b"1") @ (1 << np.arange(inputs)), marks[~wide])
    axes = table.reshape(*[2] * inputs, -1)
    for i in np.flatnonzero(wide & marked.any(axis=1)):
        axes[tuple(slice(None) if bit == b"-" else int(bit) for bit in cubes[i, ::-1])] |= marks[i]
    return np.unpackbits(table, axis=1, count=marked.shape[1]).view(bool)


def _pattern(row: Array) -> str:
    return "".join("01"[bit] for bit in row.tolist())


def _cubes(file: _File, inputs: int, outputs: int, row_by_row: bool) -> tuple[Array, Array, Array]:
    number, words = file.keywords.get(".type", (0, ["fdr" if row_by_row else "fd"]))
    if (kind := " ".join(words).lower()) not in _TYPES:
        raise InputError(f"line {number}: .type must be one of {', '.join(_TYPES)}")
    if not row_by_row:
        file.join_wrapped_rows(inputs + outputs)
    cubes, marks = _characters(file, inputs, outputs)
    if (2 ** (cubes == b"-").sum(axis=1)).sum() * -(-outputs // 8) > _MAX_COVERED_BYTES:
        raise InputError(f"its rows overlap too much: written out, they pass the limit of {_MAX_COVERED_BYTES:,} bytes")
    rows = bits(np.arange(2**inputs), inputs)
    if row_by_row and not (named := _covered(cubes, np.ones((len(cubes), 1), bool))).all():
        absent = _pattern(rows[named.argmin()])
        raise InputError(f"line {file.numbers[-1]}: ends with no row for the inputs {absent}; is it truncated?")
    if ".e" not in file.keywords:  # .p is only a hint, but too few rows and no end are two signs at once.
        file.check_not_cut_short()
    on = _covered(cubes, marks == b"1")
    care = ~_covered(cubes, marks == b"-") if "d" in kind else np.ones_like(on)
    if "r" in kind:
        off = _covered(cubes, marks == b"0")
        for row, output in np.argwhere(on & off)[:1]:
            over = ((cubes == b"-") | ((cubes == b"1") == rows[row])).all(axis=1)
            first, second = sorted(file.numbers[(over & (marks[:, output] == mark)).argmax()] for mark in (b"0", b"1"))
            raise InputError(
                f"line {second}: contradicts line {first} on output {output} for the inputs {_pattern(rows[row])}"
            )
        care &= on | off
    return rows, on, care


def _word_width(words: Array, inputs: int) -> int:
    """Words have 16 bits if none is larger, and their inputs count through rows or include the row of zeros.

    Otherwise their empty upper halves may be that row, in a table that lists only a few.
    """
    given = words[:, :inputs]
    is_short = words.max() < 2**16 and ((given == 0xAAAA).any() or (np.bitwise_or.reduce(given, axis=1) < 0xFFFF).any())
    return min(16 if is_short else 32, 2**inputs)


def _packed_words(file: _File, inputs: int, outputs: int) -> tuple[Array, Array, Array]:
    if len(file.rows) * (inputs + outputs) > _MAX_PACKED_WORDS:
        raise InputError(f"its {len(file.rows):,} lines pass the limit of {_MAX_PACKED_WORDS:,} words")
    lines = [re.split(r"[\s,;]+", row, maxsplit=inputs + outputs) for row in file.rows]
    for number, words in zip(file.numbers, lines, strict=True):
        if len(words) != inputs + outputs or not all(re.fullmatch("[0-9]{1,10}", w) and int(w) < 2**32 for w in words):
            raise InputError(f"line {number}: expected {inputs + outputs} whole numbers below 2^32")
    file.check_not_cut_short()
    packed = np.array([[int(word) for word in words] for words in lines])
    width = _word_width(packed, inputs)
    if len(lines) > (most := file.count(".p", 0) if ".p" in file.keywords else 2**inputs // width):
        raise InputError(f"line {file.numbers[most]}: is one more than the table's {most} lines")
    table = bits(packed.ravel(), width)
    table = table.reshape(len(lines), -1, width).transpose(0, 2, 1).reshape(-1, inputs + outputs)
    _, first, inverse = np.unique(table[:, :inputs] @ (1 << np.arange(inputs)), return_index=True, return_inverse=True)
    for row in np.flatnonzero((table != table[first[inverse]]).any(axis=1))[:1]:
        number, pattern = file.numbers[row // width], _pattern(table[row, :inputs])
        raise InputError(f"line {number}: gives the inputs {pattern} a second, different output")
    return table[first, :inputs], table[first, inputs:], np.ones((len(first), outputs), bool)


def _lines_of_outputs(text: str) -> tuple[Array, Array, Array]:
    """The format of ABC and the IWLS contests: a line for each output, whose last character is row 0."""
    numbered = ((number, line.partition("#")[0].strip()) for number, line in enumerate(text.split("\n"), 1))
    lines = {number: marks for number, line in numbered if (marks := line.translate(_TRUTH_SYNONYMS))}
    if not lines:
        raise InputError("is empty")
    rows = len(next(iter(lines.values())))
    for number, line in lines.items():
        if stray := re.search("[^01-]", line):
            raise InputError(f"line {number}: expected only 0, 1 and x, not {stray[0]!r}")
        if len(line) != rows or rows.bit_count() != 1 or not 2 <= rows <= 2**MAX_INPUTS:
            wanted = f"{rows:,}, as the first" if len(line) != rows else f"a power of two from 2 to {2**MAX_INPUTS:,}"
            raise InputError(f"line {number}: has {len(line):,} characters, and needs {wanted}")
    if len(lines) > (most := min(MAX_OUTPUTS, MAX_BITS // rows)):
        raise InputError(f"has {len(lines):,} outputs, and the limit is {most:,}")
    table = np.frombuffer("".join(lines.values()).encode(), "S1").reshape(len(lines), rows)[:, ::-1].T
    return bits(np.arange(rows), rows.bit_length() - 1), table == b"1", table != b"-"


def _with_keywords(text: str, suffix: str) -> TruthTable:
    file = _split(text)
    inputs = file.count(".i", MAX_INPUTS)
    outputs = file.count(".o", min(MAX_OUTPUTS, MAX_BITS >> inputs))
    if not file.rows and not (suffix == ".pla" and ".p" in file.keywords and file.count(".p", 0) == 0):
        raise InputError("has no rows; is it truncated?")
    rows = _packed_words(file, inputs, outputs) if suffix == ".plu" else _cubes(file, inputs, outputs, suffix == ".tt")
    return TruthTable.from_rows(*rows, file.names(".ilb", inputs), file.names(".ob", outputs))


def read_truth_table(path: Path) -> TruthTable:
    with reading(path):
        check_size(path, MAX_BYTES)
        text, suffix = path.read_text(encoding="utf-8-sig"), path.suffix.lower()
        if (lines := text.count("\n")) > MAX_LINES:
            raise InputError(f"has {lines:,} lines, and the limit is {MAX_LINES:,}")
        table = TruthTable.from_rows(*_lines_of_outputs(text)) if suffix == ".truth" else _with_keywords(text, suffix)
        if not table.bits:
            raise InputError("every output is a don't-care, so there is nothing to search for")
        return table
