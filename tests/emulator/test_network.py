import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from undula.arrays import batch_of_one
from undula.emulator import bands, network, shapes
from undula.features.dao import DarkAcousticOscillations


def test_gate_is_equation_8():
    np.testing.assert_allclose(network.gate(np.array([0, 0.02, 0.1])), [0, 1 - 1 / np.e, 1])


def test_film_is_the_identity_only_without_a_dao(rng):
    weights = {
        name: rng.normal(size=w.shape) for name, w in network.initial_weights(rng, 3, 7).items()
    }
    features = rng.normal(size=(2, 8))
    modulated = network.film(weights, features, np.array([[0.0], [0.3]]))
    np.testing.assert_array_equal(modulated[0], features[0])
    assert np.abs(modulated[1] - features[1]).min() > 1e-3


def test_layers_have_the_papers_widths(rng):
    weights = network.initial_weights(rng, 3, 7)
    shapes = [weights[name].shape for name in ("feature_1", "feature_2", "setting", "merge")]
    assert shapes == [(3, 16), (16, 8), (7, 16), (24, 10)]


@given(st.floats(0, 1), st.floats(0.2, 50), st.floats(0, 1.5))
def test_tabulated_and_general_band_powers_match_fine_integration(f, k_peak, amplitude):
    point = batch_of_one({"f": f, "k_peak": k_peak, "A": amplitude})
    k = np.geomspace(0.1, 400, 20_000)
    ratio = DarkAcousticOscillations().transfer(k, point)[0] ** 2
    windows = np.exp(-0.5 * (np.log(k / bands._CENTERS_HMPC[:, None]) / bands._WIDTH_LN_K) ** 2)
    mean = windows @ ratio / windows.sum(axis=1)
    expected = np.log((mean + shapes._FLOOR) / (1 + shapes._FLOOR))
    point["k_damp"] = 10 * point["k_peak"]
    for free_damping, tolerance in ((False, 3e-3), (True, 0.02)):
        feature = DarkAcousticOscillations(free_damping=free_damping)
        assert bands.band_powers(feature, point)[0] == pytest.approx(expected, abs=tolerance)
