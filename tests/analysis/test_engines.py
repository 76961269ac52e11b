import sys
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from cgplab.analysis.engines import engine_named
from cgplab.analysis.gamma import Efforts
from cgplab.errors import InputError


def test_what_cmpbayes_prints_is_not_shown_and_it_gets_no_ties(monkeypatch, capsys):
    class Calvo:
        def __init__(self, places, **_):
            self.infdata_ = SimpleNamespace(posterior={"weights": places})

        def fit(self, **_):
            print("Building...")
            print("Sampling: 100%", file=sys.stderr)
            return self

    monkeypatch.setitem(sys.modules, "cmpbayes", SimpleNamespace(Calvo=Calvo))
    engine = engine_named("cmpbayes")
    assert engine.weights(np.array([[5.0, 3, 4]])).tolist() == [[2, 0, 1]]
    assert engine.weights(np.ones((9, 2))).mean(axis=(0, 1)) == pytest.approx(0.5, abs=0.02)
    assert capsys.readouterr() == ("", "")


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
    weights = [engine.weights(needed).mean(axis=(0, 1)) for engine in (ours, theirs)]
    assert weights[0] == pytest.approx(weights[1], abs=0.01)
    assert ours.mean(efforts, 5000).hpdi == pytest.approx(theirs.mean(efforts, 5000).hpdi, rel=0.02)
