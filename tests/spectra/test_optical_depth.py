import numpy as np
import pytest
from scipy.special import voigt_profile

from undula.simulation.settings import Settings
from undula.simulation.snapshot import Snapshot
from undula.simulation.thermal.history import ThermalHistory
from undula.spectra.optical_depth import NATURAL_WIDTH_KMS, add_absorbers, doppler_width_kms
from undula.spectra.sightlines import box_kms, optical_depths

# π e² f λ / (m_e c) in cm² km/s, from 0.02654 cm² Hz.
STRENGTH = 0.02654 * 0.4164 * 1215.6701e-13


@pytest.mark.parametrize("column", [1e12, 1e14, 1e16, 1e18])
@pytest.mark.parametrize(("centre", "width"), [(300.3, 12.85), (-4.2, 5), (1710, 60)])
def test_an_absorber_has_a_voigt_profile(column, centre, width):
    depth = np.zeros((1, 800), np.float32)
    add_absorbers(depth, 840, *np.reshape([column, centre, width], (3, 1, 1)))
    distance = ((np.arange(800) + 0.5) * 1.05 - centre + 420) % 840 - 420
    exact = STRENGTH * column * voigt_profile(distance, width / np.sqrt(2), NATURAL_WIDTH_KMS)
    assert np.exp(-depth[0]) == pytest.approx(np.exp(-exact), abs=0.006)


def test_ten_thousand_kelvin_is_12_85_kms():
    assert doppler_width_kms(1e4) == pytest.approx(12.85, abs=0.01)


@pytest.fixture
def uniform(public_data):
    public_data("uvb")

    def snapshot(axis="x"):
        settings = Settings(cells=32, box_hmpc=5, axis=axis, sightlines=16)
        gas = np.zeros((5, 32, 32, 32), np.float32)
        gas[0], gas[4] = 1, 200 / 36 / settings.velocity_unit_kms**2
        return Snapshot(settings, ThermalHistory(settings.cosmology, settings.heating), 5.0, gas)

    return snapshot


def test_uniform_gas_has_the_gunn_peterson_depth(uniform):
    snapshot = uniform()
    neutral = snapshot.neutral_hydrogen_per_cm3(snapshot.gas[0], snapshot.gas[4]).mean()
    hubble_kms_per_cm = 67.36 * snapshot.settings.cosmology.expansion(1 / 6) / 3.0857e24
    assert optical_depths(snapshot) == pytest.approx(
        STRENGTH * neutral / hubble_kms_per_cm, rel=1e-3
    )


@pytest.mark.parametrize("axis", range(3))
def test_only_velocity_along_the_sightline_distorts_it_as_linear_theory_says(uniform, axis):
    snapshot = uniform("xyz"[axis])
    k = 2 * np.pi * 2 / box_kms(snapshot)
    wave = np.sin(2 * np.pi * 2 * (np.arange(32) + 0.5) / 32) / snapshot.peculiar_velocity_kms(1)
    snapshot.gas[1:4] = 30 * snapshot.gas[0] / snapshot.peculiar_velocity_kms(1)
    np.moveaxis(snapshot.gas[1 + axis], axis, -1)[:] = 0.2 * wave
    depth = optical_depths(snapshot)[3]
    b = doppler_width_kms(snapshot.temperature_k(snapshot.gas[0], snapshot.gas[4]).mean())
    velocity = (np.arange(len(depth)) + 0.5) * box_kms(snapshot) / len(depth)
    expected = -0.2 * k * np.cos(k * velocity) * np.exp(-((k * b) ** 2) / 4)
    assert depth / depth.mean() - 1 == pytest.approx(expected, abs=3e-5)
