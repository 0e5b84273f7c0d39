"""The contents of the box at one moment."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from undula.arrays import Array
from undula.kernels import aligned_empty
from undula.simulation.settings import Settings


@dataclass
class State:
    """Lengths are in cells, and the other units are supercomoving (see `clock`).

    Attributes
    ----------
    gas
        Density over the baryons' mean, three velocities, and thermal energy per mass.
    all_positions, all_velocities
        Dark matter, then stars, then room for more stars. Shape (3, n).
    owed_kick, heated_to
        Each step leaves its closing kick, and the heating after this redshift, to the next.
    """

    a: float
    gas: Array
    all_positions: Array
    all_velocities: Array
    particles: int
    heated_to: float
    owed_kick: float = 0.0
    steps: int = 0

    @classmethod
    def empty(cls, settings: Settings, z: float) -> Self:
        n = settings.cells
        # Room for all gas to turn into stars. Pages that are never touched take no memory.
        room = int(n**3 / (1 - settings.cosmology.baryon_fraction)) + 1
        positions, velocities = np.empty((3, room), np.uint32), np.empty((3, room), np.float32)
        return cls(1 / (1 + z), aligned_empty(5, n, n, n), positions, velocities, n**3, z)

    @property
    def z(self) -> float:
        return 1 / self.a - 1

    @property
    def positions(self) -> Array:
        return self.all_positions[:, : self.particles]

    @property
    def velocities(self) -> Array:
        return self.all_velocities[:, : self.particles]
