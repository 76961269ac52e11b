"""The one interface between a search and its problem.

An objective owns the rows, the loss, its early bound, any cost, and the best solution so far. It has one genome, which
the search changes as it likes and then asks the loss of. Every evaluation is counted, and its effort spent, in here.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numba

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import kernel
from cgpcore.compiler.structs import Closure
from cgpcore.expressions.expression import Expression
from cgpcore.expressions.functions import Function
from cgpcore.expressions.parsing import parse
from cgpcore.expressions.protected import PROTECTED, STORED_FUNCTIONS
from cgpcore.graph.genome import Genome, Shape, empty_genome
from cgpcore.graph.program import Program, decoder, empty_program, expression_of
from cgpcore.objectives.children import Children, ChildScorer, one_by_one
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import Progress
from cgpcore.runs.settings import Setting, SettingError, Settings

INVALID = 1e300
"""The loss of an invalid candidate is at least this, and every valid one's is less."""

LOSS = numba.float64(numba.float64)

PROTECTION = Setting("protected", False, "Give division, powers, logarithms, roots, asin and acos a value everywhere.")


@dataclass(frozen=True)
class Frame:
    """What a problem and its settings ask of a graph."""

    features: int
    outputs: int
    functions: Sequence[Function]
    constants: int = 0
    is_circuit: bool = False

    def genome(self, shape: Shape) -> Genome:
        constants = shape.tree_size if shape.tree_size and self.constants else self.constants
        return empty_genome(self.features, self.outputs, [each.arity for each in self.functions], shape, constants)

    def expression(self, genome: Genome) -> Expression:
        return expression_of(genome, self.functions, self.is_circuit)


@kernel
def _unchanged(genome: Genome, loss: float) -> float:
    return loss


class Objective(ABC):
    family: ClassVar[str]
    limits_length: ClassVar[bool] = False
    """Whether it has a `max_length`, so that a graph's size is that of its unfolded formula and not its nodes."""
    tolerance: ClassVar[float] = 1e-12
    """Losses within this of each other are the same to a population that asks whether it has converged."""
    reports_values: ClassVar[bool] = False
    """Whether `values` has any."""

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
        return parse(
            text, frame.features, STORED_FUNCTIONS | {each.name: each for each in frame.functions if each.scalar}
        ).pruned()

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
