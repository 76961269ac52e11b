"""How `fit` finds a circuit."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cgpcore.catalogue import BUILT_IN
from cgpcore.circuits import checking
from cgpcore.circuits.builder import Builder
from cgpcore.circuits.depth_bound import least_depth
from cgpcore.circuits.expressions import as_expression
from cgpcore.circuits.goal import Goal
from cgpcore.circuits.libraries import XAIG
from cgpcore.circuits.number import MOST_APPROXIMATE_OUTPUTS
from cgpcore.circuits.specification import MOST_INPUTS
from cgpcore.expressions.expression import ExpressionError
from cgpcore.expressions.notation import stored_text
from cgpcore.expressions.parsing import parse
from cgpcore.runs.parts import Kind
from cgpcore.runs.search import Outcome
from cgpcore.runs.settings import resolve
from cgpcore.tasks.netlist import Netlist, number_of
from cgpcore.tasks.truth_table import TruthTable
from cgplab.errors import InputError, say
from cgplab.fitting.method import Method, Record
from cgplab.fitting.names import counted_names
from cgplab.models.export.names import printable
from cgplab.models.export.readable import readable
from cgplab.problems.problem import Problem
from cgplab.readers.circuits.files import read_netlist
from cgplab.reporting.notation import counted

_GOAL = ("functions", "objective", "max_depth", "max_error", "mean_error")
_SIZE = ("gates", "depth")


def _size(gates: int, depth: int) -> str:
    return f"{counted(gates, 'gate')} and a depth of {depth:,}"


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


def _number_text(task: TruthTable | Netlist) -> str:
    number, names = number_of(task), [*map(printable, task.output_names)]
    kind = "a signed" if number.is_signed else "an unsigned"
    text = f"The error is that of {kind} number, from its highest bit down: "
    text += ", ".join(names[i] for i in reversed(number.outputs[:MOST_APPROXIMATE_OUTPUTS]))
    others = [names[i] for i in number.others(len(names))]
    return f"{text}\n  Kept exact: {counted_names(others, 'output')}" if others else text


def _front_lines(front: Sequence[Mapping[str, Any]]) -> list[str]:
    row = "  {:>6}  {:>6}  {:>11}  {:>10}".format
    entries = (row(each["gates"], each["depth"], each["worst_error"], f"{each['mean_error']:.4g}") for each in front)
    return ["Gates against error", row("gates", "depth", "worst error", "mean error"), *entries]


class Circuits(Method):
    subject = "circuits"
    accepted = frozenset({"gates", "start", *_GOAL})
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
        if isinstance(task, Netlist):
            module = f", the module {printable(task.module['name'])}," if task.module else ""
            what = f"a netlist{module} with {_size(len(task.circuit), task.circuit.depth)}"
        else:
            what = f"a truth table with {counted(task.bits, 'output bit')} to get right"
        lines = [f"Read {what}", counted_names(task.input_names, "input"), counted_names(task.output_names, "output")]
        if isinstance(task, Netlist) and task.parameters:
            lines.append(f"{counted_names(task.parameters, 'parameter')} (fixed at the default, and not exported)")
        bounds = {**(self.resumed["params"] if self.resumed else {}), **self.options}
        is_bounded = any(bounds.get(name) not in (None, "none", 0) for name in ("max_error", "mean_error"))
        if is_bounded and not self._is_wide and not (isinstance(task, Netlist) and task.unclear_ports):
            lines.append(_number_text(task))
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

    def _within(self, goal: Goal, circuits: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
        """Those that meet the bounds. Their errors are measured again, since the number may be another now."""
        number, table, found = number_of(self.task), checking.table_to_check(self.task), list[Mapping[str, Any]]()
        for each in circuits if len(number.outputs) <= MOST_APPROXIMATE_OUTPUTS else ():
            try:
                expression = parse(each["expression"], len(self.task.input_names))
            except ExpressionError as error:
                raise InputError(f"--resume: {error}") from None
            if not expression.is_circuit or len(expression.roots) != len(self.task.output_names):
                raise InputError("--resume: the model's front is damaged")
            if (errors := checking.errors(expression, table, number)).are_within(goal):
                found.append({**each, "worst_error": errors.worst, "mean_error": errors.mean})
        return found

    def _resumed_settings(self, model: Record, given: Mapping[str, Any]) -> dict[str, Any]:
        names = model["features"], model["extra"].get("outputs")
        if names != (list(self.task.input_names), list(self.task.output_names)):
            raise InputError("--resume: the model is no circuit with this problem's inputs and outputs")
        if self._is_wide and not self._is_netlist_of(model):
            raise InputError("--resume: the model was fitted to another netlist")
        settings = {name: value for name, value in model["params"].items() if name in _GOAL}
        if model.get("loss"):
            say("The model's circuit has wrong bits, so the search starts from a right one.")
            return settings
        if "front" not in model["extra"]:
            return settings | {"start": model["expression"]}
        goal = Goal.of(self._resolved({**settings, **given}))
        within = self._within(goal, _stored_circuits(model))
        if goal.library == Goal.of(self._resolved(settings)).library:
            self._earlier_front = within
        best = min(within, key=lambda each: goal.rank_of(each["gates"], each["depth"]), default={"expression": "none"})
        return settings | {"start": best["expression"]}

    def choose(self) -> tuple[Kind, dict[str, Any]]:
        given = dict(self.options)
        if isinstance(gates := given.pop("gates", given.get("functions")), list | str):
            given["functions"] = (gates if isinstance(gates, str) else ",".join(gates)).replace(",", " ").split()
        if "start" in given:
            given["start"] = self._start_from_file(Path(given["start"]))
        kept = self._resumed_settings(self.resumed, given) if self.resumed else {}
        settings = {"stop_when_stuck": True, **kept, **given}
        self._settings = self._resolved(settings)
        self._goal = Goal.of(self._settings)
        return self._kind, settings

    def flag(self, setting: str) -> str:
        others = {"functions": "--gates", "start": "--resume" if self.resumed else "--start", "problem": "too large"}
        return others.get(setting) or super().flag(setting)

    def preview_text(self, preview: Mapping[str, Any]) -> str:
        return _size(preview["gates"], preview["depth"])

    def completed(self, outcome: Outcome) -> Outcome:
        if self._earlier_front and self._goal.is_approximate and self._kind.merge:
            earlier = outcome | {"extra": outcome["extra"] | {"front": self._earlier_front}}
            outcome = self._kind.merge([outcome, earlier], self._settings)
        if isinstance(self.task, Netlist) and self.task.name:
            return outcome | {"extra": outcome["extra"] | {"module": {"name": self.task.name}}}
        return outcome

    def _verdict(self, extra: Mapping[str, Any]) -> str:
        size = _size(extra["gates"], extra["depth"])
        if extra.get("worst_error"):
            errors = f"the worst error is {extra['worst_error']:,} and the mean error {extra['mean_error']:.4g}"
            return f"Approximated with {size}: over every row, {errors}."
        if self._is_wide:
            return f"Solved with {size}: it equals the netlist on every row of each window, and on random rows of all."
        return f"Solved with {size}: every output bit is right."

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
        parts = [readable(expression, task.input_names, task.output_names), self._verdict(extra)]
        if not record["solved"]:
            state = "within the bounds on its error" if extra.get("worst_error") else "right"
            parts[-1] = (
                f"Too deep: this circuit is {state}, but with {_size(extra['gates'], extra['depth'])} it misses "
                f"--max-depth {self._goal.max_depth}. {self._advice_on_depth()}"
            )
        if "front" in extra:
            parts.append("\n".join(_front_lines(extra["front"])))
        return "\n\n".join([*parts, f"{counted(record['evaluations'], 'evaluation')} in {record['seconds']:.1f} s"])
