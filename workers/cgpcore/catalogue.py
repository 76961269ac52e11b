"""Everything that an experiment file can name: kinds, mutations, reorder operators and regression functions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from cgpcore.boolean.kind import ES
from cgpcore.regression.functions import FUNCTIONS, Function, apply_built_in, with_function
from cgpcore.regression.kinds import KINDS
from cgpcore.search import Kind
from cgpcore.settings import Settings
from cgpcore.variation.mutation import MUTATIONS
from cgpcore.variation.operators import Mutation, Reorder
from cgpcore.variation.reorder import REORDERS

Part = Kind | Mutation | Reorder | Function

_RESERVED = {"semantic"}


@dataclass(frozen=True)
class Catalogue:
    kinds: dict[tuple[str, str], Kind]
    """By name and family of problems."""
    mutations: dict[str, Mutation]
    reorders: dict[str, Reorder]
    functions: dict[str, Function]
    apply: Any
    """The compiled loop over rows for every one of `functions`, by its number."""

    def extended(self, parts: Iterable[Part]) -> "Catalogue":
        kinds, mutations, reorders = dict(self.kinds), dict(self.mutations), dict(self.reorders)
        functions, apply = dict(self.functions), self.apply
        shelves: dict[type, dict[Any, Any]] = {Kind: kinds, Mutation: mutations, Reorder: reorders, Function: functions}
        for part in parts:
            key = (part.name, part.family) if isinstance(part, Kind) else part.name
            if key in shelves[type(part)] or key in _RESERVED:
                raise ValueError(f"the name {part.name!r} is taken")
            if isinstance(part, Function) and part.scalar is not None:
                apply = with_function(apply, len(functions), part)
            shelves[type(part)][key] = part
        return replace(self, kinds=kinds, mutations=mutations, reorders=reorders, functions=functions, apply=apply)

    def parts_used(self, kind: Kind, settings: Settings) -> list[Part]:
        listed = settings.get("functions")
        parts: list[Part | None] = [
            kind,
            self.mutations.get(str(settings.get("mutation"))),
            self.reorders.get(str(settings.get("reorder"))),
        ]
        parts += [self.functions.get(name) for name in listed] if isinstance(listed, list) else []
        return [part for part in parts if part is not None]


BUILT_IN = Catalogue({}, {}, {}, {}, apply_built_in).extended([ES, *KINDS, *MUTATIONS, *REORDERS, *FUNCTIONS])
