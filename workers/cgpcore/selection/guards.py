"""Users' selections and survivals, wrapped so that one that names no individual raises an error and harms nothing."""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import compiled, signed
from cgpcore.selection.candidates import Candidates
from cgpcore.variation.guards import RuleError


def guarded_selection(name: str, function: Any, layout: np.dtype[Any]) -> Any:
    no_parent = f"the selection {name!r} must return a whole number from 0 up to len(population.loss)"

    @compiled(_nrt=True)
    def select(parents: Candidates, rng: Array, parameters: Array) -> int:
        chosen = function(parents, rng, parameters.view(layout)[0])
        if not 0 <= chosen < parents.loss.size or chosen != signed(chosen):
            raise RuleError(no_parent)
        return signed(chosen)

    return select


def guarded_survival(name: str, function: Any, layout: np.dtype[Any]) -> Any:
    no_survivors = f"the survival {name!r} must fill survivors with different numbers from 0 up to len(population.loss)"

    @compiled(_nrt=True)
    def survive(candidates: Candidates, rng: Array, parameters: Array, survivors: Array) -> None:
        survivors[:] = -1
        function(candidates, rng, parameters.view(layout)[0], survivors)
        taken = np.zeros(candidates.loss.size, np.bool_)
        for survivor in survivors:
            if not 0 <= survivor < taken.size or taken[survivor]:
                raise RuleError(no_survivors)
            taken[survivor] = True

    return survive
