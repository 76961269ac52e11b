"""Which problems of `laws.py` are held out, and which of those are unlike all that the search was tuned on.

Every third problem of a set is held out: it played no part in choosing the method or its settings. That alone does not
make it new, because the sets repeat themselves.
"""

import itertools
import re

import numpy as np
import pandas as pd
import sympy

TUNING, MONOMIAL, NEW = "tuning", "held out, a monomial", "held out, new"
SAME_FORM, SAME_FAMILY = "held out, of a tuning form", "held out, of a tuning family"
FAMILIES = {
    # Tables from one generator or from one set of measurements. Any other table is a family of its own.
    "Friedman": r"_fri_c\d_",
    "Breiman's two planes": r"_(2dplanes|pwLinear)$",
    "car prices": r"_auto_?[pP]rice$",
    "computer activity": r"_cpu_(small|act)$",
}


def is_held_out(position):
    return position % 3 == 2


def values(formula, points):
    """Complex numbers give every formula a value at every point."""
    return sympy.lambdify(sorted(formula.free_symbols, key=str), formula)(*points.astype(complex))


def have_one_form(first, second):
    """Whether some renaming of the variables makes one formula a constant multiple of the other."""
    count = len(first.free_symbols)
    if count != len(second.free_symbols):
        return False
    points = np.random.default_rng(0).uniform(1, 2, (count, 5))
    orders = np.array(list(itertools.permutations(range(count))))
    ratios = values(second, points[orders.T]) / values(first, points)
    return bool(np.isclose(ratios, ratios[:, :1], rtol=1e-9, atol=0).all(axis=1).any())


def is_monomial(formula):
    """Whether it is a constant times powers of its variables, which one least squares fit on logarithms finds."""
    return all((variable * formula.diff(variable) / formula).is_number for variable in formula.free_symbols)


def parts_of_laws(formulas):
    tuning = [formula for position, formula in enumerate(formulas) if not is_held_out(position)]

    def part(formula):
        if is_monomial(formula):
            return MONOMIAL
        return SAME_FORM if any(have_one_form(formula, other) for other in tuning) else NEW

    return [part(formula) if is_held_out(position) else TUNING for position, formula in enumerate(formulas)]


def family(name):
    return next((family for family, pattern in FAMILIES.items() if re.search(pattern, name)), name)


def parts_of_tables(names):
    families = pd.Series(map(family, names))
    held_out = is_held_out(families.index)
    return np.select([~held_out, families.isin(families[~held_out])], [TUNING, SAME_FAMILY], NEW)
