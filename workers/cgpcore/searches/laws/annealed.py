"""Proposals from simulated annealing (`cgp-anneal`), whose random edits reach graphs that no derivative points to."""

from collections.abc import Sequence

import numpy as np

from cgpcore.expressions.notation import stored_text
from cgpcore.expressions.parsing import parse
from cgpcore.formulas.algebra import Feature, Sum, alone, rebuilt, varying_part
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.losses import Sample
from cgpcore.formulas.writing import algebra_name, from_expression, to_expression
from cgpcore.runs.parts import Parts
from cgpcore.runs.run import Budget, Run
from cgpcore.runs.settings import SettingError, resolve
from cgpcore.searches.evolution.kinds import ALGORITHMS
from cgpcore.tasks.dataset import Dataset, Rows

_KIND = next(
    kind for each in ALGORITHMS for kind in each.kinds() if (kind.name, kind.family) == ("cgp-anneal", Dataset.family)
)
_SETTINGS = {"constants": True, "optimize_constants": True, "constant_range": [-3, 3], "cycle": 20_000}
_ROWS, _EVALUATIONS, _LONGEST = 256, 60_000, 150


def annealed(
    sample: Sample, inputs: Sequence[Sum], start: Sum | None, names: Sequence[str], parts: Parts, seed: int, most: int
) -> tuple[list[Sum], int]:
    """The front of a brief run, and its evaluations. It only proposes, so it may ignore the weights and the loss.

    The inputs are features and building blocks, so the graph can re-use a good subgraph at the price of one symbol.
    """
    x = np.column_stack([values_of(each, sample.columns[:, :_ROWS]) for each in inputs])
    task = Dataset(Rows(x, sample.y[:_ROWS]), tuple(f"x{i}" for i in range(len(inputs))), "y", 0)
    functions = {name: parts.functions[name] for name in names}
    settings, _ = resolve(_KIND.settings(parts), _SETTINGS | {"functions": names, "max_length": (10, 16, 24)[seed % 3]})
    if start:
        renumbered = rebuilt(
            varying_part(start),
            lambda base: base._replace(column=inputs.index(alone(base))) if isinstance(base, Feature) else None,
        )
        expression = to_expression([renumbered], len(inputs), {algebra_name(each): each for each in functions.values()})
        longest = sum(expression.occurrences()) + 8
        resumed = settings | {"start": stored_text(expression), "max_length": longest}
        try:
            _KIND.check(task, resumed, parts)
            settings = resumed if longest <= _LONGEST else settings
        except SettingError:  # The genome cannot hold it.
            pass
    run = Run(_KIND.start(task, settings, seed, parts), Budget(evaluations=max(1, min(_EVALUATIONS, most))))
    run.advance()
    outcome = run.outcome()
    expressions = [parse(entry["expression"], len(inputs), functions) for entry in outcome["extra"]["front"]]
    return [from_expression(each, inputs)[0] for each in expressions], outcome["evaluations"]
