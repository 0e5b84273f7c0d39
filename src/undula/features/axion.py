"""Ultralight axions as all of the dark matter (Hu, Barkana & Gruzinov 2000)."""

from typing import ClassVar, Literal

import numpy as np

from undula.arrays import Array, Points
from undula.features.base import BASELINE_H, Formula, LateFeature
from undula.priors.distributions import Uniform
from undula.priors.parameters import Parameter

_MASS = Parameter("log10_m_ev", r"\log_{10}(m/{\rm eV})", lower=-24, upper=-10, plain_end="upper")


class Axion(Formula, LateFeature):
    """Only the initial conditions change: quantum pressure during collapse is left out."""

    model: Literal["axion"] = "axion"

    defaults: ClassVar = {_MASS: Uniform(-22, -19)}

    def transfer(self, k_hmpc: Array, points: Points) -> Array:
        m_22 = 10 ** (self.columns(points)[0] + 22)
        jeans_mpc = 9 * np.sqrt(m_22)
        x = 1.61 * m_22 ** (1 / 18) * k_hmpc * BASELINE_H / jeans_mpc
        return np.cos(x**3) / (1 + x**8)
