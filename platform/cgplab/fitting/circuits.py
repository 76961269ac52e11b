"""How `fit` finds a circuit."""

import json
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cgpcore.catalogue import BUILT_IN
from cgpcore.circuits import checking
from cgpcore.circuits.builder import Builder
from cgpcore.circuits.depth_bound import least_depth
from cgpcore.circuits.expressions import as_circuit, as_expression
from cgpcore.circuits.goal import ERROR_BOUNDS, GIVEN, Goal
from cgpcore.circuits.libraries import XAIG
from cgpcore.circuits.number import MOST_APPROXIMATE_OUTPUTS
from cgpcore.circuits.specification import MOST_INPUTS
from cgpcore.expressions.expression import Expression, ExpressionError
from cgpcore.expressions.notation import stored_text
from cgpcore.expressions.parsing import parse
from cgpcore.runs.parts import Kind
from cgpcore.runs.search import Outcome
from cgpcore.runs.settings import resolve
from cgpcore.tasks.netlist import Netlist, number_of
from cgpcore.tasks.truth_table import TruthTable
from cgplab.errors import InputError, say
from cgplab.fitting.circuit_summary import front_text, notes, number_text, size_text, task_lines, verdict
from cgplab.fitting.method import Method, Record
from cgplab.fitting.proof import prove
from cgplab.models.export.readable import readable
from cgplab.problems.problem import Problem
from cgplab.readers.circuits.files import read_netlist
from cgplab.reporting.notation import counted

_GOAL = ("functions", "objective", "max_depth", *ERROR_BOUNDS)
_PROOF_SECONDS = 30.0
_SIZE = ("gates", "depth")


def _places(own: Sequence[str], wanted: Sequence[str], what: str) -> list[int]:
    """Where each wanted signal is among a netlist's: by name if the names are the same, and else by position."""
    if len(own) != len(wanted):
        raise InputError(f"--start: has {counted(len(own), what)}, and the problem has {len(wanted):,}")
    place = {name: i for i, name in enumerate(own)}
    return [place[name] for name in wanted] if place.keys() == set(wanted) else list(range(len(own)))


def _stored_circuits(model: Record) -> list[Mapping[str, Any]]:
    """The model's circuit, and then the ever more accurate ones of its front."""
    try:
        front = [model["extra"] | {"expression": model["expression"]}, *model["extra"].get("front", [])[::-1]]
        return [{"expression": str(each["expression"])} | {key: int(each[key]) for key in _SIZE} for each in front]
    except (TypeError, KeyError, AttributeError, ValueError):
        raise InputError("--resume: the model's front is damaged") from None


class Circuits(Method):
    subject = "circuits"
    accepted = frozenset({"gates", "start", "proof_seconds", "liberty", "dont_use", "max_delay", "lut", *_GOAL})
    evaluations_a_lane = 20_000_000  # One long search finds more than several short ones.

    task: TruthTable | Netlist
    _earlier_front: Sequence[Mapping[str, Any]] = ()
    """The circuits of a resumed model that still count."""

    @property
    def _kind(self) -> Kind:
        return BUILT_IN.kinds["drift", self.task.family]

    def _resolved(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return resolve(self._kind.settings(BUILT_IN), settings)[0]

    @property
    def _is_wide(self) -> bool:
        """Whether it has too many inputs for a check of every row."""
        return isinstance(self.task, Netlist) and len(self.task.input_names) > MOST_INPUTS

    def what_was_read(self) -> str:
        task = self.task
        lines = task_lines(task)
        bounds = {**(self.resumed["params"] if self.resumed else {}), **self.options}
        is_bounded = any(bounds.get(name) not in (None, "none", 0) for name in ERROR_BOUNDS)
        if is_bounded and not self._is_wide and not (isinstance(task, Netlist) and task.unclear_ports):
            lines.append(number_text(task))
        return "\n  ".join(lines)

    def _start_from_file(self, path: Path) -> str:
        if self._is_wide:
            raise InputError(
                f"--start: cannot be checked on every row beyond {MOST_INPUTS} inputs; fit that file itself"
            )
        netlist = read_netlist(path)
        builder = Builder(netlist.circuit.inputs)
        inputs = _places(netlist.input_names, self.task.input_names, "input")
        outputs = builder.copy(
            netlist.circuit, [literal for _, literal in sorted(zip(inputs, builder.inputs, strict=True))]
        )
        wanted = [outputs[i] for i in _places(netlist.output_names, self.task.output_names, "output")]
        return stored_text(as_expression(builder.circuit(wanted), XAIG))

    def _is_netlist_of(self, model: Record) -> bool:
        """The declarations of the ports and the number have no bearing on what a circuit must compute."""
        assert isinstance(self.task, Netlist)
        module = {key: value for key, value in self.task.module.items() if key != "declared"}
        tasks = self.task, replace(self.task, number=None, module=module)
        return any(model.get("problem_hash") == Problem("", task).hash for task in tasks)

    def _parsed(self, entry: Mapping[str, Any]) -> Expression:
        try:
            expression = parse(entry["expression"], len(self.task.input_names))
        except ExpressionError as error:
            raise InputError(f"--resume: {error}") from None
        if not expression.is_circuit or len(expression.roots) != len(self.task.output_names):
            raise InputError("--resume: the model's front is damaged")
        return expression

    def _within(self, goal: Goal, circuits: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
        """Those that meet the bounds. Their errors are measured again, since the number may be another now."""
        number, table, found = number_of(self.task), checking.table_to_check(self.task), list[Mapping[str, Any]]()
        if not goal.is_approximate:
            return [each for each in circuits if not checking.wrong_bits(self._parsed(each), table)]
        for each in circuits if len(number.outputs) <= MOST_APPROXIMATE_OUTPUTS else ():
            if (errors := checking.errors(self._parsed(each), table, number)).are_within(goal):
                found.append({**each, **errors.stored(goal)})
        return found

    def _resumed_settings(self, model: Record, given: Mapping[str, Any]) -> dict[str, Any]:
        names = model["features"], model["extra"].get("outputs")
        if names != (list(self.task.input_names), list(self.task.output_names)):
            raise InputError("--resume: the model is no circuit with this problem's inputs and outputs")
        if self._is_wide and not self._is_netlist_of(model):
            raise InputError("--resume: the model was fitted to another netlist")
        settings = {name: value for name, value in model["params"].items() if name in _GOAL and value != GIVEN}
        if model.get("loss"):
            say("The model's circuit has wrong bits, so the search starts from a right one.")
            return settings
        if "front" not in model["extra"]:
            return settings | {"start": model["expression"]}
        depth = model["extra"].get("max_depth")
        goal = Goal.of(self._resolved({**settings, **given}), depth if isinstance(depth, int) else math.inf)
        within = self._within(goal, _stored_circuits(model))
        if goal.library == Goal.of(self._resolved(settings)).library:
            self._earlier_front = within
        best = min(within, key=lambda each: goal.rank_of(each["gates"], each["depth"]), default={"expression": "none"})
        return settings | {"start": best["expression"]}

    def choose(self) -> tuple[Kind, dict[str, Any]]:
        given = dict(self.options)
        self._proof_seconds = given.pop("proof_seconds", _PROOF_SECONDS)
        if not self._proof_seconds >= 0:
            raise InputError(f"--proof-seconds: expected a number from 0, not {self._proof_seconds:g}")
        if isinstance(depth := given.get("max_depth"), str) and depth.removeprefix("-").isdecimal():
            given["max_depth"] = int(depth[:20])
        if isinstance(gates := given.pop("gates", given.get("functions")), list | str):
            given["functions"] = (gates if isinstance(gates, str) else ",".join(gates)).replace(",", " ").split()
        if "start" in given:
            given["start"] = self._start_from_file(Path(given["start"]))
        kept = self._resumed_settings(self.resumed, given) if self.resumed else {}
        settings = {"stop_when_stuck": True, **{name: each for name, each in kept.items() if each is not None}, **given}
        self._settings = self._resolved(settings)
        self._goal = Goal.of(self._settings)
        return self._kind, settings

    def flag(self, setting: str) -> str:
        others = {"functions": "--gates", "start": "--resume" if self.resumed else "--start", "problem": "too large"}
        return others.get(setting) or super().flag(setting)

    def preview_text(self, preview: Mapping[str, Any]) -> str:
        return size_text(preview)

    def _with_proofs(self, outcome: Outcome) -> Outcome:
        """The result is proved first, and then the other circuits of its front in the time that is left."""
        assert isinstance(self.task, Netlist)
        extra, left, proved = outcome["extra"], self._proof_seconds, dict[str, bool]()
        for text in dict.fromkeys(each["expression"] for each in (outcome, *extra.get("front", []))):
            circuit = as_circuit(parse(text, self.task.circuit.inputs))
            began = time.monotonic()
            answer = prove(self.task.circuit, circuit, left).answer
            left -= time.monotonic() - began
            if answer == "different" and self.resumed:
                raise InputError("--resume: the model's circuit differs from this netlist")
            if answer == "different":
                raise RuntimeError("the circuit that was found is wrong; please report this as a fault of cgplab")
            proved[text] = answer == "equal"
        if "front" in extra:
            extra = extra | {"front": [each | {"proved": proved[each["expression"]]} for each in extra["front"]]}
        return outcome | {"extra": extra | {"proved": proved[outcome["expression"]]}}

    def completed(self, outcome: Outcome) -> Outcome:
        if self._earlier_front and "front" in outcome["extra"] and self._kind.merge:
            earlier = outcome | {"extra": outcome["extra"] | {"front": self._earlier_front}}
            outcome = self._kind.merge([outcome, earlier], self._settings)
        if self._is_wide:
            outcome = self._with_proofs(outcome)
        if isinstance(self.task, Netlist) and self.task.name:
            return outcome | {"extra": outcome["extra"] | {"module": {"name": self.task.name}}}
        return outcome

    def has_missed_its_goal(self, record: Record) -> bool:
        return not record["solved"]

    def _advice_on_depth(self) -> str:
        goal = self._goal
        if not goal.is_approximate and (least := least_depth(self.task, goal.library)) > goal.max_depth:
            return f"No circuit can meet it: an output depends on too many inputs for a depth below {least}."
        return "There may be no circuit that meets it. Raise the limit, or try more --seconds or other --gates."

    def summary(self, record: Record) -> str:
        task, extra = self.task, json.loads(record["extra"])
        expression = parse(record["expression"], len(task.input_names))
        parts = [readable(expression, task.input_names, task.output_names), verdict(extra)]
        if not record["solved"]:
            state = "within the bounds on its error" if extra.get("worst_error") else "right"
            parts[-1] = (
                f"Too deep: this circuit is {state}, but with {size_text(extra)} it misses "
                f"--max-depth {self._goal.max_depth}. {self._advice_on_depth()}"
            )
        if "front" in extra:
            parts.append(front_text(extra["front"]))
        parts += notes(task, extra, self._settings["max_depth"])
        return "\n\n".join([*parts, f"{counted(record['evaluations'], 'evaluation')} in {record['seconds']:.1f} s"])
