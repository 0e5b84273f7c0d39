"""Normalised densities of one number."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from math import inf, isfinite, log, pi
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import ndtr

from undula.arrays import Array
from undula.errors import UndulaError


class _Density(ABC):
    __dataclass_fields__: ClassVar[dict[str, Any]]
    lower: float
    upper: float

    def truncated(self, lower: float, upper: float) -> Self:
        """The same shape on the part of its support within these ends, normalised again."""
        return replace(self, lower=max(lower, self.lower), upper=min(upper, self.upper))

    def sample(self, rng: np.random.Generator, size: int) -> Array:
        return self.quantile(rng.random(size))

    @abstractmethod
    def quantile(self, share: Array) -> Array:
        """The value below which lies this share of the prior."""

    @abstractmethod
    def flattened(self, x: Array) -> Array:
        """A rising function of x in which the density is flat."""

    def _covers(self, x: Array) -> Array:
        return (x >= self.lower) & (x <= self.upper)


@dataclass(frozen=True)
class _OnInterval(_Density):
    lower: float
    upper: float

    def __post_init__(self) -> None:
        if not self.lower < self.upper:
            raise UndulaError(f"a prior from {self.lower:g} to {self.upper:g} is empty")


@dataclass(frozen=True)
class Uniform(_OnInterval):
    def quantile(self, share: Array) -> Array:
        return self.lower + (self.upper - self.lower) * share

    def flattened(self, x: Array) -> Array:
        return x

    def log_density(self, x: Array) -> Array:
        return np.where(self._covers(x), -log(self.upper - self.lower), -inf)


@dataclass(frozen=True)
class LogUniform(_OnInterval):
    """Uniform in ln |x|, on either side of zero."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.lower * self.upper > 0 and isfinite(self.lower * self.upper)):
            raise UndulaError("a log-uniform prior needs finite ends on one side of zero")

    def quantile(self, share: Array) -> Array:
        return self.lower * (self.upper / self.lower) ** share

    def flattened(self, x: Array) -> Array:
        return np.sign(x) * np.log(np.abs(x))

    def log_density(self, x: Array) -> Array:
        size = np.abs(np.clip(x, self.lower, self.upper))
        return np.where(self._covers(x), -np.log(size * abs(log(self.upper / self.lower))), -inf)


@dataclass(frozen=True)
class InverseUniform(_OnInterval):
    """Uniform in 1/x, as is usual for the mass of a relic."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.lower > 0 and isfinite(self.upper)):
            raise UndulaError("an inverse-uniform prior needs finite, positive ends")

    def quantile(self, share: Array) -> Array:
        return np.clip(1 / ((1 - share) / self.lower + share / self.upper), self.lower, self.upper)

    def flattened(self, x: Array) -> Array:
        return -1 / x

    def log_density(self, x: Array) -> Array:
        size = np.clip(x, self.lower, self.upper)
        return np.where(self._covers(x), -np.log(size**2 * (1 / self.lower - 1 / self.upper)), -inf)


@dataclass(frozen=True)
class Fixed:
    """One value, which is not sampled."""

    value: float

    @property
    def lower(self) -> float:
        return self.value

    upper = lower

    def truncated(self, lower: float, upper: float) -> Self:
        return self

    def sample(self, rng: np.random.Generator, size: int) -> Array:
        return np.full(size, self.value)

    def quantile(self, share: Array) -> Array:
        return np.full_like(share, self.value)

    def flattened(self, x: Array) -> Array:
        return x

    def log_density(self, x: Array) -> Array:
        return np.zeros(len(x))


@dataclass(frozen=True)
class Normal(_Density):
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

    def quantile(self, share: Array) -> Array:
        from scipy.stats import truncnorm

        return truncnorm.ppf(share, *self._ends, self.mean, self.std)

    def flattened(self, x: Array) -> Array:
        """As it is: the density has a shape of its own, and no coordinate is preferred."""
        return x

    def log_density(self, x: Array) -> Array:
        peak = -log(self.std * self._mass) - log(2 * pi) / 2
        return np.where(self._covers(x), peak - ((x - self.mean) / self.std) ** 2 / 2, -inf)

    @property
    def _ends(self) -> tuple[float, float]:
        return (self.lower - self.mean) / self.std, (self.upper - self.mean) / self.std

    @property
    def _mass(self) -> float:
        a, b = self._ends
        # In the upper tail the difference of two values near one would round to zero.
        return float(ndtr(-a) - ndtr(-b) if a > 0 else ndtr(b) - ndtr(a))


Distribution = Uniform | LogUniform | InverseUniform | Normal | Fixed
