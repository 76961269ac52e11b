"""From a table as it was published to a problem: which columns and rows are used, and how. Each choice is noted."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.tasks.dataset import ColumnReading, Dataset, Rows
from cgplab.errors import InputError, reading
from cgplab.readers.tables.cells import Content, encoded_names
from cgplab.readers.tables.columns import Table
from cgplab.readers.tables.counters import is_counter
from cgplab.readers.tables.files import read_table
from cgplab.readers.tables.groups import groups_in
from cgplab.readers.tables.new_rows import read_as_fitted
from cgplab.readers.tables.options import MOST_CLASSES, MOST_TARGETS, TableOptions, check_shape
from cgplab.readers.tables.targets import find_targets
from cgplab.readers.tables.units import dimensions, exponents, has_offset, parse_units, spelled_out

_UNUSABLE = (Content.DATES, Content.TEXT, Content.NOTHING)
_SUMMARIES = ("total", "totals", "sum", "mean", "average")
_PLACES_LISTED = 8


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(repr(name) for name in names[:_PLACES_LISTED]) + ", …" * (len(names) > _PLACES_LISTED)


def _rows(values: Array, kept: Array, features: int) -> Rows:
    y = values[kept, features:]
    return Rows(values[kept, :features], y[:, 0] if y.shape[1] == 1 else y)


@dataclass
class Selection:
    table: Table
    options: TableOptions
    notes: list[str] = field(default_factory=list)
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Of the features and the target that are encoded."""
    is_benchmark: bool = False
    """Whether the table keeps the columns and the split with which it was published."""

    def __post_init__(self) -> None:
        self._group = self.table.find(self.options.group, "to group by") if self.options.group else None
        self._time = self.table.find(self.options.time, "to be the time") if self.options.time else None

    def _refused(self, reason: str) -> InputError:
        return InputError(f"{self.table.path}: {reason}")

    def _is_usable(self, name: str) -> bool:
        cells = self.table[name]
        if cells.content in _UNUSABLE:
            self.notes.append(f"Left out the column {name!r}, which holds {cells.content}.")
        elif cells.is_remark:
            self.notes.append(f"Left out the column {name!r}, which holds remarks.")
        elif cells.missing.mean() > 0.5:
            self.notes.append(f"Left out the column {name!r}, which has no value on most rows.")
            self.notes += self.table.notes_on_codes([name])
        else:
            return True
        return False

    def _without_counters(self, features: list[str], target: str) -> list[str]:
        table = self.table
        if self.is_benchmark or self.options.features or len(features) < 2:
            return features
        is_numeric = table[target].content in (Content.NUMBERS, Content.BOOLEANS)
        y = table[target].values if is_numeric else table[target].folded.factorize()[0].astype(float)
        plain = [name for name in features if table[name].content == Content.NUMBERS and not table.unit_of(name)]
        counters = [name for name in plain if name != self._time and is_counter(name, table[name].values, y)]
        if len(counters) == len(features):
            return features
        for name in counters:
            self.notes.append(f"Left out the column {name!r}, which counts the rows; name it in `features` to use it.")
        return [name for name in features if name not in counters]

    def _columns(self) -> tuple[list[str], list[str], list[str]]:
        """The features, the targets, and the column of weights if there is one."""
        table, options = self.table, self.options
        roles = {
            "dropped": table.find_all(options.drop, "to drop"),
            "a feature": [name for name in table.find_all(options.features, "to be a feature") if name != self._time],
            "the time": [self._time] if self._time else [],
            "the group": [self._group] if self._group else [],
            "the weights": [table.find(name, "to weight by") for name in (options.weights, options.sigma) if name],
        }
        free = [name for name in table.names if not any(name in taken for taken in roles.values())]
        roles = {"the target": find_targets(table, free, options), **roles}
        for name in table.names:
            if len(held := [role for role, names in roles.items() if name in names]) > 1:
                raise self._refused(f"the column {name!r} is both {held[0]} and {held[1]}")
        targets = roles["the target"]
        for name in targets:
            if table[name].content == Content.TEXT and (options.classify or table[name].repeats):
                table.read_again(name, are_classes=True)
        others = (name for name in free if name not in targets and self._is_usable(name))
        features = roles["the time"] + (roles["a feature"] if options.features else list(others))
        if self._time and table[self._time].content != Content.NUMBERS:
            raise self._refused(f"the time {self._time!r} holds {table[self._time].content}; write it as numbers")
        if not targets or not features:
            raise self._refused("needs a target and at least one more column; if it has them, give `separator`")
        if len(targets) > MOST_TARGETS:
            raise self._refused(f"has {len(targets)} targets, and the limit is {MOST_TARGETS}")
        for name in (name for name in [*features, *targets] if table[name].content in _UNUSABLE):
            raise self._refused(f"the column {name!r} holds {table[name].content}; `drop` it, or choose another")
        if self._group:
            table.read_again(self._group, are_classes=True)
        return self._without_counters(features, targets[0]) + roles["the group"], targets, roles["the weights"]

    def _check_footer(self) -> None:
        """A last row such as `Total, 12, 30` would pass for data, since its word is in a column of text."""
        table = self.table
        dropped = table.find_all(self.options.drop, "to drop")
        for cells in (table[name] for name in table.names if name not in dropped):
            if cells.content in (Content.CATEGORIES, Content.DATES, Content.TEXT):
                last = cells.folded.iloc[-1]
                if last.rstrip(":") in _SUMMARIES and (cells.folded == last).sum() == 1:
                    place = f"{table.row_word} {cells.text.index[-1]}"
                    raise self._refused(f"{place}, {cells.text.iloc[-1]!r}, looks like a footer; remove the row")

    def _note_skipped(self, table: Table, complete: Array) -> None:
        if skipped := table.cells.index[~complete].tolist():
            places = ", ".join(map(str, skipped[:_PLACES_LISTED])) + ", …" * (len(skipped) > _PLACES_LISTED)
            rows, source = "row" + "s" * (len(skipped) > 1), "" if table is self.table else f" of {table.path.name}"
            self.notes.append(f"Skipped {len(skipped):,} incomplete {rows}{source} ({table.row_word} {places}).")

    def _encoded(self, features: Sequence[str], complete: Array) -> list[str]:
        """The features' names, with those of its indicators in place of a column of categories."""
        names = []
        for name in features:
            cells = self.table[name]
            if cells.content == Content.CATEGORIES or name == self._group:
                is_group = name == self._group
                self.categories[name] = (
                    groups_in(self.table, name, complete) if is_group else cells.categories(complete)
                )
                names += (encoded := encoded_names(name, self.categories[name]))
                if taken := set(encoded) & set(self.table.names):
                    raise self._refused(f"the categories of {name!r} need the name {min(taken)!r}; rename that column")
                if not is_group:
                    self.notes.append(f"Encoded the categories of {name!r} as 0 and 1 in {_quoted(encoded)}.")
                continue
            names.append(name)
            if cells.content == Content.BOOLEANS:
                self.notes.append(f"Read the Booleans of {name!r} as 0 and 1.")
        return names

    def _classes(self, targets: Sequence[str], complete: Array) -> tuple[str, ...]:
        """There are none if the targets are numbers. Among several, Booleans are numbers."""
        if len(targets) > 1:
            for name in targets:
                if self.options.classify or self.table[name].content == Content.CATEGORIES:
                    raise self._refused(f"the target {name!r} holds classes, and so must be the only target")
            return ()
        cells = self.table[targets[0]]
        if cells.content != Content.NUMBERS:
            classes = cells.categories(complete)
        elif self.options.classify:
            classes = tuple(repr(each).removesuffix(".0") for each in np.unique(cells.values[complete]).tolist())
        else:
            return ()
        if not 2 <= len(classes) <= MOST_CLASSES:
            raise self._refused(
                f"the target {targets[0]!r} must have from 2 to {MOST_CLASSES} classes, not {len(classes):,}"
            )
        if self.options.units:
            raise self._refused("`units` do not apply to classes")
        self.categories[targets[0]] = classes
        return classes

    def _weights(self, name: str, complete: Array) -> Array:
        """0 for an incomplete row."""
        values, weights = self.table[name].values[complete], np.zeros(len(complete))
        if (values <= 0 if self.options.sigma else values < 0).any() or not values.any():
            wanted = "standard deviations above 0" if self.options.sigma else "weights of 0 or more, and not only 0"
            raise self._refused(f"the column {name!r} must hold {wanted}, and has {values.min():g}")
        weights[complete] = (values.min() / values) ** 2 if self.options.sigma else values / values.max()
        if ignored := np.count_nonzero(weights[complete] == 0):
            self.notes.append(f"Skipped the rows whose weight is 0 ({ignored:,}).")
        return weights

    def _given_units(self, used: Sequence[str]) -> dict[str, str]:
        """By column. `header` may come before a list, which then corrects it; units in the cells always count."""
        table, text = self.table, self.options.units
        if text is None:
            return {}
        first, _, rest = text.partition(",")
        from_header = first.strip().lower() == "header"
        in_cells = {name: table[name].unit for name in used if table[name].unit}
        if from_header and not table.units and not in_cells:
            raise self._refused("has no row of units under its header; give `units` like 'r=m,F=kg*m/s^2'")
        listed = {} if from_header and not rest else parse_units(rest if from_header else text)
        given = {table.find(name, "to have a unit", list(listed)): unit for name, unit in listed.items()}
        return (dict(table.units) if from_header else {}) | in_cells | given

    def _exponents(self, units: dict[str, str], names: Sequence[str]) -> Array | None:
        if self.options.units is None:
            return None
        try:
            found = exponents(units, names)
        except InputError as error:
            hint = ". `units` as 'header,NAME=UNIT' corrects a unit of the file" if self.table.units else ""
            raise InputError(f"{error}{hint}") from None
        self.notes += [
            f"Read the unit of {name!r}, {units[name]}, as {spelled_out(units[name])}."
            for name in names
            if name in units
        ]
        if without := [name for name in names if name not in units and name in self.table.names]:
            self.notes.append(f"No unit is given for {_quoted(without)}, which must then be dimensionless.")
        if shifted := [name for name in names if has_offset(units.get(name, ""))]:
            self.notes.append(f"Convert {_quoted(shifted)} to kelvin: under `units` no constant can be added to it.")
        return found

    def _reading(self, name: str, given_unit: str) -> ColumnReading:
        table, cells = self.table, self.table[name]
        if cells.content != Content.NUMBERS or name == self._group:
            return ColumnReading(missing=table.missing or ())
        if cells.unit:
            self.notes.append(f"Read {name!r} as numbers in {cells.unit}.")
        unit = table.unit_of(name) or (given_unit if dimensions(given_unit) else "")
        if table.missing is not None:
            return ColumnReading(unit, table.missing)
        return ColumnReading(unit, tuple(cells.codes), (float(np.nanmin(cells.values)), float(np.nanmax(cells.values))))

    def _test_rows(self, readings: dict[str, ColumnReading], width: int) -> Rows | None:
        if self.options.test_file is None:
            return None
        test = read_table(self.options.test_file, self.options)
        found = {test.find(name, f"as {self.table.path.name} has", self.table.names): name for name in readings}
        values, notes = read_as_fitted(test, found, self.categories, readings)
        self.notes += [f"{test.path.name}: {note}" for note in notes]
        complete = np.asarray(~np.isnan(values).any(axis=1))
        self._note_skipped(test, complete)
        return _rows(values, complete, width)

    def dataset(self) -> Dataset:
        table, options = self.table, self.options
        self.notes += table.notes
        features, targets, weighting = self._columns()
        used = [*features, *targets]
        self._check_footer()
        numeric = [name for name in used if table[name].content != Content.CATEGORIES and name != self._group]
        table.check(numeric + weighting)
        complete = ~np.any([table[name].missing for name in used + weighting], axis=0)
        if not complete.any():
            raise self._refused("has no row with a value in every column; `drop` the columns that lack most")
        names, classes = self._encoded(features, complete), self._classes(targets, complete)
        with reading(table.path):
            check_shape(len(complete), len(names) + len(targets))
        units = self._given_units(used)
        readings = {name: self._reading(name, units.get(name, "")) for name in used}
        self.notes += table.notes_on_codes(used + weighting)
        self._note_skipped(table, complete)
        weights = self._weights(weighting[0], complete) if weighting else None
        kept = complete if weights is None else weights > 0
        return Dataset(
            _rows(table.numbers(used, self.categories), kept, len(names)),
            tuple(names),
            targets[0],
            0.25 if options.test_fraction is None else options.test_fraction,
            self._test_rows(readings, len(names)),
            weights=None if weights is None else weights[kept],
            targets=tuple(targets) if len(targets) > 1 else (),
            classes=classes,
            units=self._exponents(units, [*names, *targets]),
            categories={name: self.categories[name] for name in features if name in self.categories},
            notes=tuple(self.notes),
            readings=readings,
            least_sigma=float(table[weighting[0]].values[kept].min()) if options.sigma else None,
            keeps_related_rows=not self.is_benchmark,
            row_numbers=table.cells.index.to_numpy()[kept],
            row_word=table.row_word,
            group=self._group,
            time=self._time,
        )
