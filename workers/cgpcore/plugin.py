"""What a plug-in file, a script or a notebook imports. docs/extending.md has an example of each decorator."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numba

from cgpcore.compiler.rng import below, uniform
from cgpcore.contributions import (
    PROBLEMS_OWN,
    Contribution,
    Origin,
    check_arguments,
    check_settings,
    jitted_for_users,
    operator_contribution,
    with_or_without_settings,
)
from cgpcore.expressions.functions import MOST_ARGUMENTS, Function
from cgpcore.expressions.own_gates import own_gate
from cgpcore.graph.genome import choices
from cgpcore.runs.parts import Quantity
from cgpcore.runs.settings import Setting
from cgpcore.searches.evolution.kinds import stepped_algorithm
from cgpcore.selection.candidates import Selection, Survival
from cgpcore.tasks.custom import FAMILIES, Definition, signal_names
from cgpcore.variation.mutation import mutate_slot
from cgpcore.variation.operators import Crossover, Mutation, Reorder

__all__ = [
    "Setting",
    "below",
    "choices",
    "crossover",
    "function",
    "mutate_slot",
    "mutation",
    "problem",
    "quantity",
    "reorder",
    "search",
    "selection",
    "survival",
    "uniform",
]


def function(user: Any) -> Contribution:
    """Add a function of up to three numbers, which `functions` can then list. numba compiles it.

    One that makes a Boolean of Booleans, and depends on each of them, is also a gate for circuits.

    Example:
        >>> @function
        ... def softplus(x):
        ...     return math.log1p(math.exp(x))
        >>> @function
        ... def implies(a, b):
        ...     return not a or b
    """
    plain = getattr(user, "py_func", user)
    arity = len(inspect.signature(plain).parameters) if inspect.isfunction(plain) else -1
    if not 0 <= arity <= MOST_ARGUMENTS or plain.__defaults__:
        raise ValueError(f"{plain.__name__!r} must be written with def, and take up to three numbers without defaults")
    scalar = jitted_for_users(plain)
    forms = None, lambda a: float(scalar(a)), lambda a, b: float(scalar(a, b)), lambda a, b, c: float(scalar(a, b, c))
    elementwise = numba.vectorize(forms[arity]) if arity else scalar
    signature = numba.float64(*[numba.float64] * arity)
    part = Function(plain.__name__, arity, elementwise, scalar=scalar, gate=own_gate(plain, arity))

    def compile_checked() -> None:
        try:
            scalar.compile(signature)
        except numba.NumbaError:
            if not part.gate:
                raise
            scalar.compile((numba.boolean,) * arity)  # A gate need not take numbers.

    return Contribution(user, (function, (), {}), (part,), compile_checked)


def mutation(*settings: Any) -> Any:
    """Add a mutation for `es` and `ga`: `f(genome, rng, settings)` changes `genome.genes`. numba compiles it.

    Args:
        *settings: A `Setting` for each of its options, which are numbers or Booleans.

    Example:
        >>> @mutation(Setting("slots", 2, "The slots that change."))
        ... def few(genome, rng, settings):
        ...     for _ in range(settings.slots):
        ...         mutate_slot(genome, genome.inputs + below(rng, len(genome.genes) - genome.inputs), rng)
    """
    return with_or_without_settings(mutation, partial(operator_contribution, Mutation), settings)


def reorder(*settings: Any) -> Any:
    """Add a reorder operator: `f(genome, rng, settings, place)` sets `place[slot]` for each node that moves.

    Args:
        *settings: As for `mutation`.

    Example:
        >>> @reorder
        ... def last_two(genome, rng, settings, place):
        ...     last = genome.nodes_end - 1
        ...     if genome.uses[last] == 0:
        ...         place[last], place[last - 1] = last - 1, last
    """
    return with_or_without_settings(reorder, partial(operator_contribution, Reorder), settings)


def crossover(*settings: Any) -> Any:
    """Add a crossover for `ga`: `f(genome, other, rng, settings)` turns `genome`, the first parent, into the child.

    Args:
        *settings: As for `mutation`.

    Example:
        >>> @crossover
        ... def by_nodes(genome, other, rng, settings):
        ...     for slot in range(genome.inputs, len(genome.genes)):
        ...         if below(rng, 2):
        ...             genome.genes[slot] = other.genes[slot]
    """
    return with_or_without_settings(crossover, partial(operator_contribution, Crossover), settings)


def selection(*settings: Any) -> Any:
    """Add a selection for `ga` and `nsga2`: `f(population, rng, settings)` returns one parent's number.

    `population` has the arrays `loss`, `objectives` and `cases`, each with a row for each parent. Lower is better.

    Args:
        *settings: As for `mutation`.

    Example:
        >>> @selection
        ... def best_on_one_case(population, rng, settings):
        ...     return population.cases[:, below(rng, population.cases.shape[1])].argmin()
    """
    return with_or_without_settings(selection, partial(operator_contribution, Selection), settings)


def survival(*settings: Any) -> Any:
    """Add a survival for `ga` and `nsga2`: `f(population, rng, settings, survivors)` lists the next parents.

    `population` is as for `selection`, but its first `population.children` rows are the children.

    Args:
        *settings: As for `mutation`.

    Example:
        >>> @survival
        ... def least_sum(population, rng, settings, survivors):
        ...     survivors[:] = population.objectives.sum(axis=1).argsort()[: len(survivors)]
    """
    return with_or_without_settings(survival, partial(operator_contribution, Survival), settings)


def search(*settings: Any) -> Any:
    """Add a kind of search in plain Python: `f(problem, state, rng, settings)` makes one iteration.

    It may return True once it has converged.

    Args:
        *settings: A `Setting` for each of its options.

    Example:
        >>> @search
        ... def guess(problem, state, rng, settings):
        ...     problem.evaluate(rng.integers(problem.choices))
    """

    def make(user: Any, origin: Origin) -> Contribution:
        check_arguments(user, "problem", "state", "rng", "settings")
        return Contribution(user, origin, tuple(stepped_algorithm(user.__name__, user, origin[1]).kinds()))

    return with_or_without_settings(search, make, settings)


def quantity(user: Any) -> Contribution:
    """Add a quantity that `record`, `objectives` and `descriptors` can name: `f(genome)` gives a number.

    Example:
        >>> @quantity
        ... def last_active(genome):
        ...     return genome.uses[: genome.nodes_end].nonzero()[0][-1] - genome.inputs
    """
    check_arguments(user, "genome")
    return Contribution(user, (quantity, (), {}), (Quantity(user.__name__, user),))


def problem(
    *settings: Setting,
    inputs: int | Sequence[str],
    outputs: int | Sequence[str] = 1,
    domain: str = "real",
    noisy: bool = False,
    draws: int = 20,
    test: Callable[..., Any] | None = None,
    files: Sequence[str] = (),
    load: Callable[..., Any] | None = None,
    compile: bool = False,
) -> Callable[[Any], Contribution]:
    """Add a problem, which `problems` can then list: `f(program, rng, settings)` judges one candidate.

    `program(rows)` takes rows × inputs and gives rows × outputs, and `program.active_nodes` is its size. The function
    returns the loss, lower being better, or a dict with the key `loss`. In that, `solved: True` ends the run, a
    `violation` above 0 makes the candidate infeasible, `cases` is an array of errors for lexicase selection, and other
    numbers are stored under their names.

    Args:
        *settings: A `Setting` for each of its options.
        inputs, outputs: How many there are, or their names.
        domain: "real" for formulas, or "bool" for circuits.
        noisy: Whether the loss depends on `rng`. Survivors are then evaluated again.
        draws: For a noisy problem, the fresh draws that confirm a solution, and whose mean is the stored score.
        test: A function like `f` that scores the result, as a number or a dict with the key `score`. It decides
            nothing in the search.
        files: Data files, relative to the plug-in. They count in a run's id, and are sent to the workers.
        load: A function that takes those as binary files and returns `settings.data`. Without it, `settings.data` is
            a dict of each file's bytes.
        compile: Whether numba compiles `f`. Its settings must then be numbers, and its data an array.

    Example:
        >>> @problem(inputs=1)
        ... def peak_at_two(program, rng, settings):
        ...     low, middle, high = program([[1], [2], [3]])[:, 0]
        ...     return {"loss": abs(middle - 1) + abs(low) + abs(high), "height": middle}
    """
    check_settings(settings, PROBLEMS_OWN)
    if domain not in FAMILIES:
        raise ValueError(f"domain must be 'bool' or 'real', not {domain!r:.40}")
    if not isinstance(draws, int) or draws < 1:
        raise ValueError(f"draws must be a whole number from 1, not {draws!r:.40}")
    ins, outs = signal_names(inputs, "inputs", "x"), signal_names(outputs, "outputs", "y")
    named = (files,) if isinstance(files, str) else tuple(map(str, files))
    given: dict[str, Any] = {"inputs": inputs, "outputs": outputs, "domain": domain, "noisy": noisy, "draws": draws}
    given |= {"test": test, "files": named, "load": load, "compile": compile}
    keywords = {key: value for key, value in given.items() if value != (problem.__kwdefaults__ or {}).get(key)}

    def make(user: Any) -> Contribution:
        plain = getattr(user, "py_func", user)
        for each in filter(None, (plain, test)):
            check_arguments(each, "program", "rng", "settings")
        definition = Definition(
            plain.__name__, plain, ins, outs, domain, settings, bool(noisy), draws, test, named, load, bool(compile)
        )
        return Contribution(user, (problem, settings, keywords), (definition,))

    return make
