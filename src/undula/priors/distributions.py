"""Normalised densities of one number."""

from dataclasses import dataclass, replace
from math import inf, isfinite, log, pi
from typing import Self

import numpy as np
from scipy.special import ndtr

from undula.arrays import Array
from undula.errors import UndulaError


@dataclass(frozen=True)
class _OnInterval:
    lower: float
    upper: float

    def __post_init__(self) -> None:
        if not self.lower < self.upper:
            raise UndulaError(f"a prior from {self.lower:g} to {self.upper:g} is empty")

    def truncated(self, lower: float, upper: float) -> Self:
        """The same shape on the part of its support within these ends, normalised again."""
        return replace(self, lower=max(lower, self.lower), upper=min(upper, self.upper))

    def _covers(self, x: Array) -> Array:
        return (x >= self.lower) & (x <= self.upper)


@dataclass(frozen=True)
class Uniform(_OnInterval):
    def sample(self, rng: np.random.Generator, size: int) -> Array:
        return rng.uniform(self.lower, self.upper, size)

    def log_density(self, x: Array) -> Array:
        return np.where(self._covers(x), -log(self.upper - self.lower), -inf)


@dataclass(frozen=True)
class LogUniform(_OnInterval):
    """Uniform in ln |x|, on either side of zero."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.lower * self.upper > 0 and isfinite(self.lower * self.upper)):
            raise UndulaError("a log-uniform prior needs finite ends on one side of zero")

    def sample(self, rng: np.random.Generator, size: int) -> Array:
        return self.lower * (self.upper / self.lower) ** rng.random(size)

    def log_density(self, x: Array) -> Array:
        size = np.abs(np.clip(x, self.lower, self.upper))
        return np.where(self._covers(x), -np.log(size * abs(log(self.upper / self.lower))), -inf)


@dataclass(frozen=True)
class Normal:
    """A Gaussian, cut to the interval from `lower` to `upper`."""

    mean: float
    std: float
    lower: float = -inf
    upper: float = inf

    def __post_init__(self) -> None:
        if not (self.std > 0 and self._mass > 0):
            raise UndulaError(
                f"a normal prior of {self.mean:g} ± {self.std:g} has no weight "
                f"from {self.lower:g} to {self.upper:g}"
            )

    def truncated(self, lower: float, upper: float) -> Self:
        """The same shape on the part of its support within these ends, normalised again."""
        return replace(self, lower=max(lower, self.lower), upper=min(upper, self.upper))

    def sample(self, rng: np.random.Generator, size: int) -> Array:
        from scipy.stats import truncnorm

        return truncnorm.rvs(*self._ends, self.mean, self.std, size=size, random_state=rng)

    def log_density(self, x: Array) -> Array:
        peak = -log(self.std * self._mass) - log(2 * pi) / 2
        inside = (x >= self.lower) & (x <= self.upper)
        return np.where(inside, peak - ((x - self.mean) / self.std) ** 2 / 2, -inf)

    @property
    def _ends(self) -> tuple[float, float]:
        return (self.lower - self.mean) / self.std, (self.upper - self.mean) / self.std

    @property
    def _mass(self) -> float:
        a, b = self._ends
        # In the upper tail the difference of two values near one would round to zero.
        return float(ndtr(-a) - ndtr(-b) if a > 0 else ndtr(b) - ndtr(a))


Distribution = Uniform | LogUniform | Normal
