"""Gas and dark matter at z = 99, each from its own spectrum, to second order in displacement."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from undula.arrays import Array
from undula.cosmology.linear import START_REDSHIFT, Species, linear_modes
from undula.errors import UndulaError
from undula.simulation.constants import KILOMETRE
from undula.simulation.gravity.particles import to_positions
from undula.simulation.hydro.sweeps import advance
from undula.simulation.random_field import FourierGrid
from undula.simulation.settings import Settings
from undula.simulation.state import State
from undula.simulation.thermal.history import START_ENERGY

_LARGEST_RMS_CONTRAST = 0.3


def initial_state(settings: Settings) -> State:
    state = State.empty(settings, START_REDSHIFT)
    perturbations = Perturbations(settings)
    time_rate = float(state.a**2 * settings.cosmology.expansion(state.a))
    _place_dark_matter(state, perturbations, time_rate)
    _place_gas(state, perturbations, time_rate)
    unit = (settings.velocity_unit_kms * KILOMETRE / state.a) ** 2
    state.gas[4] = np.float32(START_ENERGY / unit) * np.cbrt(state.gas[0]) ** 2
    return state


class Perturbations:
    """Displacements in cells, and their rates of change with ln a, on a lattice."""

    def __init__(self, settings: Settings) -> None:
        self.grid = FourierGrid(settings.cells)
        self._phases = self.grid.phases(settings.seed)
        self._per_k_squared = (settings.cells / (2 * np.pi * self.grid.radii)) ** 2
        self.gas, self.dark_matter = _species_in_box(settings, self.grid.radii)
        share = settings.cosmology.baryon_fraction
        matter = share * self.gas.amplitude + (1 - share) * self.dark_matter.amplitude
        self._second_order = self._second_order_potential(matter)
        rates = self.gas.growth_rate[0], self.dark_matter.growth_rate[0]
        self._second_order_rate = 2 * (share * rates[0] + (1 - share) * rates[1])

    def displacement(self, species: Species, *, cell_means: bool = False) -> Iterator[Array]:
        """One axis at a time, at the cells' lower corners or averaged over the cells."""
        return self._flow(species.amplitude, 1, cell_means)

    def speed(
        self, species: Species, *, less: float = 0, cell_means: bool = False
    ) -> Iterator[Array]:
        """The displacement's rate of change, minus `less` times itself."""
        amplitude = species.amplitude * (species.growth_rate - less)
        return self._flow(amplitude, self._second_order_rate - less, cell_means)

    def _flow(self, amplitude: Array, second_order: float, cell_means: bool) -> Iterator[Array]:
        potential = self._potential(amplitude)
        potential += np.float32(second_order) * self._second_order
        for k in self.grid.wavevector if cell_means else ():
            potential *= (np.sinc(k / (2 * np.pi)) * np.exp(0.5j * k)).astype(np.complex64)
        return (self.grid.to_cells(potential * (1j * k)) for k in self.grid.wavevector)

    def _potential(self, amplitude: Array) -> Array:
        return self._phases * self.grid.isotropic(amplitude * self._per_k_squared)

    def _second_order_potential(self, amplitude: Array) -> Array:
        """Both species share it (Rampf, Uhlemann & Hahn 2021)."""
        potential = self._potential(amplitude)
        source = self.grid.to_cells(self._phases * self.grid.isotropic(amplitude)) ** 2
        if (contrast := np.sqrt(source.mean())) > _LARGEST_RMS_CONTRAST:
            raise UndulaError(
                f"the rms density contrast is already {contrast:.2g} at z = {START_REDSHIFT:g}, "
                f"and perturbation theory needs it under {_LARGEST_RMS_CONTRAST}"
            )
        for k_i, k_j in combinations_with_replacement(self.grid.wavevector, 2):
            tide = self.grid.to_cells(potential * (k_i * k_j))
            tide *= tide
            source -= tide if k_i is k_j else 2 * tide
        return self.grid.to_modes(source) * self.grid.isotropic(3 / 14 * self._per_k_squared)


def _species_in_box(settings: Settings, radii: Array) -> tuple[Species, Species]:
    """Gas and dark matter at the box's modes, with the amplitude of a Fourier series."""
    k_hmpc = radii * 2 * np.pi / settings.box_hmpc
    linear = linear_modes(settings.cosmology)
    scale = settings.amplitude_ratio(k_hmpc) / settings.box_hmpc**1.5

    def in_box(species: Species) -> Species:
        ln_k, known = np.log(k_hmpc), np.log(linear.k_hmpc)
        amplitude = np.exp(np.interp(ln_k, known, np.log(species.amplitude)))
        return Species(amplitude * scale, np.interp(ln_k, known, species.growth_rate))

    return in_box(linear.gas), in_box(linear.dark_matter)


def _place_dark_matter(state: State, perturbations: Perturbations, time_rate: float) -> None:
    cells, species = perturbations.grid.cells, perturbations.dark_matter
    lattice = to_positions(np.arange(cells), cells)
    for axis, displacement in enumerate(perturbations.displacement(species)):
        origin = lattice.reshape([-1 if each == axis else 1 for each in range(3)])
        np.add(
            to_positions(displacement, cells),
            origin,
            out=state.positions[axis].reshape(displacement.shape),
        )
    for axis, speed in enumerate(perturbations.speed(species)):
        np.multiply(speed.ravel(), time_rate, out=state.velocities[axis])


def _place_gas(state: State, perturbations: Perturbations, time_rate: float) -> None:
    gas, species = state.gas, perturbations.gas
    for axis, displacement in enumerate(perturbations.displacement(species, cell_means=True)):
        gas[1 + axis] = displacement
    displace_uniform_gas(gas)
    # The gas has carried its displacement along, which is nearly proportional to its velocity.
    rate = float(species.growth_rate[0])
    for axis, rest in enumerate(perturbations.speed(species, less=rate, cell_means=True)):
        gas[1 + axis] = (rate * gas[1 + axis] + rest) * time_rate


def displace_uniform_gas(gas: Array) -> None:
    """Move gas without pressure by the displacements that stand in place of its velocities.

    Dark matter starts a few cells from its lattice. Linear theory would leave the gas behind.
    """
    gas[0], gas[4] = 1, 1e-12
    steps = int(max(gas[1:4].max(), -gas[1:4].min()) / 0.9) + 1
    for _ in range(steps):
        advance(gas, 1 / steps, range(3))
