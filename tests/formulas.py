"""Small samples, and formulas in the normal form, for the tests of the search for laws and its algebra."""

import numpy as np

import naive
from cgpcore.expressions.functions import PAPER_FUNCTIONS
from cgpcore.expressions.notation import stored_text
from cgpcore.expressions.parsing import parse
from cgpcore.formulas.algebra import alone
from cgpcore.formulas.losses import Sample
from cgpcore.formulas.writing import from_expression, to_expression
from cgpcore.searches.laws.description_length import CodeLengths
from cgpcore.searches.laws.fitting import MDLScorer
from cgpcore.searches.laws.front import Constraints, FormulaFront
from cgpcore.searches.laws.library import PartLibrary

X = np.random.default_rng(0).uniform(1, 3, (200, 3))
NOISE = np.random.default_rng(1).normal(0, 1, 200)
CALLS = {"sin": np.sin, "cos": np.cos, "exp": np.exp, "log": np.log}


def rng(seed=0):
    return np.random.default_rng(seed)


def sample_of(law, noise=0.0, x=X, loss="squared"):
    """`law` is a formula's text, or the target's values."""
    y = naive.formula_values(law, x) if isinstance(law, str) else law
    return Sample(x.T.copy(), y + noise * NOISE[: len(x)], np.ones(len(x)), loss)


def normal(text, x=X):
    features = sample_of(x[:, 0], x=x).features
    return from_expression(parse(text, len(features)), [alone(feature) for feature in features])[0]


def written(formula, functions=PAPER_FUNCTIONS):
    return stored_text(to_expression([formula], 20, functions))


def values(formula, x=X):
    """By the naive evaluation of the formula's text."""
    return naive.formula_values(written(formula), x)


def scorer_of(*arguments, spend=lambda _: None, **keywords):
    sample = sample_of(*arguments, **keywords)
    return MDLScorer(sample, CodeLengths.on(sample), 1 / len(sample), spend)


def library_of(sample, functions=CALLS, rich=True):
    return PartLibrary(sample, sample.features, functions, rng(), rich)


def front_of(sample, functions=PAPER_FUNCTIONS, max_length=32, intercept=True, units=None):
    return FormulaFront(sample, Constraints(functions, max_length, intercept, units, 1.0), 0, lambda _: None)
