import numpy as np
import pytest
from scipy.signal import lfilter

from cgplab.analysis.chains import effective_size, hpdi, r_hat

NOISE = np.random.default_rng(0).standard_normal((4, 5000, 1))


def test_r_hat_is_near_one_only_when_the_chains_agree_and_stand_still():
    assert r_hat(NOISE) == pytest.approx(1, abs=0.002)
    assert r_hat(NOISE + np.arange(4)[:, None, None]) > 1.2
    assert r_hat(NOISE + np.linspace(0, 3, 5000)[:, None]) > 1.1


@pytest.mark.parametrize("correlation", [0, 0.8])
def test_effective_size_is_that_of_an_autoregression(correlation):
    chains = lfilter([1], [1, -correlation], NOISE, axis=1)
    assert effective_size(chains) == pytest.approx(NOISE.size * (1 - correlation) / (1 + correlation), rel=0.15)


def test_the_hpdi_of_an_exponential_starts_at_zero():
    assert hpdi(np.random.default_rng(0).exponential(size=50_000)) == pytest.approx((0, np.log(20)), abs=0.05)
