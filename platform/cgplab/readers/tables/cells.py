"""What one column of a table holds: numbers, Booleans, a few categories, or something that no formula can use."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgplab.readers.tables.missing_codes import find_codes, spelled
from cgplab.readers.tables.numerals import MISSING, NUMBER, QUANTITY, plain_number
from cgplab.readers.tables.units import dimensions

MOST_CATEGORIES = 12

_BOOLEANS = {"false": 0.0, "true": 1.0, "no": 0.0, "yes": 1.0}
_DATE = r"\d{1,4}[-./]\d\d?[-./]\d{1,4}([T ].*)?|\d{4}-\d\d|\d\d?:\d\d.*"
_BOUND = r"[<>≤≥~≈]=?\s?-?[0-9][0-9.,]*"
UNCERTAIN = r"\(?[-+−]?[0-9.,]+([eE][-+]?[0-9]+)?\s*((±|\+/?-)\s*[0-9.].*|\([0-9.,]+\))"
_ORDINALS = {"st", "nd", "rd", "th", "AM", "PM"}
_SAMPLE = 2000


class Content(StrEnum):
    NUMBERS = "numbers"
    BOOLEANS = "Booleans"
    CATEGORIES = "categories"
    DATES = "dates"
    TEXT = "free text"
    NOTHING = "no values"


@dataclass(frozen=True)
class Cells:
    series: Any
    decimal: str
    stated: tuple[str, ...] | None = None
    """The codes for a missing value. None leaves it to `find_codes`."""
    are_classes: bool = False
    """Whether text is taken for categories, however many there are."""

    @property
    def _is_typed(self) -> bool:
        return bool(self.series.dtype.kind in "iuf")

    @cached_property
    def text(self) -> Any:
        return self.series.astype(str).where(self.series.notna(), "").str.strip()

    @cached_property
    def folded(self) -> Any:
        return self.text.str.normalize("NFKC").str.casefold()

    @cached_property
    def _blank(self) -> Array:
        if self._is_typed:
            return np.asarray(self.series.isna())
        return np.asarray(self.folded.isin(MISSING | {_folded(code) for code in self.stated or ()}))

    @cached_property
    def sample(self) -> Any:
        """The text of some cells that have a value, from all parts of the column."""
        present = np.flatnonzero(~self._blank)
        return self.text.iloc[present[:: 1 + len(present) // _SAMPLE]]

    @cached_property
    def missing(self) -> Array:
        """Among categories, `none` is one of them."""
        if self.content == Content.CATEGORIES:
            return self._blank & np.asarray(self.folded != "none")
        return self._blank | self._coded if self.content == Content.NUMBERS else self._blank

    @cached_property
    def _variety(self) -> int:
        return int(self.folded[~self._blank].nunique())

    @property
    def repeats(self) -> bool:
        """Whether its values are on two rows or more on average."""
        return bool(2 * self._variety <= np.count_nonzero(~self._blank))

    @cached_property
    def content(self) -> Content:
        if self._blank.all():
            return Content.NOTHING
        if self._is_typed:
            return Content.NUMBERS
        present = self.folded[~self._blank]
        if present.isin(_BOOLEANS).all():
            return Content.BOOLEANS
        if 2 * present.str.fullmatch(NUMBER).sum() >= len(present):
            return Content.NUMBERS
        if self.series.dtype.kind in "mM" or self.sample.str.fullmatch(_DATE).mean() > 0.5:
            return Content.DATES
        are_few = self.are_classes or (self._variety <= MOST_CATEGORIES and self.repeats)
        if self._are_meant_as_numbers(are_few):
            return Content.NUMBERS
        return Content.CATEGORIES if are_few else Content.TEXT

    def _are_meant_as_numbers(self, are_few: bool) -> bool:
        """Such as 12 kg or 3.0 ± 0.2. Those that cannot be read are then refused, and not taken for words."""
        text = self.sample
        plain = text.str.fullmatch(NUMBER)
        if text[plain].nunique() > max(2, text[~plain].nunique()):  # Measurements, and a word such as n.d. for most.
            return True
        with_unit = text.str.fullmatch(QUANTITY) & ~plain
        if are_few and _are_labels(text[with_unit]):
            with_unit &= False
        # A few bounds, such as <5 and >5, are categories.
        others = text.str.fullmatch(UNCERTAIN if are_few else f"{UNCERTAIN}|{_BOUND}")
        return bool((with_unit | others).any() and (plain | with_unit | others).mean() > 0.5)

    @property
    def is_remark(self) -> bool:
        """Text or dates; or words that only look like categories, since there is one or most rows have none."""
        if self.content == Content.CATEGORIES:
            return bool(self.folded[~self.missing].nunique() == 1 or self.missing.mean() > 0.5)
        return self.content in (Content.DATES, Content.TEXT)

    @cached_property
    def unit(self) -> str:
        """The commonest unit in the cells of a column of numbers, if most of those that are not 0 have one."""
        if self._is_typed or self.content != Content.NUMBERS:
            return ""
        text = self.sample[~self.sample.str.fullmatch(r"0([.,]0*)?")]
        with_unit = text[text.str.fullmatch(QUANTITY) & ~text.str.fullmatch(NUMBER)]
        return Counter(map(unit_in, with_unit)).most_common(1)[0][0] if 2 * len(with_unit) > len(text) else ""

    @cached_property
    def _written(self) -> Array:
        """The numbers as they are written, with any codes among them."""
        if self._is_typed:
            return np.asarray(self.series.to_numpy(float, na_value=np.nan))
        if self.content == Content.BOOLEANS:
            return np.asarray(self.folded.map(_BOOLEANS).to_numpy(float, na_value=np.nan))
        text = self.text.str.replace(self.unit, "", n=1, regex=False).str.strip() if self.unit else self.text
        plain = text.where(text.str.fullmatch(plain_number(self.decimal), na=False), "nan")
        values = plain.str.replace("−", "-").str.replace(",", ".").str.replace("[dD]", "e", regex=True)
        numbers = np.asarray(values.to_numpy(object).astype(float))
        if self.unit:  # Beside numbers with a unit, only 0 and a code can do without it.
            bare = np.asarray(text == self.text) & (numbers != 0)
            codes = find_codes(numbers) if self.stated is None else self._stated_numbers
            numbers[bare & ~np.isin(numbers, codes)] = np.nan
        return numbers

    @property
    def _stated_numbers(self) -> list[float]:
        codes = (code for code in self.stated or () if re.fullmatch(plain_number(".,"), code))
        return [float(code.lower().translate(str.maketrans(",d−", ".e-"))) for code in codes]

    @cached_property
    def _coded(self) -> Array:
        """Where a number stands for a missing value. One that was stated also matches its float32."""
        if self.stated is None:
            return np.isin(self._written, find_codes(self._written))
        coded = np.zeros(len(self.series), bool)
        for code in self._stated_numbers:
            is_exact = code.is_integer() and abs(code) < 1e15
            coded |= np.isclose(self._written, code, rtol=0 if is_exact else 5e-7, atol=0)
        return coded

    @property
    def codes(self) -> Counter[str]:
        """The numbers that were taken for missing values, and how often each stands in the column."""
        values, counts = np.unique(self._written[self._coded], return_counts=True)
        return Counter(dict(zip(map(spelled, values), counts.tolist(), strict=True)))

    @cached_property
    def values(self) -> Array:
        """NaN for a cell that is missing, or is no number or Boolean."""
        if self.content == Content.BOOLEANS or not self._coded.any():
            return self._written
        return np.where(self._coded, np.nan, self._written)

    def categories(self, rows: Array) -> tuple[str, ...]:
        """Those on these rows, in order, each in its commonest spelling."""
        spellings = Counter(self.text[rows & ~self.missing]).most_common()
        by_folded = {_folded(spelling): spelling for spelling, _ in reversed(spellings)}
        return tuple(by_folded[folded] for folded in sorted(by_folded))

    def indicators(self, categories: tuple[str, ...]) -> Array:
        """A column of 0 and 1 for each category, or only for the second of two. NaN where a cell is none of them."""
        if self.content == Content.NUMBERS and all(map(_is_float, categories)):
            matches = np.equal.outer(self.values, [float(each) for each in categories])
        else:
            matches = np.column_stack([np.asarray(self.folded == _folded(each)) for each in categories])
        return np.where(matches.any(axis=1, keepdims=True), matches, np.nan)[:, len(categories) == 2 :]


def unit_in(quantity: str) -> str:
    """What stands before or after the number."""
    return re.sub(f"(?:{plain_number('.,')})(?:[.,'][0-9]+| [0-9]{{3}})*", "", quantity, count=1).strip().lstrip("-+−")


def _are_labels(quantities: Any) -> bool:
    """Whether cells that look like numbers with units are names, such as 1st and 2nd, or 1A and 1B."""
    units = set(map(unit_in, quantities.unique()))
    if units <= _ORDINALS or len(units) == 1:
        return units <= _ORDINALS
    known = {unit: found for unit in units - _ORDINALS if (found := dimensions(unit)) is not None}
    are_alike = any(known[a] == known[b] for a, b in combinations(known, 2))
    return not (
        are_alike or any(len(unit) > 1 or not unit.isalpha() for unit in known) or quantities.str.contains(" ").all()
    )


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _is_float(text: str) -> bool:
    return re.fullmatch(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?", text) is not None


def encoded_names(column: str, categories: tuple[str, ...]) -> list[str]:
    """The features that stand for a column of categories."""
    return [f"{column}={category}" for category in categories[len(categories) == 2 :]]


def are_row_numbers(values: Array) -> bool:
    return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
