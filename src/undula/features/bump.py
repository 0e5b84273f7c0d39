"""A bump or a dip in the primordial spectrum."""

from typing import ClassVar, Literal

import numpy as np

from undula.arrays import Array, Points
from undula.features.base import Formula, PrimordialFeature
from undula.priors.distributions import Distribution, LogUniform, Uniform
from undula.priors.parameters import Parameter

HEIGHT_PLACE_AND_WIDTH: dict[Parameter, Distribution] = {
    Parameter("A", "A", lower=-0.999): Uniform(-0.5, 1),
    Parameter("k_c", r"k_c\,[1/{\rm Mpc}]", lower=1e-6, unit="1/Mpc"): LogUniform(1e-4, 30),
    Parameter("width", r"\Delta\ln k", lower=0.01): Uniform(0.2, 1),
}


class Bump(Formula, PrimordialFeature):
    """ΔP/P is a Gaussian in ln k, of height `A` at `k_c` per Mpc."""

    model: Literal["bump"] = "bump"

    default_sampler: ClassVar[str] = "smc"
    defaults: ClassVar = HEIGHT_PLACE_AND_WIDTH

    def power_change(self, k_mpc: Array, points: Points) -> Array:
        height, k_c, width = self.columns(points)
        return height * np.exp(-(((np.log(k_mpc) - np.log(k_c)) / width) ** 2) / 2)
