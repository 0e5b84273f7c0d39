import numpy as np
import pytest

from undula.arrays import batch_of_one
from undula.emulator.shapes import K_HMPC, bands_of, to_bands
from undula.features.registry import parse_feature
from undula.features.spline import NODES_HMPC

H = 0.6736


def ratio(model, k_hmpc, **values):
    return parse_feature({"model": model}).power_ratio(np.asarray(k_hmpc), batch_of_one(values))[0]


def test_a_pure_relic_is_viels_and_no_relic_is_lcdm():
    k = np.geomspace(1, 100, 9)
    alpha = 0.049 * 2**-1.11 * (0.12 / H**2 / 0.25) ** 0.11 * (H / 0.7) ** 1.22
    viel = ratio("alpha-beta-gamma", k, alpha=alpha, beta=2.24, gamma=-4.464, f=1)
    assert ratio("wdm", k, m_kev=2, f=1) == pytest.approx(viel, abs=1e-12)
    assert np.all(ratio("wdm", k, m_kev=2, f=0) == 1)


@pytest.mark.parametrize(
    ("m_kev", "f", "exact"), [(1, 0.2, 0.718), (1, 0.5, 0.329), (3, 0.5, 0.619)]
)
def test_a_mixed_relic_follows_class_and_not_one_minus_f(m_kev, f, exact):
    """CLASS 3.4 at 60 h/Mpc and z = 5, from validation/mixed_relics.py."""
    assert np.sqrt(ratio("wdm", [60], m_kev=m_kev, f=f)) == pytest.approx(exact, abs=0.02)
    assert abs(1 - f - exact) > 0.08


@pytest.mark.parametrize("m_22", [1, 100])
def test_axions_halve_the_power_where_hu_et_al_say(m_22):
    half_mpc = 4.5 * m_22 ** (4 / 9)
    assert ratio("axion", [half_mpc / H], log10_m_ev=np.log10(m_22) - 22) == pytest.approx(
        0.5, abs=0.06
    )


def test_primordial_templates_are_in_inverse_megaparsecs():
    k = np.array([1e-6, 2, 2 * np.exp(0.5), 1e5]) / H
    place = {"A": 0.4, "k_c": 2, "width": 0.5}
    assert ratio("bump", k, **place) == pytest.approx([1, 1.4, 1 + 0.4 * np.exp(-0.5), 1])
    assert ratio("step", k, **place)[[0, 1, 3]] == pytest.approx([1, 1.2, 1.4])
    wave = {"A": 0.1, "omega": np.pi, "phase": 0}
    assert ratio("log-oscillation", np.array([0.05, 0.05 * np.e]) / H, **wave) == pytest.approx(
        [1.1, 0.9]
    )
    assert ratio("linear-oscillation", np.array([1, 2]) / H, **wave) == pytest.approx([0.9, 1.1])


def test_a_fast_linear_oscillation_averages_away_and_a_slow_one_stays(rng):
    feature = parse_feature({"model": "linear-oscillation"})
    fast = {"A": np.full(50, 0.5), "omega": rng.uniform(200, 2000, 50), "phase": rng.random(50)}
    assert np.abs(bands_of(feature, fast)[:, 1:]).max() < 0.005
    assert np.abs(to_bands(feature.power_ratio(K_HMPC, fast))).max() > 0.05
    slow = batch_of_one({"A": 0.5, "omega": 0.5, "phase": 0})
    sampled = to_bands(feature.power_ratio(K_HMPC, slow))
    assert bands_of(feature, slow) == pytest.approx(sampled, abs=0.002)


def test_the_spline_passes_through_its_nodes_and_is_flat_beyond(rng):
    values = rng.normal(0, 0.3, len(NODES_HMPC))
    named = {f"ln_ratio_{i}": x for i, x in enumerate(values, 1)}
    found = np.log(ratio("spline", [0.01, *NODES_HMPC, 1e3], **named))
    assert found == pytest.approx([values[0], *values, values[-1]])
