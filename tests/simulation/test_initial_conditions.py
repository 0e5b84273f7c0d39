import numpy as np
import pytest

from undula.cosmology.linear import linear_modes
from undula.errors import UndulaError
from undula.simulation.gravity.particles import BOX_UNITS
from undula.simulation.initial_conditions import Perturbations, initial_state
from undula.simulation.random_field import FourierGrid
from undula.simulation.settings import Settings

DAO = {"model": "dao", "f": 1, "k_peak": 5, "A": 1}


def test_a_mode_has_one_phase_at_every_resolution_and_the_field_is_real():
    coarse, fine = FourierGrid(16).phases(7), FourierGrid(48).phases(7)
    shared = np.ix_(range(-7, 8), range(-7, 8), range(8))
    assert np.array_equal(coarse[shared], fine[shared])
    grid = FourierGrid(48)
    assert grid.to_modes(grid.to_cells(fine.copy())) == pytest.approx(fine, abs=1e-5)
    assert abs(fine.mean()) < 0.015
    assert abs(np.mean(fine * grid.phases(8).conj())) < 0.015


@pytest.mark.parametrize("feature", [None, DAO])
def test_each_species_has_its_own_linear_power_and_growth_rate(feature):
    settings = Settings(cells=32, box_hmpc=20, feature=feature)
    state, linear, grid = initial_state(settings), linear_modes(settings.cosmology), FourierGrid(32)
    radius = grid.isotropic(grid.radii)
    shell = (radius > 0) & (radius < 7)
    k_hmpc = radius[shell] * 2 * np.pi / 20

    def convergence(vectors):
        return sum(
            -1j * k * grid.to_modes(v) for k, v in zip(grid.wavevector, vectors, strict=True)
        )

    moved = (
        state.positions.reshape(3, 32, 32, 32) * (32 / BOX_UNITS) - np.indices((32,) * 3) + 16
    ) % 32
    window = np.prod(
        np.broadcast_arrays(*(np.sinc(k / 2 / np.pi) for k in grid.wavevector)), axis=0
    )
    both = {
        "gas": (grid.to_modes(state.gas[0]) / window, convergence(state.gas[1:4]) / window),
        "dark_matter": (
            convergence(moved - 16),
            convergence(state.velocities.reshape(moved.shape)),
        ),
    }
    for name, (contrast, flow) in both.items():
        species = getattr(linear, name)
        expected = np.interp(k_hmpc, linear.k_hmpc, species.amplitude) / 20**1.5
        expected *= settings.amplitude_ratio(k_hmpc)
        assert np.abs(np.abs(contrast[shell]) - expected).mean() < 0.025 * expected.mean()
        rate = (
            np.vdot(contrast[shell], flow[shell]).real
            / np.vdot(contrast[shell], contrast[shell]).real
        )
        rate /= 1e-4 * settings.cosmology.expansion(0.01)
        assert rate == pytest.approx(np.interp(1, linear.k_hmpc, species.growth_rate), rel=0.01)


def test_second_order_gives_the_skewness_of_perturbation_theory():
    perturbations = Perturbations(Settings(cells=32, box_hmpc=5))
    grid, species = perturbations.grid, perturbations.dark_matter
    shift = [grid.to_modes(each) for each in perturbations.displacement(species)]
    contrast = grid.to_cells(
        sum(-1j * k * each for k, each in zip(grid.wavevector, shift, strict=True))
    )
    # The displacement's convergence is δ + (3/7)(δ² − tide²)/2, whose skewness is 3 × 3/7 × 2/3.
    assert np.mean(contrast**3) / np.mean(contrast**2) ** 2 == pytest.approx(6 / 7, abs=0.25)


def test_a_spectrum_that_is_already_nonlinear_is_refused():
    with pytest.raises(UndulaError, match="perturbation theory"):
        initial_state(Settings(cells=32, box_hmpc=1, feature=DAO | {"A": 50}))
