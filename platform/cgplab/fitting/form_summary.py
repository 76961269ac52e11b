"""What `cgplab fit` prints of a form: how it was read, its constants by name, and what to beware of."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from cgpcore.expressions.parsing import parse
from cgpcore.tasks.dataset import Dataset
from cgplab.fitting.cautions import cautions
from cgplab.fitting.noise_lines import noise_lines
from cgplab.fitting.summary import front_lines, r2_text
from cgplab.models.export.names import printable
from cgplab.models.export.readable import quoted
from cgplab.reporting.notation import counted

Constant = Mapping[str, Any]

_STRONG, _MOST_LISTED = 0.9, 6
_INSEPARABLE = 0.99
"""Two constants with this correlation are not told apart if the error of each is as large as its value."""
_POOR_R2 = 0.5


def _label(constant: Constant) -> str:
    return f"{constant['name']} of {printable(constant['group'])}" if "group" in constant else constant["name"]


def _listed(names: Sequence[str]) -> str:
    *others, last = [*names[:_MOST_LISTED], *[f"{len(names) - _MOST_LISTED} more"] * (len(names) > _MOST_LISTED)]
    return f"{', '.join(others)} and {last}" if others else last


def _correlated(extra: Mapping[str, Any], least: float) -> list[tuple[int, int]]:
    """The pairs of constants with errors whose correlation is at least so strong, the strongest first."""
    matrix = extra["uncertainty"][0]["correlations"]
    known = [i for i, constant in enumerate(extra["constants"]) if constant["standard_error"] is not None]
    pairs = [(a, b) for a, b in combinations(known, 2) if abs(matrix[a][b]) >= least]
    return sorted(pairs, key=lambda pair: -abs(matrix[pair[0]][pair[1]]))


def form_cautions(task: Dataset, result: Mapping[str, Any], extra: Mapping[str, Any], loss: str) -> Iterator[str]:
    """`result` has the columns of a run's record."""
    constants, form = extra["constants"], extra["form"]
    for places in extra["uncertainty"][0]["confounded"][:_MOST_LISTED]:
        names = _listed([_label(constants[i]) for i in places])
        if len(places) == 1:
            yield f"{names} has no effect on these rows, so its value is arbitrary."
        else:
            yield f"The data cannot tell {names} apart, so their values are arbitrary; is one needless, or mistyped?"
    if unbounded := [_label(each) for each in constants if each.get("unbounded")]:
        yield f"The fit does not converge in {_listed(unbounded)}, whose values mean nothing; give `bounds`."
    vague = {i for i, each in enumerate(constants) if (each["standard_error"] or 0) > abs(each["value"])}
    if places := sorted({i for pair in _correlated(extra, _INSEPARABLE) if vague >= set(pair) for i in pair}):
        names = _listed([_label(constants[i]) for i in places])
        yield f"The data can hardly tell {names} apart: their errors exceed their values, and go together."
    if extra["uncertainty"][0]["ignores_dependence"]:
        yield "The residuals are correlated, so the errors are too small; leave out `loss` to allow for that."
    if form.get("cut_short"):
        yield "The budget ended while other starts were being tried, so there may be a better fit."
    if form.get("left_the_guesses"):
        yield "The guesses led to a worse fit than this one; give `bounds` to keep a constant near its guess."
    if not form["parts"] and result["train_r2"] is not None and result["train_r2"] < _POOR_R2:
        yield "The form explains less than half of the target's variance; it may be wrong, or need a `guess`."
    if form["parts"]:
        yield from cautions(task, result, extra, loss)


def _reading(form: Mapping[str, Any]) -> Iterator[str]:
    variables, constants = form["variables"], form["constants"]
    used = parse(form["expression"], len(variables) + len(constants)).used_inputs()
    columns = {
        is_used: [quoted(name) for i, name in enumerate(variables) if (i in used) == is_used]
        for is_used in (True, False)
    }
    yield f"  columns: {', '.join(columns[True]) or 'none'}" + (
        f" (not used: {_listed(columns[False])})" if columns[False] else ""
    )
    yield f"  constants: {', '.join(constants) or 'none'}"
    if re.search(r"(?<![\w.`])e\b", form["text"]) and "e" not in variables:
        yield "  e is a constant; Euler's number is exp(1)" if "e" in constants else "  e is Euler's number"


def _estimate(constant: Constant, digits: int) -> str:
    """With at least the digits that the formula needs, and those that the error leaves certain."""
    value, error = constant["value"], constant["standard_error"]
    if error is None:
        return f"{value:.{digits}g} (at its bound)" if constant.get("at_bound") else "not determined"
    certain = math.ceil(math.log10(abs(value) / error)) + 2 if value and error else 0
    return f"{value:.{max(digits, min(certain, 12))}g} ± {error:.3g}"


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _constants(extra: Mapping[str, Any], digits: int) -> Iterator[str]:
    form, constants = extra["form"], extra["constants"]
    if own := {(each["group"], each["name"]): _estimate(each, digits) for each in constants if "group" in each}:
        names = [name for name, is_shared in zip(form["constants"], form["shared"], strict=True) if not is_shared]
        rows = [[printable(group), *(own[group, name] for name in names)] for group in form["groups"]]
        yield from ["", "Constants of each group, with their standard errors"]
        yield from _aligned([[printable(form["group"]), *names], *rows])
    if shared := [each for each in constants if "group" not in each]:
        title = "Constants that all groups share" if form["groups"] else "Constants"
        width = max(len(each["name"]) for each in shared)
        yield from ["", f"{title}, with their standard errors"]
        yield from (f"  {each['name']:{width}} = {_estimate(each, digits)}" for each in shared)


def _correlations(extra: Mapping[str, Any]) -> list[str]:
    constants, matrix = extra["constants"], extra["uncertainty"][0]["correlations"]
    pairs = _correlated(extra, _STRONG)[:_MOST_LISTED]
    rows = [[f"{_label(constants[a])} and {_label(constants[b])}", f"{matrix[a][b]:7.4f}"] for a, b in pairs]
    return ["", "The strongest correlations", *_aligned(rows)] if rows else []


def form_summary(record: Mapping[str, Any], task: Dataset) -> str:
    extra, loss = json.loads(record["extra"]), json.loads(record["params"])["loss"]
    form, digits = extra["form"], next(entry["digits"] for entry in extra["front"] if entry["selected"])
    tested = "" if record["test_r2"] is None else f", test R² {r2_text(record['test_r2'])}"
    lines = [f"{quoted(task.target)} = {printable(form['text'])}", *_reading(form), ""]
    lines.append(f"Training R² {r2_text(record['train_r2'])}{tested}, length {record['length']}")
    lines += noise_lines(extra, task) if not record["solved"] or task.sigmas is not None else []
    noise = extra["uncertainty"][0]
    if loss == "auto" and not record["solved"] and (noise["noise"], noise["dependence"]) != ("constant", "none"):
        lines.append("  For ordinary least squares with the textbook's errors, give `loss` as squared.")
    lines += [f"Warning: {printable(caution)}" for caution in form_cautions(task, record, extra, loss)]
    lines += [*_constants(extra, digits), *_correlations(extra)]
    lines += ["", *front_lines(extra["front"], task.features)] if len(extra["front"]) > 1 else []
    return "\n".join([*lines, "", f"{counted(record['evaluations'], 'evaluation')} in {record['seconds']:.1f} s"])
