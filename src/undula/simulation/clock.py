"""Supercomoving time (Martel & Shapiro 1998), and steps that keep linear growth exact.

With dτ = H₀ dt / a², velocities times a, and thermal energies times a², a gas of adiabatic
index 5/3 obeys the equations of a static universe, and ∇²φ = (3/2) Ω_m a δ.
"""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import solve_ivp

from undula.cosmology.background import Cosmology

_EARLIEST = 1e-4


@dataclass(frozen=True)
class Leap:
    """A drift for `time`, between two kicks by a force whose divergence is −δ."""

    opening_kick: float
    time: float
    closing_kick: float


class Clock:
    def __init__(self, cosmology: Cosmology) -> None:
        def slopes(ln_a: float, state: tuple[float, float, float]) -> list[float]:
            a = np.exp(ln_a)
            _, growth, growth_speed = state
            time_rate = 1 / (a**2 * cosmology.expansion(a))
            pull = 1.5 * cosmology.Omega_m * a * growth
            return [time_rate, growth_speed * time_rate, pull * time_rate]

        # The growing mode among matter and radiation (Mészáros 1974) is a + (2/3) a_eq.
        growth = _EARLIEST + 2 / 3 * cosmology.Omega_r / cosmology.Omega_m
        start = [0, growth, _EARLIEST**3 * cosmology.expansion(_EARLIEST)]
        span = (np.log(_EARLIEST), 0.5)
        solution = solve_ivp(
            slopes, span, start, "DOP853", dense_output=True, rtol=1e-10, atol=1e-16
        )
        self._state = solution.sol

    def growth(self, a: float) -> float:
        """The linear growth factor, close to `a` while matter dominates."""
        return float(self._state(np.log(a))[1])

    def leap(self, a_start: float, a_end: float) -> Leap:
        """The kicks that carry a growing mode across exactly, as in FastPM (Feng et al. 2016)."""
        time, growth, speed = self._state(np.log([a_start, a_end]))
        duration = time[1] - time[0]
        mean_speed = (growth[1] - growth[0]) / duration
        opening, closing = (mean_speed - speed[0]) / growth[0], (speed[1] - mean_speed) / growth[1]
        return Leap(float(opening), float(duration), float(closing))
