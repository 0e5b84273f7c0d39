"""Quick star formation (Viel, Haehnelt & Springel 2004): dense, cool gas leaves the grid."""

import numpy as np

from undula.arrays import Array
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
    for x in planes:
        plane = state.gas[:, x].reshape(5, -1)
        dense = np.flatnonzero(plane[0] > OVERDENSITY + mass)
        dense = dense[plane[4, dense] < hottest]
        count = ((plane[0, dense] - OVERDENSITY) / mass).astype(int)
        plane[0, dense] -= count * mass
        parents = np.repeat(dense, count)
        centres = np.array([np.full(len(parents), x), *divmod(parents, settings.cells)]) + 0.5
        born = slice(state.particles, state.particles + len(parents))
        velocities = state.all_velocities[:, born] = plane[1:4, parents]
        state.all_positions[:, born] = to_positions(centres + velocities * drift, settings.cells)
        state.particles = born.stop
