"""Gas in ionization equilibrium, on a table of densities and temperatures."""

from functools import cache
from typing import NamedTuple

import numpy as np

from undula.arrays import Array
from undula.cosmology.background import CMB_TEMPERATURE_K, Cosmology
from undula.kernels import inlined, kernel
from undula.simulation import constants
from undula.simulation.constants import HELIUM_PER_HYDROGEN as HELIUM
from undula.simulation.thermal.atomic_rates import AtomicRates, atomic_rates

# Closely spaced where line cooling sets in, by a factor of ten in a few thousand kelvin.
TEMPERATURES = np.concatenate(
    [
        np.geomspace(0.1, 1e3, 32, endpoint=False),
        np.geomspace(1e3, 1e5, 134, endpoint=False),
        np.geomspace(1e5, 1e10, 51),
    ]
)
MASS_PER_HYDROGEN = constants.PROTON_MASS / constants.HYDROGEN_FRACTION
_COMPTON = 5.65e-36  # erg/s/K for each electron, at z = 0
_FEWEST_ELECTRONS = 1e-10


class Radiation(NamedTuple):
    """For HI, HeI and HeII: ionizations [1/s], and heat [erg/s] with a row for each density."""

    ionization: Array
    heating: Array


class Balance(NamedTuple):
    """Of shape (densities, `TEMPERATURES`). Energy and its rates are per unit mass."""

    energy: Array
    heating: Array
    cooling: Array
    neutral_fraction: Array


def mean_hydrogen_density(cosmology: Cosmology, z: float) -> float:
    return cosmology.omega_b * constants.CRITICAL_DENSITY_100 * (1 + z) ** 3 / MASS_PER_HYDROGEN


def energy_per_kelvin(electrons_per_hydrogen: float) -> float:
    return 1.5 * constants.BOLTZMANN * (1 + HELIUM + electrons_per_hydrogen) / MASS_PER_HYDROGEN


def balance(hydrogen_density: Array, radiation: Radiation, z: float) -> Balance:
    heating = np.array(np.broadcast_to(radiation.heating, (len(hydrogen_density), 3)), order="C")
    electrons, gain, loss, neutral = _solve(
        hydrogen_density, radiation.ionization, heating, _tabulated_rates()
    )
    loss += _COMPTON * (1 + z) ** 4 * (TEMPERATURES - CMB_TEMPERATURE_K * (1 + z)) * electrons
    energy = energy_per_kelvin(electrons) * TEMPERATURES
    return Balance(energy, gain / MASS_PER_HYDROGEN, loss / MASS_PER_HYDROGEN, neutral)


@cache
def _tabulated_rates() -> AtomicRates:
    return atomic_rates(TEMPERATURES)


@inlined
def _ion_ratio(rates: AtomicRates, t: int, step: int, photo: Array, per_electron: float) -> float:
    """The upper ion's abundance over the lower one's."""
    return (rates.ionization[t, step] + photo[step] * per_electron) / rates.recombination[t, step]


@inlined
def _abundances(
    rates: AtomicRates, t: int, photo: Array, electron_density: float
) -> tuple[float, float, float, float, float]:
    """HI, HII, HeI, HeII and HeIII, per hydrogen nucleus."""
    hydrogen = _ion_ratio(rates, t, 0, photo, 1 / electron_density)
    single = _ion_ratio(rates, t, 1, photo, 1 / electron_density)
    double = _ion_ratio(rates, t, 2, photo, 1 / electron_density) * single
    HI, HeI = 1 / (1 + hydrogen), HELIUM / (1 + single + double)
    return HI, HI * hydrogen, HeI, HeI * single, HeI * double


@inlined
def _electrons(rates: AtomicRates, t: int, photo: Array, density: float, guess: float) -> float:
    """Per hydrogen nucleus, by Newton's method with hydrogen's share of the derivative."""
    electrons = guess
    for _ in range(100):
        HI, HII, _, HeII, HeIII = _abundances(rates, t, photo, electrons * density)
        by_light = photo[0] / (photo[0] + rates.ionization[t, 0] * electrons * density + 1e-60)
        change = (HII + HeII + 2 * HeIII + _FEWEST_ELECTRONS - electrons) / (1 + HI * by_light)
        electrons += change
        if abs(change) < 1e-4 * electrons:
            break
    return electrons


@kernel
def _solve(density: Array, photo: Array, heating: Array, rates: AtomicRates) -> Array:
    """Electrons, heat gained, heat radiated and HI, each per hydrogen nucleus."""
    out = np.empty((4, len(density), len(rates.temperature)))
    for row in range(len(density)):
        electrons = 1.0
        for t in range(len(rates.temperature)):
            electrons = _electrons(rates, t, photo, density[row], electrons)
            HI, HII, HeI, HeII, HeIII = _abundances(rates, t, photo, electrons * density[row])
            gain = loss = 0.0
            for step, (lower, upper) in enumerate(((HI, HII), (HeI, HeII), (HeII, HeIII))):
                gain += lower * heating[row, step]
                loss += lower * rates.lower_loss[t, step] + upper * rates.upper_loss[t, step]
            out[0, row, t], out[1, row, t] = electrons, gain
            out[2, row, t], out[3, row, t] = loss * electrons * density[row], HI
    return out


@kernel
def relax(energy: Array, nodes: Array, gain: Array) -> None:
    """Solve new = old + gain(new) in place, for each row's rising energies.

    The gain is linear between `nodes`. Of several solutions, gas reaches the nearest first.
    """
    last = nodes.shape[1] - 2
    for row in range(len(energy)):
        node, origin = nodes[row], nodes[row] - gain[row]
        home = 0
        for i in range(energy.shape[1]):
            old = energy[row, i]
            while home < last and node[home + 1] < old:
                home += 1
            while home > 0 and node[home] > old:
                home -= 1
            t = home
            share = (old - node[t]) / (node[t + 1] - node[t])
            if gain[row, t] + share * (gain[row, t + 1] - gain[row, t]) > 0:
                while t < last and origin[t + 1] < old:
                    t += 1
            else:
                while t > 0 and origin[t] > old:
                    t -= 1
            share = (old - origin[t]) / (origin[t + 1] - origin[t])
            energy[row, i] = node[t] + min(max(share, 0.0), 1.0) * (node[t + 1] - node[t])
