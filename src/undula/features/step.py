"""A step up or down in the primordial spectrum."""

from typing import ClassVar, Literal

import numpy as np

from undula.arrays import Array, Points
from undula.features.base import Formula, PrimordialFeature
from undula.features.bump import HEIGHT_PLACE_AND_WIDTH


class Step(Formula, PrimordialFeature):
    """ΔP/P rises from 0 to `A` around `k_c` per Mpc, as a tanh in ln k."""

    model: Literal["step"] = "step"

    default_sampler: ClassVar[str] = "smc"
    defaults: ClassVar = HEIGHT_PLACE_AND_WIDTH

    def power_change(self, k_mpc: Array, points: Points) -> Array:
        height, k_c, width = self.columns(points)
        return height * (1 + np.tanh((np.log(k_mpc) - np.log(k_c)) / width)) / 2
