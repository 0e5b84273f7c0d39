"""What a bump and a step share: a height, a place and a width, and a quick expansion."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.interpolate import CubicSpline

from undula.arrays import Array, Points, select
from undula.features.base import Formula
from undula.features.primordial import Coefficients, ExpandedFeature, Expansion
from undula.priors.distributions import LogUniform, Uniform
from undula.priors.parameters import Parameter

_LN_K_MPC = np.linspace(np.log(6e-6), np.log(1.5), 192)
_NARROWEST = 0.2


class Localised(Formula, ExpandedFeature):
    """ΔP/P is `A` times a function of ln(k/`k_c`)/`width`, with `k_c` per Mpc."""

    defaults: ClassVar = {
        Parameter("A", "A", lower=-0.999): Uniform(-0.5, 0.5),
        Parameter("k_c", r"k_c\,[1/{\rm Mpc}]", lower=1e-6, unit="1/Mpc"): LogUniform(1e-4, 30),
        Parameter("width", r"\Delta\ln k", lower=0.01): Uniform(_NARROWEST, 1),
    }

    def height_and_distance(self, k_mpc: Array, points: Points) -> tuple[Array, Array]:
        height, k_c, width = self.columns(points)
        return height, (np.log(k_mpc) - np.log(k_c)) / width

    def expansion(self) -> Expansion:
        return _Samples(self)


@dataclass(frozen=True)
class _Samples:
    """A cubic spline through the feature's values, wherever the CMB can see."""

    feature: Localised
    name = "cubic-192"

    def basis(self, k_mpc: Array) -> list[Array]:
        return [CubicSpline(_LN_K_MPC, np.eye(len(_LN_K_MPC)))(np.log(k_mpc)).T]

    def coefficients(self, points: Points, stretch: Array | float = 1.0) -> Coefficients:
        covered = points["width"] >= _NARROWEST
        moved = select({**points, "k_c": points["k_c"] / stretch}, covered)
        values = self.feature.power_change(np.exp(_LN_K_MPC), moved)
        # Such tails change nothing, and would be slow to multiply in single precision.
        values[np.abs(values) < 1e-12] = 0
        sizes = covered * len(_LN_K_MPC)
        runs = np.column_stack([0 * sizes, sizes, np.cumsum(sizes) - sizes])
        return Coefficients(runs[:, None], values.astype(np.float32).ravel(), covered)
