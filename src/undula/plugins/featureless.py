"""The absence of a feature, for a run that has none."""

from typing import Literal

import numpy as np

from undula.arrays import Array, Points, count
from undula.features.base import PrimordialFeature
from undula.priors.joint import Independent
from undula.priors.parameters import Parameter, Prior


class Featureless(PrimordialFeature):
    model: Literal["ΛCDM"] = "ΛCDM"

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return ()

    def prior(self) -> Prior:
        return Independent({})

    def power_change(self, k_mpc: Array, points: Points) -> Array:
        return np.zeros((count(points), len(k_mpc)))
