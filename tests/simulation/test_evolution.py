import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import newton

from undula.cosmology.linear import linear_modes
from undula.errors import UndulaError
from undula.kernels import threads
from undula.simulation.clock import Clock
from undula.simulation.evolution import Evolution
from undula.simulation.gravity.particles import deposit, to_positions
from undula.simulation.initial_conditions import initial_state
from undula.simulation.settings import Settings
from undula.simulation.snapshot import Snapshot
from undula.simulation.state import State
from undula.simulation.thermal.history import START_ENERGY, ThermalHistory


def finish(settings, state, z, history=None):
    for _ in Evolution(settings, state, history).steps_to(z):
        pass
    return state


def lattice_at_rest(settings, energy=1e-9):
    state = State.empty(settings, 99)
    state.gas[:] = np.reshape([1, 0, 0, 0, energy], (5, 1, 1, 1))
    state.positions[:] = to_positions(
        np.indices(state.gas.shape[1:]).reshape(3, -1), settings.cells
    )
    state.velocities[:] = 0
    return state


def growth_and_speed(settings, z):
    clock, a = Clock(settings.cosmology), 1 / (1 + z)
    rate = (clock.growth(a * 1.001) - clock.growth(a / 1.001)) / (2 * np.log(1.001))
    return clock.growth(a), rate * a**2 * settings.cosmology.expansion(a)


def pancake_errors(cells):
    """Mean relative errors of gas density, gas velocity and particle velocity, at Δ = 3."""
    settings = Settings(cells=cells, star_formation=False)
    k, collapse = 2 * np.pi / cells, growth_and_speed(settings, 2)[0]
    q = np.repeat(np.arange(cells), cells**2)

    def exact(z):
        growth, speed = np.array(growth_and_speed(settings, z)) / collapse
        x = np.arange(cells + 1.0)
        edges = newton(lambda q: q - growth * np.sin(k * q) / k - x, x, maxiter=200)
        density, shape = np.diff(edges), np.sin(k * q) / k
        velocity = speed * np.diff(np.cos(k * edges)) / k**2 / density
        return density, velocity, -speed * shape, q - growth * shape

    state, (density, velocity, speeds, places) = lattice_at_rest(settings), exact(99)
    state.gas[0], state.gas[1] = density[:, None, None], velocity[:, None, None]
    state.positions[0], state.velocities[0] = to_positions(places, cells), speeds
    finish(settings, state, 3.5)
    found = (state.gas[0, :, 0, 0], state.gas[1, :, 0, 0], state.velocities[0])
    pairs = zip(found, exact(3.5), strict=False)
    return np.array([np.abs(x - truth).mean() / np.abs(truth).mean() for x, truth in pairs])


def test_zeldovich_pancake_converges_to_the_exact_solution():
    coarse, fine = pancake_errors(32), pancake_errors(64)
    assert np.all(fine < [0.03, 0.01, 0.01])
    assert np.all(fine < 0.6 * coarse)


def test_each_species_grows_as_two_fluid_linear_theory_says():
    settings = Settings(cells=64, box_hmpc=200, cosmology={"A_s": 5e-10}, star_formation=False)
    state, cosmology = initial_state(settings), settings.cosmology
    shares = np.array([cosmology.baryon_fraction, 1 - cosmology.baryon_fraction])

    def longest_modes():
        dark = np.zeros_like(state.gas[0])
        deposit(state.positions, 1, dark)
        modes = np.fft.rfftn([state.gas[0], dark], axes=(1, 2, 3))
        return np.abs(modes[:, [1, 0, 0], [0, 1, 0], [0, 0, 1]]).mean(axis=1)

    def two_fluids(ln_a, y):
        a = np.exp(ln_a)
        pull = 1.5 * cosmology.Omega_m * a * (shares @ y[:2])
        return np.array([*y[2:], pull, pull]) / (a**2 * cosmology.expansion(a))

    linear, start = linear_modes(cosmology), longest_modes()
    rates = [
        np.interp(2 * np.pi / 200, linear.k_hmpc, s.growth_rate)
        for s in (linear.gas, linear.dark_matter)
    ]
    speeds = start * rates * 1e-4 * cosmology.expansion(0.01)
    expected = solve_ivp(two_fluids, np.log([0.01, 1 / 6]), [*start, *speeds], rtol=1e-8).y[:2, -1]
    finish(settings, state, 5)
    assert longest_modes() == pytest.approx(expected, rel=0.005)
    gas_growth, dark_growth = longest_modes() / start
    assert gas_growth > 1.1 * dark_growth


def test_uniform_gas_follows_the_one_zone_history(public_data):
    public_data("uvb")
    settings = Settings(cells=16)
    history = ThermalHistory(settings.cosmology, settings.heating)
    state = lattice_at_rest(settings, START_ENERGY * 1e-14 / settings.velocity_unit_kms**2)
    for z in (8, 6, 4.2):
        gas = finish(settings, state, z, history).gas
        temperature = Snapshot(settings, history, z, gas).temperature_k(gas[0], gas[4])
        assert temperature == pytest.approx(
            np.interp(-z, -history.z, history.temperature), rel=0.01
        )


@pytest.fixture(scope="module")
def clustered(public_data):
    public_data("uvb")
    settings = Settings(cells=48, box_hmpc=1, cosmology={"A_s": 4e-9})
    history = ThermalHistory(settings.cosmology, settings.heating)

    def run(count):
        with threads(count):
            return finish(settings, initial_state(settings), 4.2, history)

    return settings, run(1), run(3)


def test_mass_and_momentum_are_conserved_while_stars_form(clustered):
    settings, state, _ = clustered
    mass, stars = 1 / settings.cosmology.baryon_fraction - 1, state.particles - 48**3
    assert stars > 50
    assert state.gas[0].sum(dtype=float) + stars * mass == pytest.approx(48**3, rel=1e-6)
    momentum = (state.gas[0] * state.gas[1:4]).sum((1, 2, 3)) + mass * state.velocities.sum(1)
    assert np.abs(momentum).max() < 1e-5 * mass * np.abs(state.velocities).sum()


def test_the_number_of_threads_changes_nothing(clustered):
    _, one, three = clustered
    assert np.array_equal(one.gas, three.gas)
    assert np.array_equal(one.positions, three.positions)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [(4, np.nan, "is not finite"), (0, 50, "mass is not"), (2, 1e9, "stalled")],
)
def test_a_fault_stops_the_run_with_its_step_and_cause(field, value, cause):
    settings = Settings(cells=16)
    steps = Evolution(settings, lattice_at_rest(settings), None).steps_to(5)
    next(steps).gas[field, 3, 4, 5] = value
    with pytest.raises(UndulaError, match=rf"step [12], z = .*{cause}"):
        list(steps)
