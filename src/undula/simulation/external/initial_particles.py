"""The built-in simulator's initial conditions as two lattices of particles, in Gadget's units."""

from collections.abc import Iterable, Iterator

import numpy as np

from undula.arrays import Array
from undula.cosmology.linear import START_REDSHIFT
from undula.simulation.initial_conditions import Perturbations
from undula.simulation.settings import Settings

START = 1 / (1 + START_REDSHIFT)
UNITS = {
    "UnitLength_in_cm": 3.085678e21,
    "UnitMass_in_g": 1.989e43,
    "UnitVelocity_in_cm_per_s": 1e5,
}
GAS, DARK_MATTER = 0, 1
BYTES_PER_CELL = 56
# In those units, with the codes' own G, so that they find the Ω that they are told.
_CRITICAL_DENSITY = 3 * 0.1**2 / (8 * np.pi * 43007.1)


class InitialParticles:
    """Dark matter starts from the cells' corners and gas from their centres."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._perturbations = settings, Perturbations(settings)
        self._species = self._perturbations.gas, self._perturbations.dark_matter
        self.count, self.box = settings.cells**3, 1e3 * settings.box_hmpc
        self.counts = np.array([self.count, self.count, 0, 0, 0, 0], np.uint64)
        matter = settings.cosmology.Omega_m * _CRITICAL_DENSITY * self.box**3 / self.count
        share = settings.cosmology.baryon_fraction
        self.masses = matter * np.array([share, 1 - share, 0, 0, 0, 0])

    def positions(self, kind: int) -> Array:
        """In comoving kpc/h."""
        cells = self._settings.cells
        lattice = np.indices((cells,) * 3, np.float32, sparse=True)
        moves = self._on_lattice(kind, self._perturbations.displacement(self._species[kind]))
        offset = 0.5 if kind == GAS else 0
        places = self._columns(x + offset + move for x, move in zip(lattice, moves, strict=True))
        places *= self.box / cells
        places %= self.box
        # Rounding can land on the far face, which the codes take to be outside.
        return np.minimum(places, np.nextafter(np.float32(self.box), 0), out=places)

    def velocities(self, kind: int) -> Array:
        """Peculiar, in km/s."""
        speeds = self._perturbations.speed(self._species[kind])
        velocities = self._columns(self._on_lattice(kind, speeds))
        hubble = self._settings.cosmology.kms_per_hmpc(START_REDSHIFT)
        velocities *= hubble * self._settings.cell_hmpc
        return velocities

    def identifiers(self, kind: int) -> Array:
        return np.arange(1 + kind * self.count, 1 + (kind + 1) * self.count, dtype=np.uint64)

    def _on_lattice(self, kind: int, fields: Iterator[Array]) -> Iterator[Array]:
        return map(self._at_centres, fields) if kind == GAS else fields

    def _at_centres(self, field: Array) -> Array:
        grid = self._perturbations.grid
        modes = grid.to_modes(field)
        for k in grid.wavevector:
            modes *= np.exp(0.5j * k).astype(np.complex64)
        return grid.to_cells(modes)

    def _columns(self, fields: Iterable[Array]) -> Array:
        columns = np.empty((self.count, 3), np.float32)
        for axis, field in enumerate(fields):
            columns[:, axis] = field.ravel()
        return columns
