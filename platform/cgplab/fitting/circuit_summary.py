"""What `fit` prints about a circuit."""

from collections.abc import Mapping, Sequence
from typing import Any

from cgpcore.circuits.checking import RANDOM_ROWS
from cgpcore.circuits.goal import GIVEN
from cgpcore.circuits.number import MOST_APPROXIMATE_OUTPUTS
from cgpcore.circuits.specification import MOST_INPUTS
from cgpcore.tasks.netlist import Netlist, number_of
from cgpcore.tasks.truth_table import TruthTable
from cgplab.fitting.names import counted_names
from cgplab.models.export.names import printable
from cgplab.reporting.notation import capitalised, counted

_COLUMNS = {
    "area": ("area", 10, ".2f"),
    "delay": ("delay", 9, ".1f"),
    "luts": ("LUTs", 6, "d"),
    "gates": ("gates", 6, "d"),
    "depth": ("depth", 6, "d"),
    "worst_error": ("worst error", 11, "d"),
    "mean_error": ("mean error", 10, ".4g"),
    "worst_relative_error": ("worst relative error", 20, ".4g"),
}
"""The heading, the width and the format of each figure in a front."""


def size_text(figures: Mapping[str, Any]) -> str:
    if "area" in figures:
        cells = counted(figures["cells"], "cell")
        return f"{cells}, an area of {figures['area']:,.2f} and a delay of {figures['delay']:,.1f} ps"
    size = counted(figures["luts"], "LUT") if "luts" in figures else counted(figures["gates"], "gate")
    return f"{size} and a depth of {figures['depth']:,}"


def task_lines(task: TruthTable | Netlist) -> list[str]:
    inputs, outputs = task.input_names, task.output_names
    if isinstance(task, TruthTable):
        what = f"Read a truth table with {counted(task.bits, 'output bit')} to get right"
        return [what, counted_names(inputs, "input"), counted_names(outputs, "output")]
    module = f", the module {printable(task.module['name'])}," if task.module else ""
    what, more = (
        f"Read a netlist{module} with {size_text({'gates': len(task.circuit), 'depth': task.circuit.depth})}",
        [],
    )
    if registers := task.registers:
        more.append(f"{counted_names(inputs[registers.inputs :], 'register')} (kept as they are)")
        inputs, outputs = inputs[: registers.inputs], outputs[: registers.outputs]
    if task.parameters:
        more.append(f"{counted_names(task.parameters, 'parameter')} (fixed, and not exported)")
    if task.dont_cares is not None and task.dont_cares.outputs.any() and task.circuit.inputs <= MOST_INPUTS:
        more.append("Its don't-cares are used, so the result may differ from it there.")
    return [what, counted_names(inputs, "input"), counted_names(outputs, "output"), *more]


def number_text(task: TruthTable | Netlist) -> str:
    number, names = number_of(task), [*map(printable, task.output_names)]
    kind = "a signed" if number.is_signed else "an unsigned"
    text = f"The error is that of {kind} number, from its highest bit down: "
    text += ", ".join(names[i] for i in reversed(number.outputs[:MOST_APPROXIMATE_OUTPUTS]))
    others = [names[i] for i in number.others(len(names))]
    return f"{text}\n  Kept exact: {counted_names(others, 'output')}" if others else text


def front_text(front: Sequence[Mapping[str, Any]]) -> str:
    hidden = {"gates", "depth"} if "area" in front[0] else {"gates"} if "luts" in front[0] else set()
    columns = {key: column for key, column in _COLUMNS.items() if key in front[0].keys() - hidden}
    rows = [["entry", *(f"{heading:>{width}}" for heading, width, _ in columns.values())]]
    for place, entry in enumerate(front):
        rows.append([f"{place:>5}", *(f"{entry[key]:>{width}{form}}" for key, (_, width, form) in columns.items())])
    size, time, *_ = (heading for heading, _, _ in columns.values())
    title = f"{capitalised(size)} against {'error' if 'worst_error' in columns else time}"
    return "\n  ".join([title, *map("  ".join, rows)])


def verdict(extra: Mapping[str, Any]) -> str:
    size = size_text(extra)
    if extra.get("worst_error"):
        errors = f"the worst error is {extra['worst_error']:,} and the mean error {extra['mean_error']:.4g}"
        if "worst_relative_error" in extra:
            errors += f", and the worst relative error is {extra['worst_relative_error']:.4g}"
        return f"Approximated with {size}: over every row, {errors}."
    if "proved" not in extra:
        return f"Solved with {size}: every output bit is right."
    if extra["proved"]:
        return f"Solved with {size}: a SAT solver has proved it equal to the netlist."
    return (
        f"Solved with {size}, but not proved: the SAT solver did not finish, and --proof-seconds gives it more time. "
        f"It equals the netlist on every row of each window, and on {RANDOM_ROWS:,} random rows of all."
    )


def notes(task: TruthTable | Netlist, extra: Mapping[str, Any], max_depth: object) -> list[str]:
    """On a result that is deeper than its netlist although no one asked for that, and on entries without a proof."""
    found = []
    if isinstance(task, Netlist) and max_depth == GIVEN and extra["depth"] > task.circuit.depth:
        found.append(
            f"The netlist's depth of {task.circuit.depth:,} was counted in other gates. "
            "The result is no deeper than the netlist is when written in these."
        )
    if unproved := [str(i) for i, entry in enumerate(extra.get("front", [])) if entry.get("proved") is False]:
        found.append(f"These entries have passed the checks on windows and random rows only: {', '.join(unproved)}.")
    return found
