"""`kind: drift`, with its settings and limits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cgpcore.circuits import checking
from cgpcore.circuits.circuit import CODES, Circuit
from cgpcore.circuits.expressions import as_circuit
from cgpcore.circuits.goal import ERROR_BOUNDS, GIVEN, Goal
from cgpcore.circuits.libraries import FREE_INVERTERS, XAIG
from cgpcore.circuits.mapped_goal import MappedGoal, area_and_delay
from cgpcore.circuits.number import MOST_APPROXIMATE_OUTPUTS
from cgpcore.circuits.specification import MOST_INPUTS
from cgpcore.expressions.expression import ExpressionError
from cgpcore.expressions.functions import TWO_INPUT_GATES
from cgpcore.expressions.parsing import parse
from cgpcore.runs.archive import pareto_front
from cgpcore.runs.parts import Kind, Parts
from cgpcore.runs.search import Outcome, Search
from cgpcore.runs.settings import Setting, SettingError, Settings
from cgpcore.searches.drift.episodes import MOST_BYTES
from cgpcore.searches.drift.mapped.search import MappedDrift
from cgpcore.searches.drift.mapped.settings import MAPPING_SETTINGS, check_mapping_settings, is_mapped
from cgpcore.searches.drift.prepared_task import prepared
from cgpcore.searches.drift.search import Drift
from cgpcore.tasks.netlist import Netlist, number_of
from cgpcore.tasks.truth_table import TruthTable

_NONE = ("none",)


class _GatesSetting(Setting):
    def checked(self, value: Any) -> Any:
        """A single name needs no brackets."""
        return super().checked([value] if isinstance(value, str) else value)


_MAX_DEPTH = Setting(
    "max_depth",
    "none",
    "The most gates on a path. A netlist has `given`, its own depth, as the default.",
    form="int",
    low=1,
    high=10**6,
    words=_NONE,
)
SETTINGS = (
    _GatesSetting(
        "functions",
        TWO_INPUT_GATES,
        "The gates; or `aig` or `xaig` alone, in which inverters are free.",
        words=(*CODES, *FREE_INVERTERS),
    ),
    Setting(
        "objective",
        "gates",
        "What to minimise; after depth or delay comes size, and `front` is the whole trade of the two.",
        words=("gates", "depth", "area", "delay", "front"),
    ),
    _MAX_DEPTH,
    Setting("max_error", "none", "The most error on a row.", form="int", low=0, high=2**32, words=_NONE),
    Setting("mean_error", "none", "The most error on average.", form="float", low=0, high=2**32, words=_NONE),
    Setting(
        "max_relative_error",
        "none",
        "The most error on a row, as a share of the right number.",
        form="float",
        low=0,
        high=2**32,
        words=_NONE,
    ),
    Setting("start", "none", "A circuit to start from, as a run's `expression`.", form="text"),
    Setting("temperature", 0.35, "Where a mild round of annealing starts, in gates.", low=0, high=100),
    Setting("stop_when_stuck", False, "End after a long stretch that saves no gate."),
    *MAPPING_SETTINGS,
)
_GIVEN_DEPTH = replace(_MAX_DEPTH, default=GIVEN, words=(GIVEN, *_NONE))
_NETLIST_SETTINGS = tuple(_GIVEN_DEPTH if each is _MAX_DEPTH else each for each in SETTINGS)


def _given_start(task: TruthTable | Netlist, settings: Settings) -> Circuit | None:
    if settings["start"] == "none":
        return None
    goal, table = Goal.of(settings), prepared(task).table
    try:
        expression = parse(settings["start"], len(task.input_names))
    except ExpressionError as error:
        raise SettingError("start", str(error)) from None
    if not expression.is_circuit or len(expression.roots) != len(task.output_names):
        raise SettingError("start", f"is no circuit with the problem's {len(task.output_names)} outputs")
    circuit = goal.library.mapped(as_circuit(expression))
    if wrong := checking.wrong_bits(expression, table):
        if not goal.is_approximate:
            raise SettingError("start", f"this circuit gets {wrong:,} of the problem's output bits wrong")
        errors = checking.errors(expression, table, number_of(task))
        if outside := errors.wrong_bits:
            raise SettingError("start", f"this circuit gets {outside:,} output bits wrong that are not in the number")
        if not errors.are_within(goal):
            found = f"a worst error of {errors.worst:,} and a mean of {errors.mean:g}"
            if errors.worst_relative > goal.max_relative_error:
                found = f"a worst relative error of {errors.worst_relative:g}"
            raise SettingError("start", f"this circuit is past the bounds, with {found}")
    if not goal.library.is_complete and not goal.library.has(as_circuit(expression)):
        raise SettingError("functions", "cannot express every circuit, so the start must be made of these gates")
    return circuit


def _check(task: TruthTable | Netlist, settings: Settings, parts: Parts) -> None:
    check_mapping_settings(settings)
    if len(settings["functions"]) > 1 and (alone := FREE_INVERTERS.keys() & settings["functions"]):
        raise SettingError("functions", f"{min(alone)} is a whole set of gates; give it alone")
    goal, inputs, outputs = Goal.of(settings), len(task.input_names), len(number_of(task).outputs)
    bound = goal.error_bound
    if goal.is_approximate and goal.wants_front:
        raise SettingError("objective", "front is for exact circuits; an approximate one has a front against its error")
    if goal.is_approximate and isinstance(task, Netlist) and task.unclear_ports and inputs <= MOST_INPUTS:
        raise SettingError(
            bound,
            f"bounds the error of a number, so say which of the outputs ({', '.join(task.unclear_ports)[:200]}) form "
            "it: list them with --number, or with the key number in a config, the most significant first",
        )
    if goal.is_approximate and (inputs > MOST_INPUTS or outputs > MOST_APPROXIMATE_OUTPUTS):
        raise SettingError(
            bound,
            f"is for at most {MOST_INPUTS} inputs and {MOST_APPROXIMATE_OUTPUTS} outputs, "
            f"and this circuit has {inputs:,} and {outputs:,}",
        )
    if _given_start(task, settings) is None or goal.is_approximate:
        prepared(task).first_circuit(goal.library)


def _start(task: TruthTable | Netlist, settings: Settings, seed: int, parts: Parts) -> Search:
    return (MappedDrift if is_mapped(settings) else Drift)(task, settings, seed, _given_start(task, settings))


def _to_map(task: TruthTable | Netlist, settings: Settings) -> list[Circuit]:
    if not is_mapped(settings):
        return []
    own = task.circuit if isinstance(task, Netlist) else prepared(task).first_circuit(XAIG)
    start = _given_start(task, settings) if settings["start_mapping"] == "none" else None
    return [own] if start is None else [own, start]


def _start_another(task: TruthTable | Netlist, settings: Settings, seed: int, parts: Parts, number: int) -> Search:
    return _start(task, settings, int(np.random.SeedSequence([seed, number]).generate_state(1)[0]), parts)


def _merged(outcomes: Sequence[Outcome], settings: Settings) -> Outcome:
    goal = Goal.of(settings, outcomes[0]["extra"].get("max_depth", math.inf))

    def rank(entry: Mapping[str, Any]) -> tuple[float, float]:
        if is_mapped(settings):
            given = area_and_delay(outcomes[0]["extra"]["first_mapping"])[1]
            return MappedGoal.of(settings, given).rank(*area_and_delay(entry))
        return goal.rank_of(*area_and_delay(entry))

    error = ERROR_BOUNDS[goal.error_bound]

    def trade(entry: Mapping[str, Any]) -> tuple[Any, ...]:
        return area_and_delay(entry)[::-1] if goal.wants_front else (entry[error], rank(entry))

    best = min(outcomes, key=lambda outcome: (rank(outcome["extra"]), outcome["extra"].get(error, 0)))
    if "front" not in best["extra"]:
        return best
    entries = (entry for outcome in (best, *outcomes) for entry in outcome["extra"]["front"])
    return best | {"extra": best["extra"] | {"front": pareto_front(entries, trade)}}


def _memory(task: Any, settings: Settings) -> int:
    """The values of a circuit that is searched on its whole table, and a large circuit's lists."""
    rows = 64 * len(prepared(task).table.inputs)
    return min(MOST_BYTES, 2000 * rows) + 2**20 + 3000 * len(getattr(task, "circuit", ()))


_ON_TABLES = Kind(
    "drift",
    TruthTable.family,
    lambda parts: SETTINGS,
    _start,
    _check,
    _memory,
    objective="gates",
    start_another=_start_another,
    merge=_merged,
    to_map=_to_map,
)
KINDS = _ON_TABLES, replace(_ON_TABLES, family=Netlist.family, settings=lambda parts: _NETLIST_SETTINGS, revision=2)
