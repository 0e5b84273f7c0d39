"""Some rows of a snapshot's arrays, under whichever names the code gives them, checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from undula.arrays import Array
from undula.errors import UndulaError
from undula.simulation.constants import HYDROGEN_FRACTION, KILOMETRE
from undula.simulation.external.conventions import Convention
from undula.simulation.thermal.equilibrium import energy_per_kelvin

_MASS = ("Masses", "Mass")
_NEUTRAL = ("NeutralHydrogenAbundance", "NeutralHydrogenFraction")
_SWIFT_FACTOR = "Conversion factor to physical CGS (including cosmological corrections)"
_ABOVE_ZERO = float(np.finfo(np.float32).tiny)


@dataclass(frozen=True)
class Fields:
    """Quantities are proper. `common_mass` is the header's, for a group without masses."""

    path: Path
    group: Mapping[str, Any]
    rows: slice
    convention: Convention
    common_mass: float

    def position(self, *, unit_cm: float) -> Array:
        return self._read(("Coordinates", "Position"), self.convention.length, 3) / unit_cm

    def velocity_kms(self) -> Array:
        return self._read(("Velocities", "Velocity"), self.convention.velocity, 3) / KILOMETRE

    def radius(self, *, unit_cm: float) -> Array:
        """Where the kernel ends."""
        names = ("SmoothingLength", "SmoothingLengths", "KernelMaxRadius")
        lengths = self._read(names, self.convention.length, least=_ABOVE_ZERO)
        if (radius := lengths * (self.convention.support / unit_cm)).max() > 1:
            raise UndulaError(f"{self.path}: a SmoothingLength is longer than the box")
        return radius

    def has_mass(self) -> bool:
        return self.common_mass > 0 or self._find(_MASS) is not None

    def mass_g(self) -> Array:
        if self.common_mass > 0 and not self._find(_MASS):
            return np.full(self._size, self.common_mass * self.convention.mass)
        return self._read(_MASS, self.convention.mass, least=0)

    def density_cgs(self) -> Array:
        unit = self.convention.mass / self.convention.length**3
        return self._read(("Density", "Densities"), unit, least=_ABOVE_ZERO)

    def temperature_k(self) -> Array:
        names = ("Temperatures", "Temperature")
        if self._find(names) or (self.convention.code == "SWIFT" and not self._has_electrons):
            return self._read(names, least=_ABOVE_ZERO)
        names = ("InternalEnergy", "InternalEnergies")
        energy = self._read(names, self.convention.energy, least=_ABOVE_ZERO)
        electrons: Any = self._read(("ElectronAbundance",), least=0)
        return energy / energy_per_kelvin(electrons)

    def neutral_fraction(self) -> Array:
        """n_HI / n_H."""
        if self._find(_NEUTRAL):
            return self._read(_NEUTRAL, least=0, most=1.001)
        if "AtomicHydrogenMasses" in self.group:
            atomic = self._read(("AtomicHydrogenMasses",), self.convention.mass, least=0)
            return atomic / (HYDROGEN_FRACTION * self.mass_g())
        if "HI" in self.group:  # Grackle's is a fraction of all the mass.
            return self._read(("HI",), least=0, most=1.001) / HYDROGEN_FRACTION
        raise UndulaError(
            f"{self.path} has no {_NEUTRAL[0]} (in SWIFT, AtomicHydrogenMasses or HI) for its gas: "
            "set ionization=fg20 to put it in equilibrium with that UV background"
        )

    @property
    def _size(self) -> int:
        return self.rows.stop - self.rows.start

    @property
    def _has_electrons(self) -> bool:
        return "ElectronAbundance" in self.group

    def _find(self, names: tuple[str, ...]) -> str | None:
        return next((name for name in names if name in self.group), None)

    def _read(
        self,
        names: tuple[str, ...],
        unit: float | None = None,
        *columns: int,
        least: float = -np.inf,
        most: float = np.inf,
    ) -> Array:
        """In float64, since masses in grams are beyond float32."""
        if (name := self._find(names)) is None:
            raise UndulaError(f"{self.path} has no {' or '.join(names)} for its gas")
        values = self.group[name][self.rows]
        if values.shape != (self._size, *columns):
            raise UndulaError(f"{self.path}: {name} has the wrong shape, {self.group[name].shape}")
        for extreme in (values.min(), values.max()):
            if not (np.isfinite(extreme) and least <= extreme <= most):
                raise UndulaError(f"{self.path}: {name} holds the impossible value {extreme:g}")
        factor = 1.0 if unit is None else self._stated_unit(self.group[name].attrs) or unit
        return np.multiply(values, factor, dtype=float)

    def _stated_unit(self, attributes: Mapping[str, Any]) -> float | None:
        """SWIFT labels each array."""
        return np.asarray(attributes[_SWIFT_FACTOR]).item() if _SWIFT_FACTOR in attributes else None
