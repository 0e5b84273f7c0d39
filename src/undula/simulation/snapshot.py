"""The gas at one redshift, in physical terms."""

from dataclasses import dataclass
from functools import cached_property

from undula.arrays import Array
from undula.simulation.settings import Settings
from undula.simulation.thermal import tables
from undula.simulation.thermal.equilibrium import mean_hydrogen_density
from undula.simulation.thermal.history import ThermalHistory


@dataclass(frozen=True)
class Snapshot:
    """A view of a simulation's gas, valid until its next step.

    The methods convert any part of `gas`, so that no second grid is needed.
    """

    settings: Settings
    history: ThermalHistory
    z: float
    gas: Array

    def peculiar_velocity_kms(self, velocity: Array) -> Array:
        return velocity * (self.settings.velocity_unit_kms * (1 + self.z))

    def temperature_k(self, density: Array, energy: Array) -> Array:
        return self._tables[0](density, energy, self.settings.velocity_unit_kms**2)

    def neutral_hydrogen_per_cm3(self, density: Array, energy: Array) -> Array:
        fraction = self._tables[1](density, energy, self.settings.velocity_unit_kms**2)
        return fraction * density * mean_hydrogen_density(self.settings.cosmology, self.z)

    @cached_property
    def _tables(self) -> tuple[tables.Table, tables.Table]:
        return tables.temperature_and_neutral_fraction(self.history, self.z)
