import pytest
from scipy import stats

from cgpcore.formulas.distributions import MANY_DEGREES, f_tail, t_quantile

DEGREES = [1, 2, 3.7, 30, 9000, MANY_DEGREES]


@pytest.mark.parametrize("bottom", DEGREES)
def test_the_tails_and_quantiles_are_scipys(bottom):
    for top in DEGREES[:-1]:
        for ratio in (0, 0.1, 0.99, 1.01, 1.5, 40, float("inf")):
            assert f_tail(ratio, top, bottom) == pytest.approx(stats.f.sf(ratio, top, bottom), abs=1e-7)
    for level in (0.1, 0.68, 0.95, 0.9999):
        assert t_quantile(level, bottom) == pytest.approx(stats.t.ppf(0.5 + level / 2, bottom))
