"""The sound-speed feature: its options, its parameters and what it predicts."""

from functools import cache, partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from undula.arrays import Array, Points
from undula.cosmology.cmb import BASELINE
from undula.errors import UndulaError
from undula.features.primordial import (
    EmptyExpansion,
    ExpandedFeature,
    Expansion,
    InflationaryFeature,
)
from undula.features.sound_speed import bispectrum, power
from undula.features.sound_speed.nodes import Nodes
from undula.features.sound_speed.prior import SLOW_ROLL, MaximumEntropy
from undula.features.sound_speed.profile import Profiles
from undula.features.sound_speed.splines import SplineExpansion
from undula.priors.parameters import Parameter, Prior

_R_OVER_EPSILON = 16
_SLOW_ROLL_PARAMETERS = (
    Parameter("epsilon_1", r"\epsilon_1", 0.0, 0.0, 0.05),
    Parameter("epsilon_2", r"\epsilon_2", 1 - BASELINE.n_s, -0.1, 0.1),
)


class SoundSpeed(ExpandedFeature, InflationaryFeature):
    """u(τ) = 1 − 1/c_s² as a Gaussian process through `nodes` points (τᵢ, uᵢ), both negative.

    Attributes
    ----------
    nodes
        With none, this is the featureless model with the same ε₁ and ε₂.
    parameterization
        Whether the process describes ln|u| against ln|τ|, or u against τ.
    wide_prior
        Let |τ| range from 1 to 20 000 Mpc, not 63 to 2000, and in `log` let l reach 1.
    """

    model: Literal["sound-speed"] = "sound-speed"
    nodes: int = Field(1, ge=0, le=100, strict=True)
    parameterization: Literal["log", "linear"] = "log"
    wide_prior: bool = False

    has_narrow_modes: ClassVar[bool] = True

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        if not self.nodes:
            return _SLOW_ROLL_PARAMETERS
        numbers = range(1, self.nodes + 1)
        mpc = r"\,[\mathrm{Mpc}]"
        linear = self.parameterization == "linear"
        return (
            *(Parameter(f"tau_{i}", rf"\tau_{{{i}}}{mpc}", upper=0, unit="Mpc") for i in numbers),
            *(Parameter(f"u_{i}", f"u_{{{i}}}", lower=-1, upper=0) for i in numbers),
            Parameter("l", "l" + mpc * linear, lower=0, unit="Mpc" * linear),
            *_SLOW_ROLL_PARAMETERS,
        )

    @property
    def node_layout(self) -> Nodes:
        return _nodes(self.nodes, self.parameterization == "log", self.wide_prior)

    def prior(self) -> Prior:
        return MaximumEntropy(self.node_layout) if self.nodes else SLOW_ROLL

    def expansion(self) -> Expansion:
        return SplineExpansion(self.node_layout) if self.nodes else EmptyExpansion()

    def profiles(self, points: Points) -> Profiles:
        """u(τ), c_s(τ), s(τ) and their maxima. Raises at points that have no profile."""
        layout = self.node_layout
        if not self.nodes:
            raise UndulaError("without nodes there is no profile: the speed of sound is 1")
        for name in [*layout.taus, *layout.us, "l"]:
            sign, wanted = (1, "positive") if name == "l" else (-1, "negative")
            values = np.asarray(points[name], dtype=float)
            if len(wrong := values[~(np.isfinite(values) & (sign * values > 0))]):
                raise UndulaError(f"{name} must be {wanted}, not {wrong[0]:g}")
        profiles = layout.profiles(points)
        if np.any(profiles.support()[:, 2] == 0):
            raise UndulaError("two nodes coincide, or are so close that l cannot tell them apart")
        return profiles

    def check(self, points: Points) -> None:
        if not self.nodes:
            return
        extremes = self.profiles(points).extremes()
        if extremes.turns_positive.any():
            raise UndulaError("u(τ) turns positive beside the nodes, so that c_s would exceed 1")
        if np.any(extremes.u_max >= 1):
            raise UndulaError(
                f"|u| reaches {extremes.u_max.max():.3g}, where ΔP/P needs |u| < 1: "
                "nodes of unequal depth overshoot if they are closer than about l"
            )

    def power_change(self, k_mpc: Array, points: Points) -> Array:
        if not self.nodes:
            return np.zeros((len(points["epsilon_1"]), len(k_mpc)))
        return power.power_change(self.profiles(points), np.asarray(k_mpc, dtype=float))

    def bispectrum(self, sides_mpc: Array, points: Points) -> Array:
        """S in ΔB = (2π)⁴ P₀² S / (k₁k₂k₃)², for sides with shape (triangles, 3)."""
        profiles = self.profiles(points)
        sides = np.atleast_2d(np.asarray(sides_mpc, dtype=float)).T
        return bispectrum.shape(
            partial(power.power_change, profiles), sides, 2 * profiles.times.max()
        )

    def smooth_spectra(self, points: Points) -> tuple[Array, Array]:
        epsilon_1 = points["epsilon_1"]
        return 1 - 2 * epsilon_1 - points["epsilon_2"], _R_OVER_EPSILON * epsilon_1

    def derived_labels(self) -> dict[str, str]:
        return {"n_s": "n_s", "r": "r", "u_max": r"|u|_\mathrm{max}", "s_max": r"|s|_\mathrm{max}"}

    def derived_bounds(self) -> dict[str, tuple[float, float]]:
        """Without these, r would seem to have a lower limit."""
        lower, upper = SLOW_ROLL.bounds["epsilon_1"]
        return {"r": (_R_OVER_EPSILON * lower, _R_OVER_EPSILON * upper)}

    def derived(self, points: Points) -> dict[str, Array]:
        derived = dict(zip(("n_s", "r"), self.smooth_spectra(points), strict=True))
        if self.nodes:
            extremes = self.profiles(points).extremes()
            derived |= {"u_max": extremes.u_max, "s_max": extremes.s_max}
        return derived


@cache
def _nodes(count: int, logarithmic: bool, wide: bool) -> Nodes:
    widths = (-2.3, 0.0 if wide else -0.5) if logarithmic else (0.0, 2.0)
    return Nodes(count, logarithmic, (0.0, 4.3) if wide else (1.8, 3.3), widths)
