import numpy as np
import pytest

from cgpcore.compiler import linking
from cgpcore.compiler.jit import inline, kernel, noinline


@pytest.mark.parametrize("takes_shortcut", [True, False])
def test_helpers_compile_with_the_shortcut_and_without_it(monkeypatch, takes_shortcut):
    monkeypatch.setattr(linking, "TAKES_SHORTCUT", takes_shortcut)
    tail = inline(lambda values: values[1:])
    first = noinline(lambda values: values[0])
    assert kernel(lambda values: first(tail(values)))(np.array([3, 5, 7])) == 5
