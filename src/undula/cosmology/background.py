"""The flat ΛCDM background of a simulation, with dark radiation and massless neutrinos."""

import numpy as np
from pydantic import Field

from undula.arrays import Array
from undula.options import Options

CMB_TEMPERATURE_K = 2.7255
STANDARD_N_EFF = 3.044
_OMEGA_PHOTONS = 2.47298e-5  # Ω h² at that temperature
_NEUTRINO_OVER_PHOTONS = 7 / 8 * (4 / 11) ** (4 / 3)


class Cosmology(Options):
    """Planck 2018 by default. `xi` is the dark radiation's temperature over the photons'."""

    omega_b: float = Field(0.02237, ge=0.01, le=0.04)
    omega_c: float = Field(0.1200, ge=0.05, le=0.25)
    h: float = Field(0.6736, ge=0.55, le=0.9)
    n_s: float = Field(0.9649, ge=0.7, le=1.3)
    A_s: float = Field(2.101e-9, ge=5e-10, le=5e-9)
    xi: float = Field(0.0, ge=0, le=0.8)

    @property
    def n_eff(self) -> float:
        return STANDARD_N_EFF + self.xi**4 / _NEUTRINO_OVER_PHOTONS

    @property
    def Omega_m(self) -> float:
        return (self.omega_b + self.omega_c) / self.h**2

    @property
    def Omega_r(self) -> float:
        return _OMEGA_PHOTONS * (1 + _NEUTRINO_OVER_PHOTONS * self.n_eff) / self.h**2

    @property
    def Omega_b(self) -> float:
        return self.Omega_m * self.baryon_fraction

    @property
    def Omega_lambda(self) -> float:
        return 1 - self.Omega_m - self.Omega_r

    @property
    def baryon_fraction(self) -> float:
        return self.omega_b / (self.omega_b + self.omega_c)

    def expansion(self, a: Array | float) -> Array:
        """H/H₀ at scale factor `a`."""
        matter, radiation = self.Omega_m / np.power(a, 3), self.Omega_r / np.power(a, 4)
        return np.sqrt(matter + radiation + self.Omega_lambda)

    def kms_per_hmpc(self, z: float) -> float:
        """The Hubble flow across one comoving Mpc/h, in km/s."""
        return float(100 * self.expansion(1 / (1 + z)) / (1 + z))
