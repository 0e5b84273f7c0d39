import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from undula.kernels import threads
from undula.simulation.gravity.mesh import Mesh
from undula.simulation.gravity.particles import BOX_UNITS, deposit, kick_and_drift, to_positions


def field_of(places, cells):
    mesh, nothing = Mesh(cells), np.zeros((3, cells, cells, cells), np.float32)
    mesh.solve(nothing[0], 0, to_positions(places, cells), 1)
    mesh.kick_gas(nothing, 1)
    return mesh.acceleration, nothing


def pull_at(places, acceleration):
    velocities = np.zeros(places.shape, np.float32)
    kick_and_drift(to_positions(places, len(acceleration)), velocities, acceleration, 1, 0)
    return velocities


def test_a_point_mass_pulls_as_newton_says(rng):
    source = np.array([[0.3], [63.8], [20.1]])
    offset = rng.normal(size=(3, 500))
    radius = rng.uniform(4, 12, 500)
    offset *= radius / np.linalg.norm(offset, axis=0)
    # The second term is the uniform background, which a periodic box takes away.
    expected = -offset / (4 * np.pi * radius**3) + offset / (3 * 64**3)
    error = np.linalg.norm(pull_at(source + offset, field_of(source, 64)[0]) - expected, axis=0)
    assert np.mean(error / np.linalg.norm(expected, axis=0)) < 0.02


@given(st.integers(0, 2**32), st.sampled_from([16, 48]))
def test_particles_feel_the_interpolated_field_and_conserve_momentum(seed, cells):
    places = np.random.default_rng(seed).uniform(-1, cells + 1, (3, 300))
    acceleration, gas_kick = field_of(places, cells)
    pull = pull_at(places, acceleration)
    expected = [map_coordinates(each, places - 0.5, order=1, mode="grid-wrap") for each in gas_kick]
    assert pull == pytest.approx(np.array(expected), abs=1e-6)
    assert np.abs(pull.sum(axis=1)).max() < 1e-4 * np.abs(pull).sum()


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_particle_at_the_corner_is_shared_by_eight_cells(count):
    density = np.zeros((16, 16, 16), np.float32)
    with threads(count):
        deposit(np.zeros((3, 1), np.uint32), 8, density)
    assert density[np.ix_([0, -1], [0, -1], [0, -1])] == pytest.approx(1)
    assert density.sum() == pytest.approx(8)


def test_a_drift_wraps_around_the_box():
    positions, velocities = to_positions(np.full((3, 1), 15.5), 16), np.float32([[1], [-2], [0]])
    kick_and_drift(positions, velocities, np.zeros((16, 16, 18, 3), np.float32), 0, 1.5)
    assert positions.ravel() / BOX_UNITS * 16 == pytest.approx([1, 12.5, 15.5])
