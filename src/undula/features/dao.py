"""Dark acoustic oscillations: Appendix A of Yuan et al. 2026 (arXiv:2606.28482)."""

from typing import Literal

import numpy as np

from undula.arrays import Array, Points
from undula.features.base import LateFeature
from undula.priors.distributions import Uniform
from undula.priors.joint import Independent
from undula.priors.parameters import Parameter, Prior

_BETA = 4.15
_GAMMA = -20.0
_FREQUENCY = 2.083 * np.pi
_START_OVER_PEAK = 0.28
_DEFAULT_DAMPING_OVER_PEAK = 10.0
# The smooth part has fallen to a tenth where the oscillations start.
_ALPHA_TIMES_START = (0.1 ** (1 / _GAMMA) - 1) ** (1 / _BETA)


class DarkAcousticOscillations(LateFeature):
    """A fraction `f` of dark matter oscillates with amplitude `A`, peaking at `k_peak` h/Mpc.

    With `free_damping`, `k_damp` is a parameter. Otherwise it is ten times `k_peak`.
    """

    model: Literal["dao"] = "dao"
    free_damping: bool = False

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        damping = Parameter("k_damp", r"k_{\rm damp}\,[h/{\rm Mpc}]", lower=1e-3, unit="h/Mpc")
        return (
            Parameter("f", "f", lower=0, upper=1, plain_end="lower"),
            Parameter("k_peak", r"k_{\rm peak}\,[h/{\rm Mpc}]", lower=1e-3, unit="h/Mpc"),
            Parameter("A", "A", lower=0),
            *([damping] if self.free_damping else []),
        )

    def prior(self) -> Prior:
        ranges = {"f": (0, 1), "k_peak": (0.2, 50), "A": (0, 1.5), "k_damp": (0.1, 500)}
        return Independent({p.name: Uniform(*ranges[p.name]) for p in self.parameters})

    def transfer(self, k_hmpc: Array, points: Points) -> Array:
        f, k_peak, amplitude = (points[name][:, None] for name in ("f", "k_peak", "A"))
        k_damp = (
            points["k_damp"][:, None] if self.free_damping else _DEFAULT_DAMPING_OVER_PEAK * k_peak
        )
        k_start = _START_OVER_PEAK * k_peak
        smooth = (1 + (_ALPHA_TIMES_START * k_hmpc / k_start) ** _BETA) ** _GAMMA
        wave = np.cos(_FREQUENCY * (k_hmpc / k_peak - 1)) * np.exp(-((k_hmpc / k_damp) ** 2))
        return 1 - f + f * (smooth + amplitude * wave * (k_hmpc >= k_start))
