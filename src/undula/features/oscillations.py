"""Oscillations of the primordial spectrum, with the priors of Planck 2018 X."""

from typing import ClassVar, Literal

import numpy as np

from undula.arrays import Array, Points
from undula.cosmology.cmb import PIVOT_MPC
from undula.features.base import BASELINE_H, Formula
from undula.features.primordial import Coefficients, ExpandedFeature, Expansion
from undula.features.waves import Waves
from undula.priors.distributions import LogUniform, Uniform
from undula.priors.parameters import Parameter

_AMPLITUDE = Parameter("A", "A", lower=0, upper=0.999, plain_end="lower")
_PHASE = Parameter("phase", r"\varphi", unit="rad")


class LogOscillation(Formula, ExpandedFeature):
    """ΔP/P = A cos(ω ln(k/k₀) + φ), with k₀ = 0.05/Mpc, as from a periodic potential."""

    model: Literal["log-oscillation"] = "log-oscillation"

    has_narrow_modes: ClassVar[bool] = True
    defaults: ClassVar = {
        _AMPLITUDE: Uniform(0, 0.5),
        Parameter("omega", r"\omega", lower=0): LogUniform(1, 125),
        _PHASE: Uniform(0, 2 * np.pi),
    }

    def power_change(self, k_mpc: Array, points: Points) -> Array:
        amplitude, omega, phase = self.columns(points)
        return amplitude * np.cos(omega * _log_k(k_mpc) + phase)

    def expansion(self) -> Expansion:
        return _InLogK()


class LinearOscillation(Formula, ExpandedFeature):
    """ΔP/P = A cos(ωk + φ), as from a sharp event during inflation."""

    model: Literal["linear-oscillation"] = "linear-oscillation"

    has_narrow_modes: ClassVar[bool] = True
    defaults: ClassVar = {
        _AMPLITUDE: Uniform(0, 0.5),
        Parameter("omega", r"\omega\,[{\rm Mpc}]", lower=0, unit="Mpc"): LogUniform(20, 2000),
        _PHASE: Uniform(0, 2 * np.pi),
    }

    def power_change(self, k_mpc: Array, points: Points) -> Array:
        amplitude, omega, phase = self.columns(points)
        return amplitude * np.cos(omega * k_mpc + phase)

    def expansion(self) -> Expansion:
        return _InK()

    def mean_power_ratio(self, k_hmpc: Array, points: Points) -> Array:
        k_mpc = k_hmpc * BASELINE_H
        phase_step = points["omega"][:, None] * np.gradient(k_mpc)
        return 1 + self.power_change(k_mpc, points) * np.exp(-(phase_step**2) / 4)


def _log_k(k_mpc: Array) -> Array:
    return np.log(k_mpc / PIVOT_MPC)


class _InLogK:
    name, waves = "log-waves-1", Waves(_log_k, spacing=0.1, highest=125)
    basis = waves.basis

    def coefficients(self, points: Points, stretch: Array | float = 1.0) -> Coefficients:
        phase = points["phase"] + points["omega"] * np.log(stretch)
        return self.waves.coefficients(points["A"], points["omega"], phase)


class _InK:
    name, waves = "linear-waves-1", Waves(np.asarray, spacing=2, highest=2050)
    basis = waves.basis

    def coefficients(self, points: Points, stretch: Array | float = 1.0) -> Coefficients:
        return self.waves.coefficients(points["A"], points["omega"] * stretch, points["phase"])
