import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from undula.arrays import batch_of_one
from undula.features.alpha_beta_gamma import AlphaBetaGamma
from undula.features.dao import DarkAcousticOscillations

K = np.geomspace(1e-3, 1e3, 200)


def transfer(k, free_damping=False, **point):
    feature = DarkAcousticOscillations(free_damping=free_damping)
    return feature.transfer(np.array(k, float), batch_of_one(point))[0]


def test_check_values():
    found = transfer([3, 10.4, 20, 100], f=1, k_peak=20, A=1)
    assert found == pytest.approx([0.83343, -0.99730, 0.99005, 0.39222], abs=1e-5)


@given(st.floats(0, 1), st.floats(0.2, 50), st.floats(0, 1.5))
def test_limits(f, k_peak, A):
    assert np.all(transfer(K, f=0, k_peak=k_peak, A=A) == 1)
    large, start, small = transfer(
        np.array([1e-4, 0.28 - 1e-12, 100]) * k_peak, f=f, k_peak=k_peak, A=A
    )
    assert (large, start, small) == pytest.approx((1, 1 - 0.9 * f, 1 - f))


def test_free_damping_defaults_to_ten_peaks():
    point = {"f": 0.5, "k_peak": 3, "A": 1}
    assert transfer(K, True, k_damp=30, **point) == pytest.approx(transfer(K, **point))
    assert transfer([3], True, k_damp=3, **point) == pytest.approx(0.5 + 0.5 / np.e)


def test_without_oscillations_it_is_a_smooth_cut_off():
    alpha = (0.1 ** (-1 / 20) - 1) ** (1 / 4.15) / (0.28 * 7)
    point = batch_of_one({"alpha": alpha, "beta": 4.15, "gamma": -20, "f": 0.6})
    assert AlphaBetaGamma().transfer(K, point)[0] == pytest.approx(
        transfer(K, f=0.6, k_peak=7, A=0)
    )
