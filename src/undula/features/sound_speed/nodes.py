"""The node parameters: their names, their ranges and the log-uniform base prior."""

from dataclasses import dataclass
from functools import cached_property
from math import lgamma

import numpy as np

from undula.arrays import Array, Points, from_matrix, to_matrix
from undula.features.sound_speed.profile import Profiles

LOG10_SHALLOWEST = -4.0


@dataclass(frozen=True)
class Nodes:
    """How many there are, and the ranges of log₁₀|τ| and log₁₀ l."""

    count: int
    logarithmic: bool
    log10_times: tuple[float, float]
    log10_widths: tuple[float, float]

    @cached_property
    def taus(self) -> list[str]:
        return [f"tau_{number}" for number in range(1, self.count + 1)]

    @cached_property
    def us(self) -> list[str]:
        return [f"u_{number}" for number in range(1, self.count + 1)]

    @property
    def name(self) -> str:
        """The parameterization and the ranges, for a file name."""
        ends = "_".join(f"{end:g}" for end in (*self.log10_times, *self.log10_widths))
        return f"{'log' if self.logarithmic else 'linear'}_{ends}"

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        (latest, earliest), (narrowest, widest) = self.log10_times, self.log10_widths
        return {
            **dict.fromkeys(self.taus, (-(10**earliest), -(10**latest))),
            **dict.fromkeys(self.us, (-1.0, -(10**LOG10_SHALLOWEST))),
            "l": (10**narrowest, 10**widest),
        }

    def profiles(self, points: Points) -> Profiles:
        times, depths = -to_matrix(points, self.taus), -to_matrix(points, self.us)
        return Profiles(times, depths, np.asarray(points["l"], dtype=float), self.logarithmic)

    def points(self, profiles: Profiles) -> dict[str, Array]:
        columns = np.column_stack([-profiles.times, -profiles.depths, profiles.widths])
        return from_matrix(columns, self.bounds)

    def from_unit(self, unit: Array, log10_deepest: float = 0.0) -> Profiles:
        """Draws from the base prior, given uniform ones with shape (draws, 2·count + 1)."""
        times, depths, widths = np.split(unit, [self.count, 2 * self.count], axis=1)
        return Profiles(
            _log_uniform(np.sort(times, axis=1), *self.log10_times),
            _log_uniform(depths, LOG10_SHALLOWEST, log10_deepest),
            _log_uniform(widths[:, 0], *self.log10_widths),
            self.logarithmic,
        )

    def log_density(self, profiles: Profiles) -> Array:
        """Of the base prior, at sorted nodes within the bounds."""
        decades = [np.ptp(self.log10_times), -LOG10_SHALLOWEST] * self.count
        log_volume = np.log(np.log(10) * np.array([*decades, np.ptp(self.log10_widths)])).sum()
        sizes = np.log(profiles.times * profiles.depths).sum(axis=1) + np.log(profiles.widths)
        return lgamma(self.count + 1) - log_volume - sizes


def _log_uniform(unit: Array, lower: float, upper: float) -> Array:
    return np.exp(np.log(10) * (lower + (upper - lower) * unit))
