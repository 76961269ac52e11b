"""Rates of any form, which the search for laws finds on smoothed derivatives."""

from collections.abc import Sequence

from cgpcore.expressions.parsing import parse
from cgpcore.formulas.algebra import Feature, Sum, alone
from cgpcore.formulas.writing import from_expression
from cgpcore.runs.parts import Parts
from cgpcore.runs.run import Budget, Run
from cgpcore.runs.settings import Settings
from cgpcore.searches.laws.search import LawSearch
from cgpcore.tasks.dataset import Dataset, Rows

EVALUATIONS = 15_000


def laws_for(rows: Rows, variables: Sequence[Feature], settings: Settings, seed: int, parts: Parts) -> list[Sum]:
    """The front of a brief search, the shortest formula first."""
    task = Dataset(rows, tuple(f"x{i}" for i in range(len(variables))), "rate", 0.0)
    brief = {**settings, "start": "none", "loss": "squared", "select": "simplest", "annealing": 0.0}
    run = Run(LawSearch(task, brief, seed, parts), Budget(evaluations=EVALUATIONS))
    run.advance()
    expressions = (parse(entry["expression"], len(variables)) for entry in run.outcome()["extra"]["front"])
    return [from_expression(each, [*map(alone, variables)])[0] for each in expressions]
