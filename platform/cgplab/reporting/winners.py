"""What tuning found, in the words that the report and the command share. A study is an item of tuning.json."""

from collections.abc import Mapping
from typing import Any

from cgplab.reporting.measures import UNEXPLAINED


def needs_solution(study: Mapping[str, Any]) -> bool:
    """Whether an unsolved run's value of the objective is only how far it went."""
    return study["objective"] not in ("loss", UNEXPLAINED) and "reference" not in study


def shortfall_of(study: Mapping[str, Any]) -> str:
    """What its trials' `loss` holds."""
    return str(study.get("shortfall", "loss"))


def score_text(study: Mapping[str, Any]) -> str:
    unsolved, text = study["unsolved"] * needs_solution(study), f"{study['score']:.6g} {study['objective']}"
    if study["objective"] == UNEXPLAINED:
        text = f"training R² {1 - study['score']:.6g}"
    elif "reference" in study:
        text = f"{study['objective'][1:]} {-study['score']:.6g}"
    elif unsolved == study["runs"]:
        text = "no run solved" + (f", {shortfall_of(study)} {study['loss']:.6g}" if study.get("loss") else "")
    elif unsolved:
        text += f", {unsolved} of {study['runs']} unsolved"
    equals = sum(trial.get("place") == 1 for trial in study["trials"]) - 1
    return text + f" (tied with {equals} more)" * (equals > 0)
