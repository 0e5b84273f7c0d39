"""A step up or down in the primordial spectrum."""

from typing import Literal

import numpy as np

from undula.arrays import Array, Points
from undula.features.localised import Localised


class Step(Localised):
    """ΔP/P goes from 0 to `A`, as a tanh in ln k."""

    model: Literal["step"] = "step"

    def power_change(self, k_mpc: Array, points: Points) -> Array:
        height, x = self.height_and_distance(k_mpc, points)
        return height * (1 + np.tanh(x)) / 2
