"""What all searches for a formula share: their settings, their evaluator and how they report."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array
from cgpcore.regression.constants import new_optimiser
from cgpcore.regression.evaluator import EXACT, front_lengths, new_evaluator
from cgpcore.regression.formula import Formula, r_squared, squared_error
from cgpcore.regression.functions import FUNCTIONS
from cgpcore.regression.layout import Layout, decode, mark_tree, new_layout
from cgpcore.search import SOLVED, Search
from cgpcore.settings import Setting, Settings
from cgpcore.tasks import Dataset

if TYPE_CHECKING:
    from cgpcore.catalogue import Catalogue

_REUSE_ROWS = 1000


def regression_settings(catalogue: "Catalogue", trees: bool = False) -> list[Setting]:
    constants = ("constants", True)
    count = Setting("constant_count", 8, "The constants that an individual has.", low=1, high=256, when=constants)
    return [
        Setting("functions", [f.name for f in FUNCTIONS], "The operators.", words=tuple(catalogue.functions)),
        Setting(
            "max_length", 32, "The most symbols in the unfolded formula, with one for the output.", low=2, high=150
        ),
        Setting("linear_scaling", True, "Fit an intercept and a slope to every candidate."),
        Setting("constants", False, "Offer random constants beside the features."),
        *([] if trees else [count]),
        Setting(
            "constant_range",
            "target",
            "Where new constants are drawn.",
            words=("target", "first_input"),
            form="interval",
            when=constants,
        ),
        Setting("optimize_constants", False, "Fit the constants of improved individuals.", when=constants),
    ]


class _Entry(NamedTuple):
    length: int
    formula: Formula
    loss: float
    genome: dict[str, list[Any]]
    active: list[int]


class FormulaSearch(Search):
    """Whatever a subclass does with `evaluator`, the best formulas that it evaluates are the result."""

    def __init__(
        self, task: Dataset, settings: Settings, seed: int, catalogue: "Catalogue", shape: tuple[int, int, int] | int
    ) -> None:
        super().__init__(seed)
        self.settings, self._seed, self._features = settings, seed, task.features
        self._train, self._test = task.split(seed)
        self._functions = list(catalogue.functions.values())
        self.apply = catalogue.apply
        self.layout = self._layout(shape)
        sizes = settings["max_length"], settings["linear_scaling"]
        self.evaluator = new_evaluator(self.layout, self._train, *sizes)
        self.optimiser = new_optimiser(self._train, *sizes) if settings.get("optimize_constants") else None
        self.counts.loss = self.evaluator.variance

    def _layout(self, shape: tuple[int, int, int] | int) -> Layout:
        settings = self.settings
        operators = [(code, f.arity) for code, f in enumerate(self._functions) if f.name in settings["functions"]]
        spanned = settings.get("constant_range", "target")
        if isinstance(spanned, str):
            spanned = self._train.y if spanned == "target" else self._train.x[:, 0]
        constants = settings.get("constant_count", 1) if settings["constants"] else 0
        return new_layout(
            len(self._features), constants, shape, operators, (float(np.min(spanned)), float(np.max(spanned)))
        )

    def arrays(self) -> dict[str, Array]:
        return {f"front.{name}": array for name, array in self.evaluator.front._asdict().items()}

    def individual_of_length(self, length: int) -> tuple[Array, Array]:
        """The front's genes and constants."""
        return self.evaluator.front.genes[length], self.evaluator.front.constants[length]

    def _entry(self, length: int) -> _Entry:
        layout, program = self.layout, self.evaluator.program
        genes, constants = self.individual_of_length(length)
        decode(layout, genes, constants, program)
        formula = Formula.of(program, self._functions)
        if self.settings["linear_scaling"]:
            formula = formula.scaled_to(self._train)
        if layout.is_tree:
            marks = np.zeros(layout.nodes, np.uint8)
            mark_tree(layout, genes, marks)
            active = np.flatnonzero(marks)
        else:
            steps = program.steps[layout.features : program.ends["size"]]
            active = np.sort(steps["gene"][steps["code"] >= 0])
            genes = np.append(genes[: 3 * layout.nodes], genes[layout.output])
        genome = {"genes": genes.tolist(), "constants": constants.tolist()}
        return _Entry(length, formula, squared_error(formula, self._train), genome, active.tolist())

    def _is_exact(self, entry: _Entry) -> bool:
        return entry.loss <= 1.01 * EXACT * self.evaluator.variance  # NumPy may round otherwise than the search did.

    def _front(self) -> list[_Entry]:
        """Each formula that NumPy finds better than all shorter ones; the training mean if no candidate was valid."""
        entries: list[_Entry] = []
        for length in front_lengths(self.evaluator.front):
            entry = self._entry(length)
            better = entry.loss < (entries[-1].loss if entries else np.inf)
            if better and (self._is_exact(entry) or not entry.formula.has_undefined_part(self._train.x)):
                entries.append(entry)
        mean = Formula(len(self._features), (float(self._train.y.mean()),), len(self._features))
        return entries or [_Entry(2, mean, squared_error(mean, self._train), {"genes": [], "constants": []}, [])]

    def _scores(self, entry: _Entry) -> dict[str, Any]:
        train_r2, test_r2 = (r_squared(entry.formula, rows) for rows in (self._train, self._test))
        return {"length": entry.length, "train_r2": train_r2, "test_r2": test_r2, "expression": entry.formula.text()}

    @np.errstate(all="ignore")
    def solution(self) -> dict[str, Any]:
        front = self._front()
        best, scores = front[-1], [self._scores(entry) for entry in front]
        noise = np.random.RandomState(self._seed).standard_normal((_REUSE_ROWS, len(self._features)))
        return {
            **scores[-1],
            "solved": self._is_exact(best) and bool(self.counts["status"] == SOLVED),
            "loss": best.loss,
            "active_nodes": len(best.active),
            "active_positions": best.active,
            "reuse": best.formula.reuse(np.concatenate([self._train.x, noise])),
            "features": self._features,
            "genome": best.genome,
            "extra": {"front": scores},
        }
