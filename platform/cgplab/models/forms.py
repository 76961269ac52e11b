"""A fitted form as a model holds it: with the names of its constants, and their values for each group."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from cgpcore.expressions.expression import Expression, ExpressionError
from cgpcore.expressions.parsing import parse
from cgplab.errors import InputError

_DAMAGED = "the model is damaged: its form cannot be read"


class StoredForm(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    text: str
    template: str
    parts: list[str]
    expression: str
    """Over the variables and then the constants."""
    variables: list[str]
    constants: list[str]
    group: str | None
    groups: list[str]
    values: list[list[float]]
    """Groups × constants, with one line if there are no groups."""
    shared: list[bool]

    @model_validator(mode="after")
    def _has_a_value_for_each(self) -> Self:
        lengths = {len(self.constants), len(self.shared), *map(len, self.values)}
        if len(lengths) > 1 or len(self.values) != (len(self.groups) or 1) or bool(self.groups) != bool(self.group):
            raise ValueError
        return self

    def by_name(self) -> dict[str, float | list[float]]:
        """A constant's one value, or its value for each group."""
        columns = zip(self.constants, self.shared, zip(*self.values, strict=True), strict=True)
        return {name: values[0] if is_shared else list(values) for name, is_shared, values in columns}


def _entries(extra: Mapping[str, Any]) -> list[tuple[str, StoredForm]]:
    """Each form of the front with its stored expression, the selected one first."""
    try:
        front = sorted(extra["front"], key=lambda entry: not entry["selected"]) if "form" in extra else []
        return [(entry["expression"], StoredForm(**entry["form"])) for entry in front]
    except (ValidationError, KeyError, TypeError):
        raise InputError(_DAMAGED) from None


def stored_forms(extra: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [form.model_dump() for _, form in _entries(extra)]


def form_of(expression: Expression, extra: Mapping[str, Any]) -> tuple[Expression, StoredForm] | None:
    """The form that this formula of the model's front was fitted as, if any, and the expression of that."""
    functions = {function.name: function for function in expression.functions()}
    try:
        for text, form in _entries(extra):
            if parse(text, expression.inputs, functions) == expression:
                return parse(form.expression, len(form.variables) + len(form.constants), functions), form
    except (ExpressionError, TypeError):
        raise InputError(_DAMAGED) from None
    return None
