"""The kind `cgp-laws`: its settings and its checks."""

from typing import Any

from cgpcore.expressions.functions import PAPER_FUNCTIONS
from cgpcore.runs.parts import Kind, Parts
from cgpcore.runs.search import Search
from cgpcore.runs.settings import Setting, SettingError, Settings
from cgpcore.searches.forms.kind import FORM_SETTINGS, start_form, wants_a_form
from cgpcore.searches.forms.reading import read_template
from cgpcore.searches.laws.results import merged
from cgpcore.searches.laws.search import LawSearch
from cgpcore.searches.laws.starts import parse_starts
from cgpcore.searches.rates.kind import check_rates, start_rates
from cgpcore.tasks.dataset import Dataset

_LIBRARY_BYTES = 400 * 2**20


def _settings(parts: Parts) -> list[Setting]:
    return [
        Setting("functions", [*PAPER_FUNCTIONS, "atan", "tanh", "erf"], "The operators.", words=tuple(parts.functions)),
        Setting(
            "max_length", 50, "The most symbols in the simplified formula, with one for the output.", low=2, high=150
        ),
        Setting("intercept", True, "Allow a constant term."),
        Setting(
            "loss",
            "auto",
            "How an error counts; `auto` chooses the noise model from the residuals.",
            words=("auto", "squared", "absolute", "relative", "log"),
        ),
        Setting(
            "select",
            "simplest",
            "The result: the simplest formula that the training rows support, or the most accurate on them.",
            words=("simplest", "accuracy"),
        ),
        Setting(
            "start",
            "none",
            "Formulas to start from, in which a name that is no feature's is a free constant.",
            form="text",
        ),
        *FORM_SETTINGS,
        Setting("annealing", 0.2, "The share of the later attempts that start from an annealed graph.", low=0, high=1),
    ]


def _check(task: Dataset, settings: Settings, parts: Parts) -> None:
    if task.time:
        return check_rates(task, settings, parts)
    if wants_a_form(task, settings):
        read_template(task, settings, parts)
    parse_starts(settings["start"], task.features, {name: parts.functions[name] for name in settings["functions"]})
    loss, y = settings["loss"], task.rows.y
    if task.classes and loss not in ("auto", "squared"):
        raise SettingError("loss", "does not apply to classes, which are fitted by their likelihood")
    if loss == "relative" and not y.all():
        raise SettingError("loss", f"`relative` divides by the target, which is 0 on {(y == 0).sum():,} of the rows")
    if loss == "log" and not ((y > 0).all(axis=0) | (y < 0).all(axis=0)).all():
        raise SettingError("loss", f"`log` needs a target of one sign, and {(y <= 0).sum():,} rows have 0 or less")


def _memory(task: Any, settings: Settings) -> int:
    return int(4 * task.rows.x.nbytes + 12 * task.rows.y.nbytes + _LIBRARY_BYTES)


def _start(task: Dataset, settings: Settings, seed: int, parts: Parts, stream: int = 0) -> Search:
    """The search that the problem and the settings ask for."""
    if task.time:
        return start_rates(task, settings, seed, parts, stream)
    if wants_a_form(task, settings):
        return start_form(task, settings, seed, parts)
    return LawSearch(task, settings, seed, parts, stream)


LAWS = Kind(
    "cgp-laws", Dataset.family, _settings, _start, _check, _memory, revision=2, start_another=_start, merge=merged
)
