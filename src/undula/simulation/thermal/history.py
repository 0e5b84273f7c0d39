"""The radiation at every redshift, and the history of one zone of gas at the mean density."""

from itertools import pairwise

import numpy as np

from undula.arrays import Array
from undula.cosmology.background import Cosmology
from undula.cosmology.linear import START_REDSHIFT
from undula.errors import UndulaError
from undula.simulation import constants
from undula.simulation.constants import HELIUM_PER_HYDROGEN as HELIUM
from undula.simulation.thermal import equilibrium, ultraviolet
from undula.simulation.thermal.atomic_rates import atomic_rates
from undula.simulation.thermal.equilibrium import TEMPERATURES, Balance, Radiation
from undula.simulation.thermal.ultraviolet import REIONIZED, Heating

START_TEMPERATURE_K = 170
START_ENERGY = START_TEMPERATURE_K * equilibrium.energy_per_kelvin(0)
"""Gas has begun to cool below the CMB by z = 99. Reionization erases the exact value."""

FIRST_LIGHT = 20.0
LAST_REDSHIFT = 2.0
_STEP = 0.004  # in ln a
_WEAKEST_IONIZING_RATE = 1e-14


class ThermalHistory:
    """`z`, `temperature` [K] and `heat` [eV per proton mass, so far] follow the mean density.

    Without `losses`, the zone neither radiates nor cools by expansion.
    """

    def __init__(self, cosmology: Cosmology, heating: Heating, *, losses: bool = True) -> None:
        self.cosmology, self.heating, self._losses = cosmology, heating, losses
        self.reionized_at = _end_of_reionization(heating)
        self.z = self.redshifts(FIRST_LIGHT, LAST_REDSHIFT, _STEP)
        self._effective = np.zeros((len(self.z) - 1, 3))
        energy = START_ENERGY * ((1 + FIRST_LIGHT) / (1 + START_REDSHIFT)) ** 2
        rows = [(energy, energy / equilibrium.energy_per_kelvin(0), 0.0)]
        for step in range(len(self.z) - 1):
            rows.append(self._advance(step, *rows[-1][:2]))
        _, self.temperature, gains = np.transpose(rows)
        self.heat = np.cumsum(gains) * constants.PROTON_MASS / constants.ELECTRON_VOLT

    def redshifts(self, start: float, end: float, step: float) -> Array:
        """Edges of steps no longer than `step` in ln a, of which none straddles a jump in rates."""
        stops = [start, *([self.reionized_at] if end < self.reionized_at < start else []), end]
        edges = [start]
        for early, late in pairwise(stops):
            count = int(np.ceil(np.log((1 + early) / (1 + late)) / step))
            edges += [*(np.geomspace(1 + early, 1 + late, count + 1)[1:-1] - 1), late]
        return np.array(edges)

    def radiation(self, z: float, overdensity: Array) -> Radiation:
        ionization, heat = ultraviolet.published_rates(self.heating.table, z)
        heat = heat * self.heating.H_A * overdensity[:, None] ** self.heating.H_S
        if z > self.reionized_at:
            step = max(int(np.searchsorted(-self.z, -z)) - 1, 0)
            ionization[:2], heat[:, :2] = self._effective[step, :2], self._effective[step, 2]
        return Radiation(ionization, heat)

    def balance(self, z: float, overdensity: Array) -> Balance:
        density = overdensity * equilibrium.mean_hydrogen_density(self.cosmology, z)
        return equilibrium.balance(density, self.radiation(z, overdensity), z)

    def advance(self, energy: Array, overdensity: Array, early: float, late: float) -> Balance:
        """Take one implicit step, in place, of energies in erg/g with a row for each density."""
        middle, seconds = self._middle(early, late)
        gas = self.balance(middle, overdensity)
        expansion = (1 + late) / (1 + early) if self._losses else 1
        energy *= expansion
        equilibrium.relax(energy, gas.energy, seconds * (gas.heating - self._losses * gas.cooling))
        energy *= expansion
        return gas

    def cumulative_heat(self, z: float) -> float:
        """u₀ in eV per proton mass, over the intervals of Boera et al. 2019.

        They sum from z = 13 to 6 for z = 5, from 13 to 4.6 for 4.6, and from 12 to 4.2 for 4.2.
        At other redshifts the ends are interpolated, and beyond those three they move with z.
        """
        late = np.interp(z, [4.6, 5.0], [0, 1]) + z
        early = np.interp(z, [4.2, 4.6], [12, 13])
        before, after = np.interp([-early, -late], -self.z, self.heat)
        return float(after - before)

    def _middle(self, early: float, late: float) -> tuple[float, float]:
        """The redshift in the middle of a step, and the step's length in seconds."""
        middle = np.sqrt((1 + early) * (1 + late))
        hubble = constants.HUBBLE_100 * self.cosmology.h * self.cosmology.expansion(1 / middle)
        return middle - 1, float(np.log((1 + early) / (1 + late)) / hubble)

    def _advance(self, step: int, energy: float, temperature: float) -> tuple[float, float, float]:
        early, late = self.z[step : step + 2]
        reionizing = late >= self.reionized_at
        # The effective rates depend on the temperature that they lead to.
        for _ in range(2 if reionizing else 1):
            if reionizing:
                self._set_effective_rates(step, temperature)
            new = np.array([[energy]])
            gas = self.advance(new, np.ones(1), early, late)
            solved = new.item() * ((1 + early) / (1 + late) if self._losses else 1)
            temperature = float(np.interp(solved, gas.energy[0], TEMPERATURES))
        gain = np.interp(solved, gas.energy[0], gas.heating[0]) * self._middle(early, late)[1]
        return new.item(), temperature * new.item() / solved, float(gain)

    def _set_effective_rates(self, step: int, temperature: float) -> None:
        """Rates that hold HI and HeI at the ionized fraction, and inject that step's heat."""
        assert self.heating.z_rei is not None
        early, late = self.z[step : step + 2]
        z, seconds = self._middle(early, late)
        before, now, after = ultraviolet.ionized_fraction(
            np.array([early, z, late]), self.heating.z_rei
        )
        electrons = now * (1 + HELIUM) * equilibrium.mean_hydrogen_density(self.cosmology, z)
        rates = atomic_rates(np.array([temperature]))
        needed = rates.recombination[0, :2] * now / (1 - now) - rates.ionization[0, :2]
        self._effective[step] = (*np.maximum(needed * electrons, 0), 1.0)
        unit_heating = np.interp(temperature, TEMPERATURES, self.balance(z, np.ones(1)).heating[0])
        total = self.heating.T_rei * equilibrium.energy_per_kelvin(REIONIZED * (1 + HELIUM))
        self._effective[step, 2] = total * (after - before) / REIONIZED / seconds / unit_heating


def _end_of_reionization(heating: Heating) -> float:
    if heating.z_rei is None:
        return np.inf
    z = ultraviolet.end_of_reionization(heating.z_rei)
    if ultraviolet.published_rates(heating.table, z)[0][0] < _WEAKEST_IONIZING_RATE:
        raise UndulaError(
            f"z_rei = {heating.z_rei:g} ends reionization at z = {z:.2f}, when the UV background "
            f"{heating.table} is too weak to keep the gas ionized"
        )
    return z
