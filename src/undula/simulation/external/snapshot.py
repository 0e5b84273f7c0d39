"""Another code's gas particles in physical terms, a chunk at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from undula.arrays import Array
from undula.errors import UndulaError
from undula.options import Options
from undula.simulation import constants
from undula.simulation.external.conventions import Header, KernelName
from undula.simulation.external.fields import Fields
from undula.simulation.external.ionization import equilibrium_neutral_fraction
from undula.simulation.external.particle_files import ParticleFiles, reading
from undula.simulation.thermal.equilibrium import MASS_PER_HYDROGEN

_GAS, _STARS = 0, 4
_FEWEST_NEIGHBOURS, _MOST_CUBIC_NEIGHBOURS = 12, 65
# Stars may have been left out of a file. A lost h² is below this range.
_BARYON_RANGE = (0.55, 1.1)


class Reading(Options):
    """What a snapshot does not say about itself, and how many particles are read at once."""

    header: dict[str, float] = Field(default_factory=dict)
    kernel: KernelName | None = None
    ionization: Literal["snapshot", "fg20", "hm12", "p19"] = "snapshot"
    chunk: int = Field(2**20, ge=64)


@dataclass(frozen=True)
class Gas:
    """A row for each particle. Lengths and volumes are fractions of the box's."""

    position: Array
    velocity_kms: Array
    radius: Array
    volume: Array
    hydrogen_cm3: Array
    neutral_fraction: Array
    temperature_k: Array


class ParticleSnapshot:
    """`box_cm` is the proper side, and `box_kms` the Hubble flow across it."""

    def __init__(self, path: Path, options: Reading | None = None) -> None:
        self.path, self.options = path, options or Reading()
        self.files = ParticleFiles(path)
        self._header = Header(path, self.files.header | self.options.header)
        self.convention = self._header.convention()
        self.z = 1 / self.convention.a - 1
        self.box_cm = self._header.box_size() * self.convention.length
        self.box_kms = self.box_cm * self.convention.hubble_per_s / constants.KILOMETRE
        self.particles = self._header.gas_particles()
        self._named_kernel = self.options.kernel or self._header.kernel()
        self.kernel: KernelName = self._named_kernel or "cubic"

    @property
    def box_hmpc(self) -> float:
        return self.box_cm / self.convention.a * self.convention.h / constants.MEGAPARSEC

    def chunks(self) -> Iterator[Gas]:
        found = 0
        with reading(self.path):
            for fields in self._fields(_GAS, self.options.chunk):
                gas = self._gas(fields)
                if not found:
                    self._check_kernel(gas)
                found += len(gas.radius)
                yield gas
        if not found:
            raise UndulaError(f"{self.path} holds no gas: it has no PartType0")
        if found != self.particles:
            raise UndulaError(
                f"{self.path} holds {found} gas particles, and its header counts {self.particles}"
            )

    def check_fields(self) -> None:
        """Find a missing field at once, rather than after a long job on other snapshots."""
        with reading(self.path):
            for fields in self._fields(_GAS, 4096):
                self._check_kernel(self._gas(fields))
                return
        raise UndulaError(f"{self.path} holds no gas: it has no PartType0")

    def mean_hydrogen_cm3(self) -> float:
        """Of all baryons: from Ω_b if the header has it, and else from gas and stars."""
        with reading(self.path):
            grams = sum(
                fields.mass_g().sum()
                for kind in (_GAS, _STARS)
                for fields in self._fields(kind, self.options.chunk)
                if kind == _GAS or fields.has_mass()
            )
        critical = constants.CRITICAL_DENSITY_100 * self.convention.h**2 / self.convention.a**3
        found = float(grams / self.box_cm**3 / critical)
        omega_b = self._header.number("OmegaBaryon", "Omega_Baryon", "Omega_b", default=0) or found
        if not (_BARYON_RANGE[0] * omega_b < found < min(_BARYON_RANGE[1] * omega_b, 1)):
            stated = f", and its header says {omega_b:.3g}" if omega_b != found else ""
            raise UndulaError(
                f"{self.path}: in {self.convention.code}'s units its gas and stars make "
                f"Ω_b = {found:.3g}{stated}: an unknown unit convention, or not a whole box"
            )
        return omega_b * critical / MASS_PER_HYDROGEN

    def _fields(self, kind: int, size: int) -> Iterator[Fields]:
        table = self._header.values.get("MassTable", [0] * 6)
        for group in self.files.groups(kind):
            for start in range(0, _rows(group), size):
                rows = slice(start, min(start + size, _rows(group)))
                yield Fields(self.path, group, rows, self.convention, table[kind])

    def _gas(self, fields: Fields) -> Gas:
        density, temperature = fields.density_cgs(), fields.temperature_k()
        hydrogen = density / MASS_PER_HYDROGEN
        if self.options.ionization == "snapshot":
            neutral = fields.neutral_fraction()
        else:
            table = self.options.ionization
            neutral = equilibrium_neutral_fraction(table, self.z, hydrogen, temperature)
        return Gas(
            position=fields.position(unit_cm=self.box_cm),
            velocity_kms=fields.velocity_kms(),
            radius=fields.radius(unit_cm=self.box_cm),
            volume=fields.mass_g() / density / self.box_cm**3,
            hydrogen_cm3=hydrogen,
            neutral_fraction=neutral,
            temperature_k=temperature,
        )

    def _check_kernel(self, gas: Gas) -> None:
        neighbours = 1 / np.median(gas.volume / (4 * np.pi / 3 * gas.radius**3))
        if not _FEWEST_NEIGHBOURS < neighbours < 2000:
            raise UndulaError(
                f"{self.path}: its kernels hold {neighbours:.3g} particles, so the unit convention "
                "of its SmoothingLength or Density is unknown"
            )
        if self._named_kernel is None and neighbours > _MOST_CUBIC_NEIGHBOURS:
            raise UndulaError(
                f"{self.path} does not name its kernel, and {neighbours:.0f} neighbours are too "
                "many for a cubic spline: set kernel (MP-Gadget's default is quintic)"
            )


def _rows(group: Mapping[str, Any]) -> int:
    arrays = (each for each in group.values() if getattr(each, "shape", ()))
    return max((each.shape[0] for each in arrays), default=0)
