import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from undula.cosmology.background import Cosmology
from undula.errors import UndulaError
from undula.simulation import constants
from undula.simulation.thermal import equilibrium, tables
from undula.simulation.thermal.atomic_rates import atomic_rates
from undula.simulation.thermal.equilibrium import TEMPERATURES, Radiation
from undula.simulation.thermal.history import ThermalHistory
from undula.simulation.thermal.ultraviolet import Heating, ionized_fraction

COSMOLOGY = Cosmology()


@pytest.fixture(autouse=True)
def needs_tables(public_data):
    public_data("uvb")


def at(history, z, values):
    return np.interp(-z, -history.z, values)


def test_rates_agree_with_independent_fits():
    # Katz, Weinberg & Hernquist 1996, Table 2.
    T = np.array([1e4, 3e4])
    rates, shape = atomic_rates(T), T**-0.5 * (T / 1e3) ** -0.2 / (1 + (T / 1e6) ** 0.7)
    expected = np.transpose([8.4e-11 * shape, 1.5e-10 * T**-0.6353, 3.36e-10 * shape])
    assert rates.recombination / expected == pytest.approx(1, abs=0.25)
    assert rates.recombination[0, 0] / 4.18e-13 == pytest.approx(1, abs=0.01)  # Osterbrock, case A


def test_without_light_hydrogen_is_half_ionized_near_15000_kelvin():
    gas = equilibrium.balance(np.array([1e-4, 1.0]), Radiation(np.zeros(3), np.zeros(3)), 5)
    for neutral in gas.neutral_fraction:
        assert 1.4e4 < np.interp(-0.5, -neutral, TEMPERATURES) < 1.65e4


@pytest.mark.parametrize(("z_rei", "T_rei"), [(6, 1.5e4), (7.5, 2e4)])
def test_without_losses_reionization_injects_its_temperature(z_rei, T_rei):
    history = ThermalHistory(COSMOLOGY, Heating(z_rei=z_rei, T_rei=T_rei), losses=False)
    gained = at(history, history.reionized_at, history.temperature) - history.temperature[0]
    assert gained == pytest.approx(T_rei, rel=0.01)


def test_the_ionized_fraction_follows_the_prescription():
    history, z = ThermalHistory(COSMOLOGY, Heating(H_A=2, H_S=-1)), np.array([10, 8, 7.5, 7.2, 6.8])
    assert ionized_fraction(z[:3], 7.5) == pytest.approx(
        [0.5 * np.exp(-2.5), 0.5 * np.exp(-0.5), 0.5]
    )
    assert ionized_fraction(np.array(history.reionized_at), 7.5) == pytest.approx(0.99)
    for each, expected in zip(z, ionized_fraction(z, 7.5), strict=True):
        neutral = history.balance(each, np.ones(1)).neutral_fraction[0]
        found = 1 - np.interp(at(history, each, history.temperature), TEMPERATURES, neutral)
        assert found == pytest.approx(expected, rel=0.03)


def test_one_zone_agrees_with_a_stiff_solver_on_the_untabulated_equations():
    history = ThermalHistory(COSMOLOGY, Heating(H_A=1.5))
    helium = constants.HELIUM_PER_HYDROGEN

    def slope(z, y):
        T, density = y[0], equilibrium.mean_hydrogen_density(COSMOLOGY, z)
        (photo, (heat,)), rates = history.radiation(z, np.ones(1)), atomic_rates(y[:1])

        def ions(n_e):
            r = (rates.ionization[0] + photo / (n_e * density)) / rates.recombination[0]
            HI, HeI = 1 / (1 + r[0]), helium / (1 + r[1] + r[1] * r[2])
            lower = np.array([HI, HeI, HeI * r[1]])
            return lower, lower * r

        n_e = brentq(lambda n_e: ions(n_e)[1] @ [1, 1, 2] - n_e, 0.5, 2)
        lower, upper = ions(n_e)
        loss = density * (lower @ rates.lower_loss[0] + upper @ rates.upper_loss[0])
        loss += 5.65e-36 * (1 + z) ** 4 * (T - 2.7255 * (1 + z))
        warming = (lower @ heat - n_e * loss) / (1.5 * constants.BOLTZMANN * (1 + helium + n_e))
        hubble = constants.HUBBLE_100 * COSMOLOGY.h * COSMOLOGY.expansion(1 / (1 + z))
        gain = lower @ heat * constants.HYDROGEN_FRACTION / constants.ELECTRON_VOLT
        return np.array([2 * T - warming / hubble, -gain / hubble]) / (1 + z)

    start = [at(history, 6.4, history.temperature), at(history, 6.4, history.heat)]
    T, heat = solve_ivp(slope, (6.4, 4.6), start, "LSODA", rtol=1e-6).y[:, -1]
    assert at(history, 4.6, history.temperature) == pytest.approx(T, rel=0.003)
    assert history.cumulative_heat(4.6) == pytest.approx(
        heat - at(history, 13, history.heat), rel=0.003
    )


def test_heat_is_summed_over_boeras_intervals():
    history = ThermalHistory(COSMOLOGY, Heating())
    for z, early, late in ((5.0, 13, 6), (4.6, 13, 4.6), (4.2, 12, 4.2)):
        expected = at(history, late, history.heat) - at(history, early, history.heat)
        assert history.cumulative_heat(z) == pytest.approx(expected)


def test_heating_parameters_scale_only_the_published_heating():
    plain, varied = (ThermalHistory(COSMOLOGY, Heating(**h)) for h in ({}, {"H_A": 2, "H_S": -1}))
    density = np.array([0.25, 1, 4])
    for z, factor in ((5, 2 / density), (7.5, 1)):
        ratio = varied.radiation(z, density).heating / plain.radiation(z, density).heating.clip(
            1e-99
        )
        assert ratio[:, 0] == pytest.approx(factor)


def test_dense_hot_gas_cools_to_ten_thousand_kelvin_without_overshooting():
    history = ThermalHistory(COSMOLOGY, Heating())
    density, energy = np.float32([3000] * 3), np.float32([300, 3000, 10000]) / 36
    tables.heated(history, 5.2, 5).replace_energy(density, energy, 1)
    temperature = tables.temperature_and_neutral_fraction(history, 5)[0](density, energy, 1)
    assert temperature == pytest.approx(temperature[0], rel=0.01)
    assert 1e4 < temperature[0] < 1.5e4


def test_reionization_before_the_background_exists_is_refused():
    with pytest.raises(UndulaError, match="too weak"):
        ThermalHistory(COSMOLOGY, Heating(z_rei=11))
