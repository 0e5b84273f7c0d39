import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import brentq

from undula.errors import UndulaError
from undula.spectra.flux_power import flux_power
from undula.spectra.thermal_state import temperature_density_relation


def test_a_cosine_has_its_power_in_one_mode():
    flux = 0.4 * (1 + 0.3 * np.cos(2 * np.pi * 5 * np.arange(400) / 400))
    found = flux_power(np.tile(-3 * np.log(flux), (2, 1)).astype("f4"), 410, [-np.log(0.4)])
    assert found.k_skm[4] == pytest.approx(2 * np.pi * 5 / 410)
    assert found.scales == pytest.approx(1 / 3, rel=1e-3)
    assert found.p1d_kms[0] == pytest.approx(410 * 0.15**2 * (np.arange(19) == 4), abs=0.02)


@given(st.integers(0, 2**32), st.sampled_from([320, 321, 322]), st.floats(0.5, 2.5))
def test_rescaled_power_agrees_with_the_plain_definition(seed, pixels, tau_eff):
    noise = np.random.default_rng(seed).normal(size=(70, pixels))
    depth = gaussian_filter1d(np.exp(4 * gaussian_filter1d(noise, 3, mode="wrap")), 6, mode="wrap")
    scale = brentq(lambda s: np.exp(-s * depth).mean() - np.exp(-tau_eff), 1e-3, 1e3)
    contrast = np.exp(tau_eff - scale * depth) - 1
    expected = 330 * np.mean(np.abs(np.fft.rfft(contrast) / pixels) ** 2, axis=0)
    found = flux_power(depth.astype("f4"), 330, [tau_eff])
    assert found.p1d_kms[0] == pytest.approx(expected[1:16], rel=1e-3)
    assert found.raw_mean_flux == pytest.approx(np.exp(-depth).mean(), rel=1e-4)


@pytest.mark.parametrize(
    ("value", "cause"), [(np.nan, "not finite"), (-1, "negative"), (0, "no rescaling")]
)
def test_impossible_depths_are_refused(value, cause):
    with pytest.raises(UndulaError, match=cause):
        flux_power(np.full((4, 64), value, "f4"), 64, [1])


@pytest.mark.parametrize("spread", [0.8, 0.15])
def test_thermal_state_recovers_a_power_law_despite_shocked_gas(rng, spread):
    density = rng.lognormal(0, spread, 200_000)
    temperature = 9000 * density**0.45 * np.where(rng.random(200_000) < 0.02, 50, 1)
    assert temperature_density_relation(density, temperature) == pytest.approx(
        (9000, 1.45), rel=0.003
    )


def test_uniform_gas_has_no_gamma():
    with pytest.raises(UndulaError, match="too uniform"):
        temperature_density_relation(np.ones(1000), np.ones(1000))
