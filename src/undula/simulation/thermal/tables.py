"""What happens to gas of each density and energy, worked out once and looked up for each cell.

Nodes are evenly spaced within each octave, so the leading bits of a float32 are its index and
the rest are its weight: a look-up needs no logarithm.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from undula.arrays import Array
from undula.kernels import f32, i32, in_parallel, inlined, kernel
from undula.simulation.constants import KILOMETRE
from undula.simulation.thermal.equilibrium import TEMPERATURES
from undula.simulation.thermal.history import FIRST_LIGHT, ThermalHistory

# The lowest node, the bits of a float32 below the index, and the number of nodes.
_DENSITY_AXIS = (2.0**-8, 21, 24 * 4 + 1)
_ENERGY_AXIS = (2.0**-16, 20, 35 * 8 + 1)
_ENERGY_NODES = _ENERGY_AXIS[2]
_SUBSTEP = 0.008  # in ln a


def _nodes(lowest: float, shift: int, count: int) -> Array:
    bits = np.float32(lowest).view(np.int32) + (np.arange(count, dtype=np.int32) << shift)
    return bits.view(np.float32).astype(float)


_OVERDENSITIES, _ENERGIES = _nodes(*_DENSITY_AXIS), _nodes(*_ENERGY_AXIS)


@dataclass(frozen=True)
class Table:
    """A function of overdensity and of a² times the thermal energy in (km/s)²."""

    values: Array

    def __call__(self, density: Array, energy: Array, unit: float) -> Array:
        """`unit` converts `energy` to the table's."""
        out = np.empty(density.size, np.float32)
        _look_up(0, out.size, self._flat(1), density.ravel(), energy.ravel(), f32(unit), out)
        return out.reshape(density.shape)

    def replace_energy(self, density: Array, energy: Array, unit: float) -> None:
        """In place, for a table of energies."""
        density, energy = density.reshape(-1), energy.reshape(-1)
        in_parallel(_look_up, energy.size, self._flat(1 / unit), density, energy, f32(unit), energy)

    def _flat(self, factor: float) -> Array:
        return (self.values * factor).astype(np.float32).ravel()


def heated(history: ThermalHistory, early: float, late: float) -> Table | None:
    """The energy at redshift `late`, from that at `early`. None if nothing can have changed."""
    early = min(early, FIRST_LIGHT)
    if late >= early:
        return None
    energy = np.tile(_ENERGIES * _to_cgs(early), (len(_OVERDENSITIES), 1))
    for step in pairwise(history.redshifts(early, late, _SUBSTEP)):
        history.advance(energy, _OVERDENSITIES, *step)
    return Table(energy / _to_cgs(late))


def temperature_and_neutral_fraction(history: ThermalHistory, z: float) -> tuple[Table, Table]:
    gas = history.balance(z, _OVERDENSITIES)
    wanted, known = np.log(_ENERGIES * _to_cgs(z)), np.log(gas.energy)

    def tabulated(values: Array) -> Table:
        rows = zip(known, np.log(np.broadcast_to(values, known.shape)), strict=True)
        return Table(np.exp([np.interp(wanted, *row) for row in rows]))

    return tabulated(TEMPERATURES), tabulated(gas.neutral_fraction)


def _to_cgs(z: float) -> float:
    return (KILOMETRE * (1 + z)) ** 2


@inlined
def _locate(value: float, axis: tuple[float, int, int]) -> tuple[int, float]:
    lowest, shift, count = axis
    bits = np.int32(np.float32(value).view(np.int32) - np.float32(lowest).view(np.int32))
    bits = min(max(bits, np.int32(0)), np.int32(((count - 1) << shift) - 1))
    return i32(bits >> shift), f32(np.int32(bits & ((1 << shift) - 1))) * f32(0.5**shift)


@inlined
def _between(table: Array, index: int, weight: float) -> float:
    lower = table[np.uint32(index)]
    return lower + weight * (table[np.uint32(index + 1)] - lower)


@kernel
def _look_up(
    start: int, stop: int, table: Array, density: Array, energy: Array, unit: float, out: Array
) -> None:
    for i in range(np.uintp(start), np.uintp(stop)):
        row, by_density = _locate(density[i], _DENSITY_AXIS)
        column, by_energy = _locate(energy[i] * unit, _ENERGY_AXIS)
        thin = _between(table, row * _ENERGY_NODES + column, by_energy)
        dense = _between(table, (row + 1) * _ENERGY_NODES + column, by_energy)
        out[i] = thin + by_density * (dense - thin)
