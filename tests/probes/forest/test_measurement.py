from types import SimpleNamespace

import numpy as np
import pytest

from undula import UndulaError
from undula.probes.forest.binning import Binning, averaging_matrix

K_SKM = 0.0045 * np.arange(1, 60)
EDGES = 10 ** (np.arange(-2.2, -0.65, 0.1)[:, None] + [-0.05, 0.05])


def test_published_values_with_the_resolution_correction(boera):
    assert [(part.z, len(part.k_skm)) for part in boera] == [(5.0, 16), (4.6, 16), (4.2, 16)]
    assert [part.p1d_kms[-1] for part in boera] == [0.4897, 0.3465, 0.2208]
    assert [part.error_kms[0] for part in boera] == pytest.approx([30.6076, 15.5333, 27.0528], 1e-4)


def test_noise_window_is_close_to_the_papers_own_resolution_correction(boera):
    # Their Table 6 has 0.1638 before the correction and 0.2208 after it, in the last bin.
    assert boera[2].noise_kms[-1] / 0.08 == pytest.approx(0.2208 / 0.1638, rel=0.03)


def test_cut_keeps_a_bin_centred_on_it(boera):
    cut = boera.within((0, 9), (0, 0.1))[0]
    assert cut.k_skm[-1] == pytest.approx(0.1)
    np.testing.assert_array_equal(cut.covariance, boera[0].covariance[:13, :13])


def test_bin_average_of_an_exponential():
    lower, upper = EDGES.T
    exact = (np.exp(-25 * lower) - np.exp(-25 * upper)) / (25 * (upper - lower))
    np.testing.assert_allclose(averaging_matrix(K_SKM, EDGES) @ np.exp(-25 * K_SKM), exact, 2e-3)
    assert exact[-1] / np.exp(-25 * np.sqrt(lower * upper))[-1] > 1.015


def test_bins_beyond_the_simulations_are_refused():
    with pytest.raises(UndulaError, match="the simulations only"):
        averaging_matrix(K_SKM[:40], EDGES)


def test_shared_error_survives_binning_and_independent_error_averages_down():
    parts = [SimpleNamespace(z=z, k_edges_skm=EDGES) for z in (5, 4)]
    k_skm = np.array([K_SKM] * 2)
    binning, power = Binning(parts, np.array([5, 4]), k_skm), np.exp(-25 * k_skm)
    np.testing.assert_allclose(binning.covariance(np.ones((2, 59, 2, 59)), power), 1)
    independent = binning.covariance(np.eye(118).reshape(2, 59, 2, 59), power)
    assert independent[15, 15] == pytest.approx(0.1, rel=0.15) and independent[15, 31] == 0
