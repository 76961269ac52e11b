"""Everything that an experiment file can name: the built-in parts, and with them those of plug-ins."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.graph import quantities
from cgpcore.runs.goals import goals_of
from cgpcore.runs.parts import Kind, Parts, Quantity
from cgpcore.runs.settings import Settings
from cgpcore.searches.drift.kind import KINDS as DRIFT
from cgpcore.searches.evolution.kinds import ALGORITHMS
from cgpcore.searches.evolution.semantic import SEMANTIC
from cgpcore.searches.laws.kind import LAWS
from cgpcore.selection.candidates import Selection, Survival
from cgpcore.selection.parents import SELECTIONS
from cgpcore.selection.survival import SURVIVALS
from cgpcore.tasks.custom import Definition
from cgpcore.variation.crossover import CROSSOVERS
from cgpcore.variation.mutation import POINT, PROBABILISTIC, SINGLE
from cgpcore.variation.operators import Crossover, Mutation, Reorder
from cgpcore.variation.reorder import REORDERS

Part = Kind | Mutation | Reorder | Crossover | Selection | Survival | Function | Quantity | Definition

_FIELDS = {
    Kind: "kinds",
    Mutation: "mutations",
    Reorder: "reorders",
    Crossover: "crossovers",
    Selection: "selections",
    Survival: "survivals",
    Function: "functions",
    Quantity: "quantities",
    Definition: "problems",
}


@dataclass(frozen=True)
class Catalogue(Parts):
    kinds: dict[tuple[str, str], Kind]
    """By name and family of problems."""
    problems: dict[str, Definition]
    taken: frozenset[tuple[type, str]] = frozenset()
    """The names that plug-ins have given."""

    def _with(self, parts: Iterable[Part]) -> dict[str, Any]:
        registries = {name: dict(getattr(self, name)) for name in _FIELDS.values()}
        for part in parts:
            registry = registries[_FIELDS[type(part)]]
            key = (part.name, part.family) if isinstance(part, Kind) else part.name
            registry.pop(key, None)  # It goes last, so its number is the same whether or not it hides a built-in.
            registry[key] = part
        return registries

    def extended(self, parts: Iterable[Part]) -> "Catalogue":
        """With a plug-in's parts. Each wins over a built-in of its name, as an inner scope does."""
        parts = list(parts)
        names = {(type(part), part.name) for part in parts}
        for sort, name in sorted(names, key=lambda pair: pair[1]):
            if (sort, name) in self.taken or name == "none" or (sort, name) == (Survival, "auto"):
                raise ValueError(f"the name {name!r} is taken")
        without = replace(self, kinds={key: kind for key, kind in self.kinds.items() if (Kind, kind.name) not in names})
        return replace(self, **without._with(parts), taken=self.taken | names)

    def parts_used(self, kind: Kind, settings: Settings) -> list[Part]:
        operators = {"mutation": self.mutations, "reorder": self.reorders, "crossover": self.crossovers}
        named: list[tuple[Any, Any]] = [(registry, settings.get(role)) for role, registry in operators.items()]
        selection = self.selections.get(str(settings.get("selection")))
        survival = selection.survival if selection and settings.get("survival") == "auto" else settings.get("survival")
        named += [(self.selections, settings.get("selection")), (self.survivals, survival)]
        named += [(self.quantities, name) for name in goals_of(settings).names]
        for role, registry in {"functions": self.functions, "record": self.quantities}.items():
            listed = settings.get(role)
            named += [(registry, name) for name in listed] if isinstance(listed, list) else []
        return [kind, *(registry[name] for registry, name in named if isinstance(name, str) and name in registry)]


_PARTS: list[Part] = [
    *(kind for algorithm in ALGORITHMS for kind in algorithm.kinds()),
    *DRIFT,
    LAWS,
    *(SINGLE, POINT, SEMANTIC, PROBABILISTIC),
    *REORDERS,
    *CROSSOVERS,
    *SELECTIONS,
    *SURVIVALS,
    *FUNCTIONS.values(),
    *(Quantity(each.__name__, each) for each in quantities.COMPILED),
]
_NOTHING: dict[str, Any] = {name: {} for name in _FIELDS.values()}
BUILT_IN = Catalogue(**Catalogue(**_NOTHING)._with(_PARTS))
