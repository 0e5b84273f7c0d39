"""A thermal relic, as all of the dark matter or a part of it."""

from typing import ClassVar, Literal

import numpy as np

from undula.arrays import Array, Points
from undula.cosmology.background import Cosmology
from undula.features.base import Formula, LateFeature
from undula.priors.distributions import InverseUniform, Uniform
from undula.priors.parameters import Parameter

# Viel et al. 2005, for 1 keV.
_BETA, _GAMMA = 2.24, -4.464
_H, _OMEGA_DARK = Cosmology().h, Cosmology().omega_c / Cosmology().h ** 2
_ALPHA_HMPC = 0.049 * (_OMEGA_DARK / 0.25) ** 0.11 * (_H / 0.7) ** 1.22
_MASS = Parameter("m_kev", r"m\,[{\rm keV}]", lower=0.1, unit="keV", plain_end="upper")

MIXED_FIT = (1.084, 0.774, 0.268, -0.340, 1.868, 0.398)
"""Our fit to CLASS at z = 5, by validation/mixed_relics.py."""


class WarmDarkMatter(Formula, LateFeature):
    """A fraction `f` of the dark matter is a thermal relic of `m_kev`."""

    model: Literal["wdm"] = "wdm"

    defaults: ClassVar = {
        _MASS: InverseUniform(1, 100),
        Parameter("f", "f", lower=0, upper=1, plain_end="lower"): Uniform(0, 1),
    }

    def transfer(self, k_hmpc: Array, points: Points) -> Array:
        m_kev, f = self.columns(points)
        return relic_transfer(k_hmpc, m_kev, f)


def relic_transfer(
    k_hmpc: Array, m_kev: Array, f: Array, fit: tuple[float, ...] = MIXED_FIT
) -> Array:
    """Viel's form at f = 1. Otherwise the cold part grows too slowly to reach 1 − f."""
    cold = 1 - f
    plateau = cold ** fit[0] * np.exp(-fit[1] * f)
    alpha = _ALPHA_HMPC * m_kev**-1.11 * f ** fit[2] * np.exp(fit[3] * cold)
    softening = np.exp(fit[4] * cold ** fit[5])
    cut_off = (1 + softening * (alpha * k_hmpc) ** _BETA) ** (_GAMMA / softening)
    return 1 - (1 - plateau) * (1 - cut_off)
