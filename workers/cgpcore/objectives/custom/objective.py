"""A user's function as an objective."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.structs import Callback, Closure
from cgpcore.expressions.functions import PAPER_FUNCTIONS
from cgpcore.expressions.notation import stored_text
from cgpcore.expressions.own_gates import gates_among
from cgpcore.graph.genome import Genome, Shape, active_positions, copy_of
from cgpcore.graph.packed import gene_count, load, packed
from cgpcore.objectives.circuits.objective import gates_setting
from cgpcore.objectives.custom.answers import Answer, ProblemError, checked, for_json, mean_of
from cgpcore.objectives.custom.evaluator import Cases, Evaluator, custom_loss, returned_cases
from cgpcore.objectives.custom.machine import Candidate, new_machine
from cgpcore.objectives.custom.memo import MEMO_BYTES, new_memo, remembering
from cgpcore.objectives.custom.problems import PythonProblem, check_case_count, is_solution, standing
from cgpcore.objectives.custom.returned import names_returned
from cgpcore.objectives.networks import network_of
from cgpcore.objectives.objective import (
    CASES,
    INVALID,
    LOSS,
    PROTECTION,
    Frame,
    Objective,
    chosen,
    constant_count,
    constant_settings,
)
from cgpcore.runs.goals import goals_of
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import Progress, improve, note_solution
from cgpcore.runs.settings import Setting, Settings
from cgpcore.tasks.custom import FAMILIES, CustomTask

_SEARCH, _CHOICE, _SCORE, _TEST = range(4)
"""A run's streams of random numbers. No draw that decides the result is used to score it."""


class _CustomObjective(Objective):
    reports_values = True

    def __init__(
        self, task: CustomTask, settings: Settings, parts: Parts, shape: Shape, progress: Progress, seed: int
    ) -> None:
        super().__init__(task, settings, parts, shape, progress, seed)
        self.definition, self.noisy = task.definition, task.definition.noisy
        self.constant_range = tuple(settings.get("constant_range", self.constant_range))
        self._machine = new_machine(self.program, self.frame.functions, self.frame.is_circuit, progress)
        self._candidate, self._generator = Candidate(self._machine), self._stream(_SEARCH)
        self._stats = record(scalars("nanoseconds", "solved", "cases", floats=("best",)))
        self._stats["best"], self._best_answer = math.inf, Answer()
        self._best = np.zeros(gene_count(self.genome), np.uint32), np.zeros(len(self.genome.constants))
        with self.guarded():
            given = {**task.settings, **({"data": task.data} if self.definition.files or self.definition.load else {})}
            self._namespace = SimpleNamespace(**given)
            if self.definition.compiled:
                from cgpcore.objectives.custom.compiling import CompiledProblem

                self._problem: Any = CompiledProblem(self.definition, self._machine, self._generator, given)
            else:
                self._problem = PythonProblem(
                    lambda: self._ask(self.definition.evaluate, self._generator), self._stats, goals_of(settings).names
                )
            self._memo = new_memo(self._problem, self.program, self._machine.seen, self._stats)
        self._first_state = self._generator.bit_generator.state

    @classmethod
    def memory(cls, task: CustomTask, settings: Settings) -> int:
        return MEMO_BYTES

    def _notice_noise(self) -> None:
        """A problem that draws random numbers is asked every time, even if it does not call itself noisy."""
        self._memo.state["is_off"] = self._generator.bit_generator.state != self._first_state

    def _stream(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose, 1])

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            with np.errstate(all="ignore"):  # Unprotected functions overflow all the time.
                yield
        except ProblemError as error:
            raise ProblemError(f"the problem {self.definition.name!r} failed: {error}") from error.__cause__
        except Exception as error:
            if not self.definition.compiled:
                raise
            raise ProblemError(f"the problem {self.definition.name!r} failed: {_gist(error)}") from error

    def _ask(self, function: Callable[..., Any], generator: np.random.Generator, main: str = "loss") -> dict[str, Any]:
        """Where the program's outputs were not finite, an arithmetic error is the program's fault, and gives NaN."""
        self._candidate.reset()
        try:
            return checked(function(self._candidate, generator, self._namespace), main)
        except MemoryError:
            raise  # The worker must know that it is not to be used again.
        except Exception as error:
            if self._machine.seen["extreme"] and isinstance(error, ArithmeticError | ValueError):
                return {main: math.nan}
            raise ProblemError(_gist(error)) from error

    def _valid(self, answer: Answer) -> Answer:
        """NaN from outputs that were not finite makes the program invalid. From others it is the problem's fault."""
        if answer["loss"] == -math.inf or (math.isnan(answer["loss"]) and not self._machine.seen["extreme"]):
            raise ProblemError(f"its loss is {'NaN' if math.isnan(answer['loss']) else '-inf'}, and must be a number")
        if math.isnan(answer.get("violation", 0)) and not self._machine.seen["extreme"]:
            raise ProblemError("its violation is NaN, and must be a number")
        return {"loss": math.inf} if math.isnan(answer["loss"]) or math.isnan(answer.get("violation", 0)) else answer

    def _draw(self, generator: np.random.Generator | None = None) -> Answer:
        """One more answer on the decoded program, from the search's own stream unless another is given."""
        state, self._machine.seen["extreme"] = self._generator.bit_generator.state, 0
        if generator:
            self._generator.bit_generator.state = generator.bit_generator.state
        self._problem.evaluate()
        if generator:
            generator.bit_generator.state, self._generator.bit_generator.state = (
                self._generator.bit_generator.state,
                state,
            )
        return self._valid(checked(self._problem.answer()))

    def _holds_up(self) -> bool:
        """Whether a program that a noisy problem has called solved is so on fresh draws too. They are evaluations."""
        counts = self.progress.counts
        for _ in range(self.definition.draws):
            if counts["evaluations"] >= counts["max_evaluations"]:
                return False
            counts["evaluations"] += 1
            if not is_solution(self._draw()):
                return False
        return True

    def _review(self) -> float:
        """A solution is the best whatever its loss, and after it only a better solution is."""
        self._notice_noise()
        stats, answer = self._stats, self._valid(checked(self._problem.answer()))
        loss, is_better = standing(answer), standing(answer) < stats["best"]
        if count := int(self._problem.verdict["cases"]):
            check_case_count(count, int(stats["cases"]))
            stats["cases"] = count
        solved = is_solution(answer) and (is_better or not stats["solved"]) and (not self.noisy or self._holds_up())
        if solved or (is_better and not stats["solved"]):
            stats["best"], stats["solved"], self._best_answer = loss, solved, answer
            self._best[0][:], self._best[1][:] = packed(self.genome), self.genome.constants
            if not self.noisy and not answer.get("violation", 0) > 0:
                improve(self.progress, loss)
        if solved:
            note_solution(self.progress)
        return loss

    @cached_property
    def loss(self) -> Closure:
        problem, seen = self._problem, self._machine.seen
        evaluate = problem.evaluate if self.noisy else remembering(self._memo)
        asking = evaluate, Callback(self._review), problem.verdict, problem.returned, seen, self._stats
        with self.guarded():
            return Closure(custom_loss, Evaluator(self.decode, self.program, *asking, self.noisy, self.progress), LOSS)

    @classmethod
    def score_names(cls, task: CustomTask) -> list[str] | None:
        return names_returned(task.definition.evaluate)

    def numbers(self) -> tuple[Array, list[str]]:
        assert self.loss  # A compiled problem's names are known once it has been compiled.
        return self._problem.returned, self._problem.names

    def last_answer(self) -> Mapping[str, float]:
        return self._valid(checked(self._problem.answer()))

    def refuse_score(self, name: str, hint: Callable[[Sequence[str]], str]) -> None:
        answer = self._problem.answer()
        if name not in answer and name not in (self._problem.names if self.definition.compiled else ()):
            raise ProblemError(f"it returned no {name!r}; {hint(list(answer))}")
        if not self._machine.seen["extreme"]:
            raise ProblemError(f"its {name} is {'NaN' if name in answer else 'NaN or missing'}, and must be a number")

    @property
    def case_count(self) -> int:
        return int(self._stats["cases"])

    def _refuse_cases(self) -> float:
        if self._problem.verdict["cases"]:
            raise ProblemError("one of its cases is NaN, and each must be a number")
        raise ProblemError("it returned no 'cases', the array of errors that this selection needs")

    @cached_property
    def cases(self) -> Closure:
        state = Cases(self._problem.cases, self._problem.verdict, self._machine.seen, Callback(self._refuse_cases))
        return Closure(returned_cases, state, CASES)

    def _text(self, genome: Genome) -> str:
        return stored_text(self.frame.expression(genome), active_positions(genome) if self.frame.is_circuit else None)

    def front_entry(self, genome: Genome, scores: Mapping[str, float]) -> dict[str, Any] | None:
        """Under noise an entry got in on one draw, perhaps by luck, so its scores are the means of fresh ones."""
        with self.guarded():
            fresh = self._mean_answer(genome, _SCORE) if self.noisy else {"loss": scores["loss"]}
        entry = {name: fresh.get(name, value) for name, value in scores.items()}
        holds_up = standing(fresh) < INVALID and all(map(math.isfinite, entry.values()))
        return entry | {"expression": self._text(genome)} if holds_up else None

    def elites(self) -> list[tuple[Array, Array, float]]:
        return [(*self._best, float(self._stats["best"]))] if self._best_answer else []

    def values(self) -> Mapping[str, float]:
        return {name: value for name, value in self._best_answer.items() if name not in ("loss", "solved")}

    def _mean_answer(self, genome: Genome, purpose: int) -> Answer:
        self.decode.function(genome, self.program)
        generator = self._stream(purpose)
        return mean_of([self._draw(generator) for _ in range(self.definition.draws)])

    def _test_scores(self, genome: Genome) -> Answer:
        if self.definition.test is None:
            return {}
        self.decode.function(genome, self.program)
        self._machine.seen["extreme"] = 0
        scores = self._ask(self.definition.test, self._stream(_TEST), "score")
        return {f"test_{name}": value for name, value in scores.items() if name != "cases"}

    def solution(self, survivors: Sequence[Genome]) -> tuple[dict[str, Any], Genome]:
        """Under noise, one set of fresh draws chooses among the survivors, and another gives the score."""
        genome, answer = load(copy_of(self.genome), *self._best), self._best_answer or {"loss": math.inf}
        solved = bool(self._stats["solved"])
        with self.guarded():
            if self.noisy and not solved:
                genome = min([*survivors, genome], key=lambda each: standing(self._mean_answer(each, _CHOICE)))
            answer = (self._mean_answer(genome, _SCORE) if self.noisy else answer) | self._test_scores(genome)
        if answer.get("violation", 0) > 0:  # No feasible run may ever rank behind this one.
            answer = answer | {"loss": math.inf, "infeasible_loss": answer["loss"]}
        values = for_json({name: value for name, value in answer.items() if name not in ("loss", "solved")})
        return {
            "solved": solved,
            "loss": answer["loss"],
            "features": self.definition.inputs,
            "expression": self._text(genome),
            "extra": {**values, "outputs": self.definition.outputs, **self.plugin_functions()},
        }, genome

    def arrays(self) -> dict[str, Array]:
        rest = np.array(json.dumps([self._generator.bit_generator.state, self._best_answer]))
        return {"genes": self._best[0], "constants": self._best[1], "stats": self._stats.base, "rest": rest}

    def restore(self, saved: Mapping[str, Array]) -> None:
        self._generator.bit_generator.state, self._best_answer = json.loads(str(saved["rest"]))
        self._notice_noise()


def _gist(error: Exception) -> str:
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Failed in")]
    return f"{type(error).__name__}: {lines[0] if lines else ''}"[:300]


class CustomCircuits(_CustomObjective):
    family = FAMILIES["bool"]

    @classmethod
    def declared(cls, parts: Parts, trees: bool = False) -> list[Setting]:
        return [gates_setting(parts)]

    @classmethod
    def frame_for(cls, task: CustomTask, settings: Settings, parts: Parts) -> Frame:
        sizes, gates = (len(task.definition.inputs), len(task.definition.outputs)), gates_among(parts.functions)
        return Frame(*sizes, chosen(gates, settings), is_circuit=True, network=network_of(settings))


class CustomFormulas(_CustomObjective):
    family = FAMILIES["real"]

    @classmethod
    def declared(cls, parts: Parts, trees: bool = False) -> list[Setting]:
        functions = Setting("functions", list(PAPER_FUNCTIONS), "The operators.", words=tuple(parts.functions))
        return [functions, PROTECTION, *constant_settings(trees, [-1.0, 1.0])]

    @classmethod
    def frame_for(cls, task: CustomTask, settings: Settings, parts: Parts) -> Frame:
        sizes = len(task.definition.inputs), len(task.definition.outputs)
        return Frame(*sizes, chosen(parts.functions, settings), constant_count(settings), network=network_of(settings))
