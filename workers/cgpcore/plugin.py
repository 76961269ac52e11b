"""What a plug-in file, a script or a notebook imports. docs/extending.md has an example of each decorator."""

import inspect
import linecache
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from types import CodeType
from typing import Any

import numba

from cgpcore.catalogue import Part
from cgpcore.compiler.jit import compiled
from cgpcore.compiler.rng import below, uniform
from cgpcore.expressions.functions import MOST_ARGUMENTS, Function
from cgpcore.expressions.own_gates import own_gate
from cgpcore.graph.genome import choices
from cgpcore.runs.parts import Quantity
from cgpcore.runs.settings import Setting
from cgpcore.searches.evolution.kinds import stepped_algorithm
from cgpcore.selection.candidates import CANDIDATES, Selection, Survival
from cgpcore.selection.guards import guarded_selection, guarded_survival
from cgpcore.tasks.custom import FAMILIES, Definition, signal_names
from cgpcore.variation.guards import guarded_crossover, guarded_mutation, guarded_reorder
from cgpcore.variation.mutation import mutate_slot
from cgpcore.variation.operators import GENOME, Crossover, Mutation, Reorder, parameter_layout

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

# The keys of an algorithm's entry, and the settings that are acted on whichever kind declares them.
_ALGORITHMS_OWN = {
    *("label", "kind", "only", "budget", "seed", "problem"),
    *("nodes", "mutation", "reorder", "minimize", "optimize_constants"),
}
_PROBLEMS_OWN = {"problem", "name", "file", "gymnasium", "data"}
_OPERATORS: dict[type, tuple[Any, tuple[str, ...]]] = {
    Mutation: (guarded_mutation, ("genome", "rng", "settings")),
    Reorder: (guarded_reorder, ("genome", "rng", "settings", "place")),
    Crossover: (guarded_crossover, ("genome", "other", "rng", "settings")),
    Selection: (guarded_selection, ("population", "rng", "settings")),
    Survival: (guarded_survival, ("population", "rng", "settings", "survivors")),
}


Origin = tuple[Callable[..., Any], tuple[Setting, ...], Mapping[str, Any]]
"""A decorator, and the settings and keywords that it was given."""


@dataclass(eq=False, repr=False)
class Contribution:
    """What a decorator makes of a function. The loader finds it in a plug-in, and a config dict can hold it."""

    user: Any
    origin: Origin
    parts: tuple[Part, ...]
    compile: Callable[[], Any] = lambda: None
    """Raises numba's error if the function does not compile."""
    lines: dict[str, list[str]] = field(init=False)
    """The function's file as it is now, since a script may be edited while it runs."""

    def __post_init__(self) -> None:
        file = getattr(getattr(self.user, "__code__", None), "co_filename", "")
        self.lines, self.__doc__, self.__wrapped__ = {file: linecache.getlines(file)}, self.user.__doc__, self.user

    @property
    def name(self) -> str:
        return self.parts[0].name

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.user(*arguments, **keywords)

    def __repr__(self) -> str:
        decorator, settings, _ = self.origin
        defaults = ", ".join(f"{setting.name}={setting.default!r}" for setting in settings)
        return f"<@{decorator.__name__} {self.name}{f'({defaults})' * bool(defaults)}>"


def _jitted(user: Any) -> Any:
    return compiled(_nrt=True, boundscheck=True)(getattr(user, "py_func", user))


def _check_arguments(user: Any, *names: str) -> None:
    try:
        inspect.signature(user).bind(*names)
    except TypeError:
        raise TypeError(f"{user.__name__} must take the arguments ({', '.join(names)})") from None


def _check_settings(settings: Sequence[Any], taken: set[str]) -> None:
    for setting in settings:
        if not isinstance(setting, Setting):
            raise TypeError(f"expected Setting(name, default, help), not {setting!r:.40}")
        if setting.name in taken or not setting.name.isidentifier():
            raise ValueError(f"a setting cannot be called {setting.name!r}")


def _attributes_read(code: CodeType) -> set[str]:
    inner = (_attributes_read(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _operator(kind: Any, user: Any, origin: Origin) -> Contribution:
    (guard, arguments), own = _OPERATORS[kind], origin[1]
    _check_arguments(user, *arguments)
    jitted = _jitted(user)
    guarded = guard(user.__name__, jitted, parameter_layout(own))
    chooses, read = kind in (Selection, Survival), _attributes_read(jitted.py_func.__code__)
    needs: Any = {"reads_cases": "cases" in read, "reads_objectives": "objectives" in read} if chooses else {}

    def compile_checked() -> None:
        guarded.compile(kind.signature.return_type(CANDIDATES if chooses else GENOME, *kind.signature.args))
        if kind is not Selection and any(each.return_type != numba.types.none for each in jitted.nopython_signatures):
            raise TypeError("an operator changes its arguments in place, and must return nothing")

    return Contribution(user, origin, (kind(user.__name__, guarded, own, **needs),), compile_checked)


def _decorator(decorator: Any, make: Callable[[Any, Origin], Contribution], settings: tuple[Any, ...]) -> Any:
    """Serves both `@mutation` and `@mutation(Setting(...))`."""
    if len(settings) == 1 and callable(settings[0]):
        return make(settings[0], (decorator, (), {}))
    _check_settings(settings, _ALGORITHMS_OWN)
    return lambda user: make(user, (decorator, settings, {}))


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
    scalar = _jitted(plain)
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
    return _decorator(mutation, partial(_operator, Mutation), settings)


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
    return _decorator(reorder, partial(_operator, Reorder), settings)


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
    return _decorator(crossover, partial(_operator, Crossover), settings)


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
    return _decorator(selection, partial(_operator, Selection), settings)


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
    return _decorator(survival, partial(_operator, Survival), settings)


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
        _check_arguments(user, "problem", "state", "rng", "settings")
        return Contribution(user, origin, tuple(stepped_algorithm(user.__name__, user, origin[1]).kinds()))

    return _decorator(search, make, settings)


def quantity(user: Any) -> Contribution:
    """Add a quantity that `record`, `objectives` and `descriptors` can name: `f(genome)` gives a number.

    Example:
        >>> @quantity
        ... def last_active(genome):
        ...     return genome.uses[: genome.nodes_end].nonzero()[0][-1] - genome.inputs
    """
    _check_arguments(user, "genome")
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
    _check_settings(settings, _PROBLEMS_OWN)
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
            _check_arguments(each, "program", "rng", "settings")
        definition = Definition(
            plain.__name__, plain, ins, outs, domain, settings, bool(noisy), draws, test, named, load, bool(compile)
        )
        return Contribution(user, (problem, settings, keywords), (definition,))

    return make
