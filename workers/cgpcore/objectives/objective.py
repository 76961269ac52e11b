"""The one interface between a search and its problem.

An objective owns the rows, the loss, its early bound, any cost, and the best solution so far. It has one genome, which
the search changes as it likes and then asks the loss of. Every evaluation is counted, and its effort spent, in here.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numba
import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import kernel
from cgpcore.compiler.structs import Closure
from cgpcore.expressions.expression import Expression
from cgpcore.expressions.functions import GATES, Function
from cgpcore.expressions.parsing import parse
from cgpcore.expressions.protected import PROTECTED, STORED_FUNCTIONS
from cgpcore.graph.genome import PLAIN, Genome, Network, Shape, empty_genome
from cgpcore.graph.networks import decoder
from cgpcore.graph.program import Program, empty_program, expression_of
from cgpcore.objectives.children import Children, ChildScorer, one_by_one
from cgpcore.runs.parts import Parts, Quantity
from cgpcore.runs.search import INVALID as INVALID
from cgpcore.runs.search import Progress
from cgpcore.runs.settings import Setting, SettingError, Settings

LOSS, CONFIRM = numba.float64(numba.float64), numba.boolean(numba.float64)
CASES, TWINS = numba.int64(numba.float64[::1]), numba.float64(numba.float64[::1])

PROTECTION = Setting("protected", False, "Give division, powers, logarithms, roots, asin and acos a value everywhere.")


@dataclass(frozen=True)
class Frame:
    """What a problem and its settings ask of a graph."""

    features: int
    outputs: int
    functions: Sequence[Function]
    constants: int = 0
    is_circuit: bool = False
    network: Network = PLAIN

    def genome(self, shape: Shape) -> Genome:
        constants = shape.tree_size if shape.tree_size and self.constants else self.constants
        arity = [each.arity for each in self.functions]
        return empty_genome(self.features, self.outputs, arity, shape, constants, self.network)

    def expression(self, genome: Genome) -> Expression:
        return expression_of(genome, self.functions, self.is_circuit)


@kernel
def _unchanged(genome: Genome, loss: float) -> float:
    return loss


@kernel
def _confirmed(genome: Genome, loss: float) -> bool:
    return True


@kernel
def _no_twins(genome: Genome, occurrences: Array) -> float:
    return 0.0


def no_twins(genome: Genome) -> Closure:
    return Closure(_no_twins, genome, TWINS)


class Objective(ABC):
    family: ClassVar[str]
    limits_length: ClassVar[bool] = False
    """Whether it has a `max_length`, so that a graph's size is that of its unfolded formula and not its nodes."""
    tolerance: ClassVar[float] = 1e-12
    """Losses within this of each other are the same to a population that asks whether it has converged."""
    reports_values: ClassVar[bool] = False
    """Whether `values` has any."""

    resolution: ClassVar[float] = 0.0
    """As a score, a loss is rounded down to a multiple of this, so that rounding errors put nothing on a front."""

    noisy = False
    """If so, a loss is one draw, and a search evaluates its survivors again."""
    constant_range = (0.0, 0.0)

    def __init__(
        self, task: Any, settings: Settings, parts: Parts, shape: Shape, progress: Progress, seed: int
    ) -> None:
        self.task, self.settings, self.progress, self.seed = task, settings, progress, seed
        self.frame, self.shape = self.frame_for(task, settings, parts), shape
        self.genome = self.frame.genome(shape)

    @classmethod
    @abstractmethod
    def declared(cls, parts: Parts, trees: bool = False) -> list[Setting]:
        """Its settings, which every kind takes beside its own."""

    @classmethod
    @abstractmethod
    def frame_for(cls, task: Any, settings: Settings, parts: Parts) -> Frame: ...

    @classmethod
    def memory(cls, task: Any, settings: Settings) -> int:
        return 0

    @classmethod
    def starting_point(cls, text: str, frame: Frame, settings: Settings) -> Expression:
        """The graph for an `expression` as a run on this problem would store it."""
        own = {each.name: each for each in frame.functions if each.scalar}
        gates = [each for each in frame.functions if frame.is_circuit and each is not GATES.get(each.name)]
        return parse(text, frame.features, STORED_FUNCTIONS | own, gates).pruned()

    @property
    @abstractmethod
    def loss(self) -> Closure:
        """`loss(bound)` evaluates the genome as it stands, whatever its `uses` say. Lower is better.

        Where the loss is above `bound`, the result may be any number that is too.
        """

    @cached_property
    def program(self) -> Program:
        return empty_program(self.genome, self.frame.functions)

    @cached_property
    def decode(self) -> Closure:
        """`decode(program)` writes the genome as it stands into `program`."""
        return decoder(self.genome, self.program)

    @property
    def loss_of_program(self) -> Closure:
        """The same, for a search that has just decoded the genome into `program` itself."""
        return self.loss

    @property
    def loss_with_uses(self) -> Closure:
        """The same, for a genome whose `uses` are true and whose links point backward."""
        return self.loss

    def child_scorer(self, children: Children) -> ChildScorer:
        """How the children of one parent are scored."""
        return one_by_one(children, self.genome, self.loss, self.progress, self.noisy)

    def guarded(self) -> AbstractContextManager[None]:
        """What a search's work is done within."""
        return nullcontext()

    @property
    def refines(self) -> bool:
        return False

    @cached_property
    def refine(self) -> Closure:
        """`refine(loss)` fits the constants of the genome, which has that loss, and returns its new loss."""
        return Closure(_unchanged, self.genome, LOSS)

    @abstractmethod
    def elites(self) -> list[tuple[Array, Array, float]]:
        """The packed genes, the constants and the loss of each solution that it keeps, the best last."""

    def values(self) -> Mapping[str, float]:
        """What else the problem said of the best solution."""
        return {}

    @classmethod
    def score_names(cls, task: Any) -> list[str] | None:
        """What the problem says of a genome, `cases` included; None where only a run can tell."""
        return ["loss", "cases"]

    def scores_from_loss(self) -> dict[str, tuple[float, float]]:
        """The scores that are a factor times the search's loss, plus an offset."""
        return {"loss": (1.0, 0.0)}

    def numbers(self) -> tuple[Array, list[str]]:
        """Where each evaluation leaves the problem's numbers that the run needs, or NaN; and their names."""
        return np.zeros(0), []

    def last_answer(self) -> Mapping[str, float]:
        """All the numbers that a user's problem returned at the last evaluation."""
        return {}

    def refuse_score(self, name: str, hint: Callable[[Sequence[str]], str]) -> None:  # noqa: B027
        """The last evaluation has no such number. Raises an error, unless that is the program's fault."""

    @classmethod
    def rows_of(cls, task: Any) -> int:
        """The number of cases, or 0 where only a run can tell."""
        return 0

    @property
    def case_count(self) -> int:
        """0 until it is known."""
        return self.rows_of(self.task)

    @property
    @abstractmethod
    def cases(self) -> Closure:
        """`cases(errors)` counts the cases of the valid genome that was evaluated last, and writes them if they fit."""

    @cached_property
    def twins(self) -> Closure:
        """`twins(occurrences)` gives what this problem adds to the genome's `reuse`."""
        return no_twins(self.genome)

    @cached_property
    def confirm(self) -> Closure:
        """`confirm(loss)` tells whether the genome, which has that loss, may be reported."""
        return Closure(_confirmed, self.genome, CONFIRM)

    def measure(self, quantity: Quantity, genome: Genome) -> float:
        return quantity.measure(genome)

    @abstractmethod
    def front_entry(self, genome: Genome, scores: Mapping[str, float]) -> dict[str, Any] | None:
        """How a solution with these scores is stored; None if it does not hold up."""

    @property
    def training_inputs(self) -> Array | None:
        """Rows × features, where the problem is a table."""
        return None

    @abstractmethod
    def solution(self, survivors: Sequence[Genome]) -> tuple[dict[str, Any], Genome | None]:
        """The record's columns on the result, and its genome. `survivors` are the search's best, as they stand now."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """Its part of a checkpoint. Caches are left out."""

    def restore(self, saved: Mapping[str, Array]) -> None:  # noqa: B027
        """Take up whatever `arrays` gave only as a copy."""

    def plugin_functions(self) -> dict[str, list[str]]:
        """For `extra`: the names that are a plug-in's, and must never be read as built-in ones."""
        names = [function.name for function in self.frame.functions if function.scalar]
        return {"plugin_functions": names} if names else {}


def chosen(functions: Mapping[str, Function], settings: Settings) -> list[Function]:
    listed = [functions[name] for name in settings["functions"]]
    for function in (each for each in listed if each.gate):
        try:
            function.scalar.compile(numba.float64(*[numba.float64] * function.arity))
        except numba.NumbaError:
            raise SettingError("functions", f"{function.name!r} is a gate, and takes no numbers") from None
    if not settings.get(PROTECTION.name):
        return listed
    for name in (PROTECTED[function].name for function in listed if function in PROTECTED):
        if name in settings["functions"]:
            raise SettingError(PROTECTION.name, f"has a function {name!r}, and so has a plug-in; rename the plug-in's")
    return [PROTECTED.get(function, function) for function in listed]


def constant_settings(trees: bool, default_range: Any, words: tuple[str, ...] = ()) -> list[Setting]:
    on = ("constants", True)
    count = Setting("constant_count", 8, "The constants that an individual has.", low=1, high=256, when=on)
    return [
        Setting("constants", False, "Offer random constants beside the features."),
        *([] if trees else [count]),
        Setting(
            "constant_range", default_range, "Where new constants are drawn.", words=words, form="interval", when=on
        ),
    ]


def constant_count(settings: Settings) -> int:
    return int(settings.get("constant_count", 1)) if settings.get("constants") else 0
