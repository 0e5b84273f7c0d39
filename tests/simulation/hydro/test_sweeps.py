import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from undula.kernels import threads
from undula.simulation.hydro.sweeps import advance

GAMMA = 5 / 3


def tube(density, velocity, pressure, axis=0):
    gas = np.zeros((5, len(density), 16, 16), np.float32)
    energy = pressure / (GAMMA - 1) / density
    for row, values in ((0, density), (1 + axis, velocity), (4, energy)):
        gas[row] = np.broadcast_to(values, density.shape)[:, None, None]
    return np.ascontiguousarray(np.moveaxis(gas, 1, 1 + axis))


def evolve(gas, time, axis=0, courant=0.8):
    while time > 0:
        speed = max(np.abs(gas[1:4]).max(), np.sqrt(GAMMA * (GAMMA - 1) * gas[4].max()))
        dt = min(courant / speed, time)
        advance(gas, dt, [axis])
        time -= dt
    return np.moveaxis(gas, 1 + axis, 1)[:, :, 0, 0].astype(float)


def exact_shock_tube(speed, left, right):
    """Density and pressure of a rarefaction to the left and a shock to the right (Toro 2009)."""
    (rho_l, p_l), (rho_r, p_r) = left, right
    c_l, mu = np.sqrt(GAMMA * p_l / rho_l), (GAMMA - 1) / (GAMMA + 1)

    def behind_shock(p):
        return (p - p_r) * np.sqrt(2 / ((GAMMA + 1) * rho_r * (p + mu * p_r)))

    def behind_fan(p):
        return 2 * c_l / (GAMMA - 1) * (1 - (p / p_l) ** ((GAMMA - 1) / (2 * GAMMA)))

    p = brentq(lambda p: behind_shock(p) - behind_fan(p), p_r, p_l)
    u, shocked = behind_shock(p), rho_r * (p + mu * p_r) / (mu * p + p_r)
    c = np.clip((1 - mu) * c_l - mu * speed, c_l - (GAMMA - 1) / 2 * u, c_l)
    regions = [speed < u, speed < u * shocked / (shocked - rho_r)]
    density = np.select(regions, [rho_l * (c / c_l) ** 3, shocked], rho_r)
    return density, np.select(regions, [p_l * (c / c_l) ** 5, p], p_r)


@pytest.mark.parametrize(("axis", "drift"), [(0, 0), (1, 0), (2, 0), (0, 8), (2, -8)])
@pytest.mark.parametrize("right", [(0.125, 0.1), (0.25, 1e-4)])
def test_shock_tube_matches_the_exact_solution_in_any_frame(axis, drift, right):
    x, time = np.arange(512) - 255.5, 48
    density, pressure = np.where(x < 0, 1, right[0]), np.where(x < 0, 1, right[1])
    gas = np.roll(evolve(tube(density, drift, pressure, axis), time, axis), -drift * time, axis=1)
    middle = np.abs(x) < 110
    exact = exact_shock_tube(x[middle] / time, (1, 1), right)
    assert np.abs(gas[0, middle] - exact[0]).mean() < (0.015 if drift else 0.008)
    assert np.abs((GAMMA - 1) * (gas[0] * gas[4])[middle] - exact[1]).mean() < 0.005
    assert np.abs(density[middle] - exact[0]).mean() > 0.1


def test_colliding_cold_streams_are_compressed_fourfold():
    x = np.arange(512) - 255.5
    velocity = -np.sign(x) * np.minimum((256 - np.abs(x)) / 64, 1)
    gas = evolve(tube(np.ones(512), velocity, 1e-6), 150)
    shocked = (np.abs(x) > 8) & (np.abs(x) < 45)
    assert gas[0, shocked].mean() == pytest.approx(4, rel=0.025)
    assert gas[4, shocked].mean() == pytest.approx(0.5, rel=0.025)


def cell_means_of_sine(cells):
    return np.sinc(1 / cells) * np.sin(2 * np.pi * (np.arange(cells) + 0.5) / cells)


def test_advection_converges_at_seventh_order():
    def error(waves):
        phase = 2 * np.pi * waves * np.arange(96) / 96
        density = 1 + 0.2 * np.sin(phase)
        return np.abs(evolve(tube(density, 1, 1e-9), 96, courant=0.4)[0] - density).mean() / waves

    assert np.log2(error(12) / error(8)) / np.log2(12 / 8) == pytest.approx(7, abs=0.5)


def test_a_sound_wave_returns_after_one_period():
    wave, sound = 1e-3 * cell_means_of_sine(32), np.sqrt(GAMMA)
    start = (1 + wave, sound * wave, 1 + GAMMA * wave)
    assert evolve(tube(*start), 32 / sound)[0] - 1 == pytest.approx(wave, abs=2e-5)
    assert evolve(tube(*start), 16 / sound)[0] - 1 == pytest.approx(-wave, abs=2e-5)


def test_cold_fast_flow_stays_adiabatic():
    velocity = 1 + 0.1 * cell_means_of_sine(128)
    gas = evolve(tube(np.ones(128), velocity, 1e-5), 100)
    assert gas[0].max() > 1.8
    assert gas[4] / gas[0] ** (GAMMA - 1) == pytest.approx(1.5e-5, rel=0.02)


def rough_gas(seed):
    rng = np.random.default_rng(seed)
    gas = rng.uniform(-1, 1, (5, 16, 32, 16)).astype(np.float32)
    gas[0], gas[4] = 10 ** (2 * gas[0]), 10 ** (2 * gas[4] - 2.5)
    return gas


@given(st.integers(0, 2**32))
def test_rough_gas_keeps_its_mass_and_momentum_and_stays_positive(seed):
    gas = rough_gas(seed)
    mass, momentum = gas[0].sum(dtype=float), (gas[0] * gas[1:4]).sum((1, 2, 3), dtype=float)
    for _ in range(4):
        advance(gas, 0.9 / max(np.abs(gas[1:4]).max(), np.sqrt(1.2 * gas[4].max())), range(3))
    assert gas[[0, 4]].min() > 0
    assert gas[0].sum(dtype=float) == pytest.approx(mass, rel=1e-6)
    assert (gas[0] * gas[1:4]).sum((1, 2, 3), dtype=float) == pytest.approx(
        momentum, abs=1e-6 * mass
    )


def test_a_blast_wave_keeps_its_energy_and_its_sedov_radius():
    r = np.sqrt(sum(x**2 for x in np.ogrid[-31.5:32, -31.5:32, -31.5:32]))
    gas = np.zeros((5, 64, 64, 64), np.float32)
    gas[0], gas[4] = 1, 1e-6 + np.exp(-((r / 2.5) ** 2))
    energy, time, step = gas[4].sum(dtype=float), 0, 0
    while (radius := 1.15167 * (energy * time**2) ** 0.2) < 24:
        dt = 0.8 / max(np.abs(gas[1:4]).max(), np.sqrt(GAMMA * (GAMMA - 1) * gas[4].max()))
        advance(gas, dt, (2, 1, 0) if step % 2 else (0, 1, 2))
        time, step = time + dt, step + 1
    total = (gas[0] * (gas[4] + (gas[1:4] ** 2).sum(0) / 2)).sum(dtype=float)
    assert total == pytest.approx(energy, rel=0.02)
    assert r[gas[0] > 2].mean() == pytest.approx(radius - 0.8, abs=0.7)


def test_the_number_of_threads_changes_nothing():
    results = [rough_gas(1), rough_gas(1)]
    for count, gas in zip((1, 3), results, strict=True):
        with threads(count):
            advance(gas, 0.5, range(3))
    assert np.array_equal(*results)


def test_fast_pencils_take_substeps_and_leave_the_others_alone():
    density = 1 + 0.2 * cell_means_of_sine(32)
    slow = np.concatenate([tube(density, 0.5, 1e-9)] * 2, axis=3)
    mixed = slow.copy()
    mixed[1, :, :, 16:] = 4
    for gas in (slow, mixed):
        advance(gas, 1, [0])
    assert np.array_equal(mixed[..., :16], slow[..., :16])
    assert mixed[0, :, 0, 16] == pytest.approx(np.roll(density, 4), abs=1e-3)
