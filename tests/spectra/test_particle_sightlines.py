from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import voigt_profile

from undula.kernels import threads
from undula.simulation.external.conventions import KernelName
from undula.simulation.external.snapshot import Gas
from undula.spectra.optical_depth import NATURAL_WIDTH_KMS
from undula.spectra.particle_sightlines import Sightlines
from undula.spectra.sph_kernels import kernel_table

# π e² f λ / (m_e c) in cm² km/s, from 0.02654 cm² Hz.
STRENGTH = 0.02654 * 0.4164 * 1215.6701e-13
BOX_CM, BOX_KMS, PIXELS = 2e24, 300.0, 300


def gas_at(position, radius, temperature=1e4, velocity=0.0):
    """Its mean neutral density is 10⁻¹⁰ cm⁻³."""
    each = np.ones(len(position))
    velocities = velocity * np.ones_like(position)
    return Gas(
        position,
        velocities,
        radius * each,
        each / len(each),
        1e-5 * each,
        1e-5 * each,
        temperature * each,
    )


def depths(gas, side, shape="cubic", axis=0):
    sightlines = Sightlines(
        side=side, axis=axis, pixels=PIXELS, box_kms=BOX_KMS, box_cm=BOX_CM, shape=shape
    )
    sightlines.add(gas)
    return sightlines.depth


@pytest.mark.parametrize(
    ("name", "central_density", "support_over_twice_sigma"),
    [  # Dehnen & Aly 2012, Table 1
        ("cubic", 8 / np.pi, 1.825742),
        ("quartic", 5**6 / 512 / np.pi * 0.368, 2.018932),
        ("quintic", 3**7 / 40 / np.pi * 66 / 243, 2.195775),
        ("wendland-c2", 21 / 2 / np.pi, 1.936492),
        ("wendland-c4", 495 / 32 / np.pi, 2.207940),
        ("wendland-c6", 1365 / 64 / np.pi, 2.449490),
    ],
)
def test_kernels_have_their_published_heights_and_widths(
    name, central_density, support_over_twice_sigma
):
    table = kernel_table(name)
    assert table.density[0] == pytest.approx(central_density, rel=2e-3)
    sigma = np.sqrt(np.average(table.variance, weights=table.column))
    assert 1 / (2 * sigma) == pytest.approx(support_over_twice_sigma, rel=1e-4)


@pytest.mark.parametrize("shape", get_args(KernelName))
def test_a_uniform_lattice_has_the_gunn_peterson_depth(shape):
    lattice = np.indices((8, 8, 8)).reshape(3, -1).T / 8 + 0.013
    expected = STRENGTH * 1e-10 * BOX_CM / BOX_KMS
    assert depths(gas_at(lattice, 3 / 8), 5, shape) == pytest.approx(expected, rel=4e-3)
    assert depths(gas_at(lattice, 1 / 8), 5, shape) != pytest.approx(expected, rel=0.3)


@given(
    place=st.tuples(*[st.floats(-0.2, 1.2)] * 3),
    radius=st.floats(0.02, 0.3),
    log_temperature=st.floats(2.5, 5.5),
    velocity=st.floats(-500, 500),
)
def test_a_particle_is_its_kernel_convolved_with_a_voigt_profile(
    place, radius, log_temperature, velocity
):
    temperature, side = 10**log_temperature, 24
    gas = gas_at(np.array([place]), radius, temperature, velocity)
    gas = replace(gas, neutral_fraction=gas.neutral_fraction * radius**2 * 0.1)
    offsets = ((np.indices((side, side)).reshape(2, -1).T + 0.5) / side - place[1:] + 0.5) % 1 - 0.5
    along = np.linspace(-radius, radius, 101)
    q = np.sqrt((offsets**2).sum(axis=1)[:, None] + along**2) / radius
    spline = np.where(q < 0.5, 1 - 6 * q**2 + 6 * q**3, 2 * np.maximum(1 - q, 0) ** 3) * 8 / np.pi
    columns = 1e-11 / radius * spline * BOX_CM * (along[1] - along[0])
    gap = np.arange(PIXELS) + 0.5 - velocity - (place[0] + along[:, None]) * BOX_KMS
    sigma = 12.85 * np.sqrt(temperature / 1e4 / 2)
    images = ((gap + 150) % BOX_KMS - 150 + shift for shift in (-BOX_KMS, 0, BOX_KMS))
    exact = STRENGTH * columns @ sum(voigt_profile(x, sigma, NATURAL_WIDTH_KMS) for x in images)
    assert np.abs(depths(gas, side) - exact).max() < 0.01 * exact.max() + 1e-5


def test_axes_are_alike_and_threads_change_nothing(rng):
    position, velocity = rng.random((500, 3)), rng.normal(0, 30, (500, 3))
    with threads(1):
        along_x = depths(gas_at(position, 0.2, velocity=velocity), 6)
    for axis, order in ((1, [1, 0, 2]), (2, [1, 2, 0])):
        turned = gas_at(position[:, order], 0.2, velocity=velocity[:, order])
        with threads(3):
            assert np.array_equal(depths(turned, 6, axis=axis), along_x)
        assert not np.allclose(depths(turned, 6), along_x, rtol=0.1)
