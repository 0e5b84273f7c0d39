"""Quick star formation (Viel, Haehnelt & Springel 2004): dense, cool gas leaves the grid."""

import numpy as np

from undula.arrays import Array, on_host
from undula.simulation.constants import HELIUM_PER_HYDROGEN, KILOMETRE
from undula.simulation.gravity.particles import to_positions
from undula.simulation.settings import Settings
from undula.simulation.state import State
from undula.simulation.thermal.equilibrium import energy_per_kelvin

OVERDENSITY = 1000.0
TEMPERATURE_K = 1e5


def form_stars(state: State, settings: Settings, planes: Array, z: float, drift: float) -> None:
    """Turn what exceeds the threshold in `planes` into particles, and move those for `drift`.

    A star weighs as much as a dark-matter particle, which is 0.5% of the threshold.
    """
    mass = 1 / settings.cosmology.baryon_fraction - 1
    unit = (settings.velocity_unit_kms * KILOMETRE * (1 + z)) ** 2
    hottest = TEMPERATURE_K * energy_per_kelvin(1 + 2 * HELIUM_PER_HYDROGEN) / unit
    n, gas, on_device = settings.cells, state.gas.reshape(5, -1), state.device.arrays.asarray
    found = [
        x * n**2 + np.flatnonzero(state.gas[0, x] > OVERDENSITY + mass) for x in planes.tolist()
    ]
    if not found:
        return
    dense = np.concatenate(found)
    cells = on_host(gas[:, dense])
    count = ((cells[0] - OVERDENSITY) / mass).astype(int) * (cells[4] < hottest)
    gas[0, dense] = on_device(cells[0] - count * mass)
    centres = np.array(np.unravel_index(on_host(dense), (n, n, n))) + 0.5
    moved = to_positions(centres + cells[1:4] * drift, n)
    born = slice(state.particles, state.particles + int(count.sum()))
    state.all_positions[:, born] = on_device(np.repeat(moved, count, axis=1))
    state.all_velocities[:, born] = on_device(np.repeat(cells[1:4], count, axis=1))
    state.particles = born.stop
