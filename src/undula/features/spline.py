"""Any smooth change of the matter power, for a search that assumes no model."""

from typing import ClassVar, Literal

import numpy as np
from scipy.interpolate import CubicSpline

from undula.arrays import Array, Points
from undula.features.base import Formula, LateFeature
from undula.priors.distributions import Uniform
from undula.priors.parameters import Parameter

NODES_HMPC = 0.5 * 2.0 ** np.arange(8)
_SPLINE = CubicSpline(np.log(NODES_HMPC), np.eye(len(NODES_HMPC)), bc_type="clamped")


class Spline(Formula, LateFeature):
    """ln P/P_ΛCDM is a cubic spline through 0.5, 1, 2, … 64 h/Mpc, and is flat beyond."""

    model: Literal["spline"] = "spline"

    defaults: ClassVar = {
        Parameter(f"ln_ratio_{i}", rf"\ln R({k:g})"): Uniform(-0.5, 0.5)
        for i, k in enumerate(NODES_HMPC, 1)
    }

    def transfer(self, k_hmpc: Array, points: Points) -> Array:
        weights = _SPLINE(np.log(np.clip(k_hmpc, NODES_HMPC[0], NODES_HMPC[-1])))
        return np.exp(np.hstack(self.columns(points)) @ weights.T / 2)
