"""The exports of a fitted form. Its constants keep their names, and each group's are listed by its name."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from cgpcore.expressions.expression import Expression
from cgpcore.expressions.notation import is_one_formula, plain_signals
from cgplab.models.export import c_code, graph, latex, numeric, symbolic
from cgplab.models.export.plugin_code import plugin_code
from cgplab.models.export.readable import significant
from cgplab.models.export.stored import computable
from cgplab.models.forms import StoredForm, form_of

_MODULE = '''\
"""Fitted by cgplab. Needs {needs}."""

import numpy as np

FORM = {form.text!r}
FEATURES = {features!r}
CONSTANTS = {{
{constants}}}
{definitions}

def predict(X):
    """X is an array with a column for each of FEATURES, or a data frame or a dict with those names."""
    if hasattr(X, "keys"):
        columns = [X[name] if name in X else None for name in FEATURES]
    else:
        columns = list(np.array(X, dtype=object).T)
    if len(columns) != len(FEATURES) or any(np.ndim(columns[i]) != 1 for i in {needed!r}):
        raise ValueError(f"expected the columns {{FEATURES}}")
    {body}'''
_GROUP_OF = '''

def group_of(label):
    """A group's name as CONSTANTS has it, whatever its letter case or its spelling as a number."""
    text = str(label).strip().casefold()
    for name in {groups!r}:
        if name.casefold() in (text, text.removesuffix(".0")):
            return name
    raise ValueError(f"the model has no group {{label!r}}")
'''
_GREEK = {latex._letter(letter)[13:-1]: letter for letter in latex._GREEK}
"""By their names, so that `mu` is typeset as μ."""


def _python(expression: Expression, form: StoredForm, digits: int) -> str:
    """The user's names appear in it only as strings."""
    count, by_name = len(form.variables), form.by_name()
    used = [i for i in expression.used_inputs() if i < count]
    body = [f"x{i} = np.asarray(columns[{i}], dtype=float)  # {form.variables[i]!r}" for i in used]
    body += [f"groups = [group_of(label) for label in columns[{count}]]"] * bool(form.group)
    constants = ""
    for i, (name, value) in enumerate(by_name.items(), count):
        if isinstance(value, list):
            constants += f"    {name!r}: {dict(zip(form.groups, value, strict=True))!r},\n"
            body.append(f"x{i} = np.array([CONSTANTS[{name!r}][group] for group in groups])")
        else:
            constants += f"    {name!r}: {value!r},\n"
            body.append(f"x{i} = np.float64(CONSTANTS[{name!r}])")
    lines, (end,) = numeric._NumPy().definitions(computable(expression), plain_signals(expression))
    needed = [*used, *[count] * bool(form.group)] or [0]
    steps = [*(f"{signal} = {text}" for signal, text in lines), f"return np.full(len(columns[{needed[0]}]), {end})"]
    own = [plugin_code(function) for function in expression.functions() if function.scalar]
    defined = [
        inspect.getsource(each.numpy) for each in numeric._DEFINED if each.numpy and each in expression.functions()
    ]
    return _MODULE.format(
        needs="NumPy and numba" if own else "NumPy alone",
        form=form,
        features=[*form.variables, *filter(None, [form.group])],
        constants=constants,
        definitions="".join(f"\n\n{each}" for each in defined + own)
        + _GROUP_OF.format(groups=form.groups) * bool(form.group),
        needed=needed,
        body="\n    ".join([*body, 'with np.errstate(all="ignore"):', *(f"    {step}" for step in steps)]),
    )


def _c(expression: Expression, form: StoredForm, digits: int) -> str:
    """With groups it is `predict(x, group)`, where `group` counts from 0."""
    c_code.check_functions(expression)
    count, names = len(form.variables), [*form.variables, *form.constants]
    sources = [f"x[{i}]" for i in range(count)]
    for value in form.by_name().values():
        sources.append(
            f"(double[]){{{', '.join(map(repr, value))}}}[group]" if isinstance(value, list) else repr(value)
        )
    lines, (end,) = c_code._C().definitions(expression, plain_signals(expression))
    body = ["(void)x;"] * all(i >= count for i in expression.used_inputs())
    body += [f"const double x{i} = {sources[i]}; {c_code._comment(names[i])}" for i in expression.used_inputs()]
    body += [*(f"const double {signal} = {text};" for signal, text in lines), f"return {end};"]
    groups = (
        []
        if all(form.shared)
        else [f"/* group {i} is */ {c_code._comment(name)}" for i, name in enumerate(form.groups)]
    )
    own = [c_code._OWN[function.name] for function in expression.functions() if function.name in c_code._OWN]
    top = f"/* Fitted by cgplab. x holds the model's columns in order, {count} in all. Link with -lm. */"
    head = f"double predict(const double x[]{', int group' * bool(groups)})"
    return "\n".join([top, "#include <math.h>", "", *own, *groups, head, "{", *(f"    {line}" for line in body), "}"])


def _dictionary(keys: Iterable[str], values: Iterable[str]) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in zip(keys, values, strict=True)) + "}"


def _sympy(expression: Expression, form: StoredForm, digits: int) -> str:
    """`(form).subs(constants)`, or a dictionary of those by group. A long form is a module, with `constants`."""
    formula, is_line = symbolic.sympy_text(expression, [*form.variables, *form.constants]), is_one_formula(expression)
    keys = [symbolic._symbol(name) if is_line else f"Symbol({name!r})" for name in form.constants]
    lines = [_dictionary(keys, map(repr, values)) for values in form.values]
    if is_line:
        lines = [f"({formula}).subs({line})" if keys else formula for line in lines]
    text = _dictionary(map(repr, form.groups), lines) if form.groups else lines[0]
    return text if is_line else f"{formula}\nconstants = {text}"


def _array(columns: str, rows: Iterable[str]) -> str:
    return f"\\begin{{array}}{{{columns}}}\n" + " \\\\\n".join(rows) + "\n\\end{array}"


def _latex(expression: Expression, form: StoredForm, digits: int) -> str:
    """The form, the shared constants, and a table of the others."""
    names, notation = [_GREEK.get(name, name) for name in form.constants], latex._LaTeX(digits)
    rows = [latex.latex(expression, [*form.variables, *names], digits=17)]
    columns = [[latex._name(name) for name in (form.group or "", *form.groups)]]
    for symbol, value in zip(map(latex._name, names), form.by_name().values(), strict=True):
        if isinstance(value, list):
            columns.append([symbol, *(notation.number(each).text for each in value)])
        else:
            rows.append(f"{symbol} = {notation.number(value).text}")
    if len(columns) > 1:
        rows.append(_array("l" * len(columns), map(" & ".join, zip(*columns, strict=True))))
    return _array("l", rows)


def _dot(expression: Expression, form: StoredForm, digits: int) -> str:
    def label(name: str, value: float | list[float]) -> str:
        if isinstance(value, float):
            return f"{name} = {significant(value, digits)}"
        pairs = zip(form.groups, value, strict=True)
        return f"{name} = " + ", ".join(f"{significant(each, digits)} ({group})" for group, each in pairs)

    return graph.dot(expression, [*form.variables, *(label(*each) for each in form.by_name().items())], (), digits)


def written(format_name: str, expression: Expression, extra: Mapping[str, Any], digits: int) -> str | None:
    """None unless the format is one for formulas, and this formula of the model was fitted as a form."""
    write = {"python": _python, "c": _c, "sympy": _sympy, "latex": _latex, "dot": _dot}.get(format_name)
    found = form_of(expression, extra)
    return write(*found, digits) if write and found else None
