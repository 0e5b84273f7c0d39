"""A smooth cut-off with a plateau (Murgia et al. 2017; Hooper et al. 2022)."""

from typing import Literal

from undula.arrays import Array, Points
from undula.features.base import LateFeature
from undula.priors.distributions import Uniform
from undula.priors.joint import Independent
from undula.priors.parameters import Parameter, Prior

_PRIOR_RANGES = {"alpha": (0, 0.1), "beta": (1.5, 10), "gamma": (-10, -0.1), "f": (0, 1)}


class AlphaBetaGamma(LateFeature):
    """T = f (1 + (αk)^β)^γ + 1 − f. A thermal relic has β = 2.24, γ = −4.464 and f = 1."""

    model: Literal["alpha-beta-gamma"] = "alpha-beta-gamma"

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (
            Parameter("alpha", r"\alpha\,[{\rm Mpc}/h]", lower=0, unit="Mpc/h"),
            Parameter("beta", r"\beta", lower=0.1, upper=20),
            Parameter("gamma", r"\gamma", upper=0),
            Parameter("f", "f", lower=0, upper=1),
        )

    def prior(self) -> Prior:
        return Independent({name: Uniform(*ends) for name, ends in _PRIOR_RANGES.items()})

    def transfer(self, k_hmpc: Array, points: Points) -> Array:
        alpha, beta, gamma, f = (points[name][:, None] for name in _PRIOR_RANGES)
        return 1 - f + f * (1 + (alpha * k_hmpc) ** beta) ** gamma
