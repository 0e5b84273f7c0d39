"""A smooth cut-off with a plateau (Murgia et al. 2017; Hooper et al. 2022)."""

from typing import ClassVar, Literal

from undula.arrays import Array, Points
from undula.features.base import Formula, LateFeature
from undula.priors.distributions import Uniform
from undula.priors.parameters import Parameter

_ALPHA = Parameter("alpha", r"\alpha\,[{\rm Mpc}/h]", lower=0, unit="Mpc/h", plain_end="lower")


class AlphaBetaGamma(Formula, LateFeature):
    """T = f (1 + (αk)^β)^γ + 1 − f. A thermal relic has β = 2.24, γ = −4.464 and f = 1."""

    model: Literal["alpha-beta-gamma"] = "alpha-beta-gamma"

    defaults: ClassVar = {
        _ALPHA: Uniform(0, 0.1),
        Parameter("beta", r"\beta", lower=0.1, upper=20): Uniform(1.5, 10),
        Parameter("gamma", r"\gamma", upper=0): Uniform(-10, -0.1),
        Parameter("f", "f", lower=0, upper=1, plain_end="lower"): Uniform(0, 1),
    }

    def transfer(self, k_hmpc: Array, points: Points) -> Array:
        alpha, beta, gamma, f = self.columns(points)
        return 1 - f + f * (1 + (alpha * k_hmpc) ** beta) ** gamma
