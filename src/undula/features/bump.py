"""A bump or a dip in the primordial spectrum."""

from typing import Literal

import numpy as np

from undula.arrays import Array, Points
from undula.features.localised import Localised


class Bump(Localised):
    """ΔP/P is a Gaussian in ln k."""

    model: Literal["bump"] = "bump"

    def power_change(self, k_mpc: Array, points: Points) -> Array:
        height, x = self.height_and_distance(k_mpc, points)
        return height * np.exp(-(x**2) / 2)
