"""The JSON Schema of the experiment file, for editors, generated from the declared settings."""

import math
from collections.abc import Sequence
from typing import Any

from cgpcore.runs.settings import Setting
from cgplab.experiment.formula_problems import FORMULA_KEYS, SUITE_KEYS
from cgplab.experiment.plugins import catalogue_with
from cgplab.experiment.report_section import REPORT_KEYS
from cgplab.experiment.sections import BUDGET, CIRCUIT_KEYS, TABLE_KEYS, TUNING
from cgplab.problems.control import SETTINGS as CONTROL_SETTINGS


def _object(properties: dict[str, Any], required: Sequence[str] = ()) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def _forms(setting: Setting) -> list[dict[str, Any]]:
    if setting.form == "words":
        return [{"type": "array", "items": {"enum": list(setting.words)}, "minItems": 1, "uniqueItems": True}]
    limits = {key: end for key, end in (("minimum", setting.low), ("maximum", setting.high)) if math.isfinite(end)}
    forms: dict[str | None, list[dict[str, Any]]] = {
        "int": [{"type": "integer", **limits}],
        "float": [{"type": "number", **limits}],
        "text": [{"type": "string"}],
        "names": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}],
        "scores": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}],
        "ranges": [{"type": "object", "additionalProperties": {"type": "array", "minItems": 3, "maxItems": 3}}],
        "bool": [{"type": "boolean"}],
        "interval": [{"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}],
    }
    return ([{"enum": list(setting.words)}] if setting.words else []) + forms.get(setting.form, [])


def _properties(settings: Sequence[Setting], *more_forms: dict[str, Any]) -> dict[str, Any]:
    properties: dict[str, Any] = {}
    for setting in settings:
        described = properties.setdefault(setting.name, {"description": setting.help, "anyOf": [*more_forms]})
        described["anyOf"] += [form for form in _forms(setting) if form not in described["anyOf"]]
    return properties


def json_schema() -> dict[str, Any]:
    budget, axis = {"$ref": "#/definitions/budget"}, {"$ref": "#/definitions/axis"}
    built_in = catalogue_with(())
    names = list(dict.fromkeys(name for name, _ in built_in.kinds))
    by_kind = [
        {
            "if": {"properties": {"kind": {"const": name}}},
            "then": {
                "properties": _properties(
                    [s for k in built_in.kinds.values() if k.name == name for s in k.settings(built_in)], axis
                )
            },
        }
        for name in names
    ]
    # Plug-ins bring kinds, settings and words of their own, so entries are held to the built-in ones only without any.
    strict = {"properties": {"algorithms": {"items": {"properties": {"kind": {"enum": names}}, "allOf": by_kind}}}}
    entry = {"type": "object", "required": ["kind"], "properties": {"label": {}, "only": {}, "budget": budget}}
    file = _object({key: {} for key in ("file", "name", *CIRCUIT_KEYS, *TABLE_KEYS)}, ["file"])
    formula = _object({key: {} for key in FORMULA_KEYS}, ["formula"])
    suite = _object({key: {} for key in SUITE_KEYS}, ["suite"])
    control = _object(
        {"gymnasium": {"type": "string"}, "name": {}} | _properties(CONTROL_SETTINGS, axis), ["gymnasium"]
    ) | {"additionalProperties": True}  # The environment's own arguments.
    own = {
        "type": "object",
        "anyOf": [{"required": ["problem"]}, {"required": ["name"], "not": {"required": ["file"]}}],
    }
    count = {"type": "integer", "minimum": 0}
    top = {
        "name": {"type": "string"},
        "seeds": {
            "anyOf": [count, {"type": "array", "items": count}, _object({"start": count, "count": count}, ["count"])]
        },
        "budget": budget,
        "problems": {"type": "array", "items": {"anyOf": [{"type": "string"}, file, formula, suite, control, own]}},
        "algorithms": {"type": "array", "items": entry},
        "tuning": _object(_properties(TUNING)),
        "report": _object({key: {} for key in REPORT_KEYS}),
        "plugins": {"type": "array", "items": {"type": "string"}},
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "cgplab experiment",
        **_object(top, ["seeds", "problems", "algorithms"]),
        "if": {"not": {"required": ["plugins"]}},
        "then": strict,
        "definitions": {
            "budget": _object(_properties(BUDGET)),
            "axis": _object({key: {} for key in ("grid", "choice", "int", "float", "step", "log")}),
        },
    }
