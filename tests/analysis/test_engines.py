from importlib.util import find_spec

import numpy as np
import pytest

from cgplab.analysis.engines import engine_named
from cgplab.analysis.gamma import Efforts
from cgplab.analysis.ranking import orders_of
from cgplab.errors import InputError


def test_an_unknown_engine_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="builtin or cmpbayes"):
        engine_named("stan")


@pytest.mark.skipif(find_spec("cmpbayes") is not None, reason="cmpbayes is installed")
def test_without_cmpbayes_the_error_says_how_to_install_it():
    with pytest.raises(InputError, match=r'pip install "\.\[cmpbayes\]"'):
        engine_named("cmpbayes")


@pytest.mark.skipif(find_spec("cmpbayes") is None, reason="needs the extra cmpbayes")
@pytest.mark.parametrize("budget", [1500, np.inf])
def test_the_engines_agree(budget):
    needed = np.random.default_rng(0).gamma(2, [500, 300, 800], (40, 3))
    efforts = Efforts.of(np.minimum(needed[:, 0], budget), needed[:, 0] < budget)
    ours, theirs = engine_named("builtin"), engine_named("cmpbayes")
    weights = [engine.weights(orders_of(needed)).mean(axis=(0, 1)) for engine in (ours, theirs)]
    assert weights[0] == pytest.approx(weights[1], abs=0.01)
    assert ours.mean(efforts, 5000).hpdi == pytest.approx(theirs.mean(efforts, 5000).hpdi, rel=0.02)
