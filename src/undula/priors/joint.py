"""Priors on several parameters, built from simpler ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from undula.arrays import Array, Points, concatenate, count, select, with_constants
from undula.errors import UndulaError
from undula.priors.distributions import Distribution
from undula.priors.parameters import Prior

_MOST_DRAWS = 5_000_000


@dataclass(frozen=True)
class Independent:
    """One distribution for each name."""

    distributions: Mapping[str, Distribution]

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        return {name: (each.lower, each.upper) for name, each in self.distributions.items()}

    def sample(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        return {name: each.sample(rng, size) for name, each in self.distributions.items()}

    def log_density(self, points: Points) -> Array:
        terms = (each.log_density(points[name]) for name, each in self.distributions.items())
        return sum(terms, _zeros(points))


@dataclass(frozen=True)
class Product:
    """Priors on separate parameters."""

    factors: Sequence[Prior]

    def __post_init__(self) -> None:
        names = [name for factor in self.factors for name in factor.bounds]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise UndulaError(f"{', '.join(repeated)} would have two priors at once")

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        return {name: ends for factor in self.factors for name, ends in factor.bounds.items()}

    def sample(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        return {name: x for factor in self.factors for name, x in factor.sample(rng, size).items()}

    def log_density(self, points: Points) -> Array:
        return sum((factor.log_density(points) for factor in self.factors), _zeros(points))


@dataclass(frozen=True)
class Constrained:
    """A prior cut to the points that `allows` accepts.

    Draws are exact. The density is not normalised again, so it is off by a constant.
    """

    prior: Prior
    allows: Callable[[Points], Array]

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        return self.prior.bounds

    @property
    def factors(self) -> Sequence[Prior]:
        return [self.prior]

    def sample(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        batch = max(4 * size, 10_000)
        kept, found = [], 0
        for _ in range(max(_MOST_DRAWS // batch, 100)):
            draws = self.prior.sample(rng, batch)
            allowed = self.allows(draws)
            kept.append(select(draws, allowed))
            found += int(allowed.sum())
            if found >= size:
                return select(concatenate(kept), slice(size))
        raise UndulaError("the prior's constraints leave almost none of its range")

    def log_density(self, points: Points) -> Array:
        return np.where(self.allows(points), self.prior.log_density(points), -np.inf)


@dataclass(frozen=True)
class Free:
    """The prior on the parameters that are not `fixed`."""

    prior: Prior
    fixed: Mapping[str, float]

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        return {name: x for name, x in self.prior.bounds.items() if name not in self.fixed}

    @property
    def factors(self) -> Sequence[Prior]:
        return [self.prior]

    def sample(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        draws = self.prior.sample(rng, size)
        return {name: draws[name] for name in self.bounds}

    def log_density(self, points: Points) -> Array:
        return self.prior.log_density(with_constants(points, self.fixed))


def distributions(prior: Prior) -> dict[str, Distribution]:
    """Those of the parameters that have one of their own, before any constraint."""
    if isinstance(prior, Independent):
        return dict(prior.distributions)
    parts = map(distributions, getattr(prior, "factors", ()))
    return {name: each for part in parts for name, each in part.items()}


def with_distributions(prior: Prior, changes: Mapping[str, Distribution]) -> Prior:
    """The prior with some parameters' distributions replaced, and its constraints kept."""
    changes = {name: each for name, each in changes.items() if name in prior.bounds}
    if not changes:
        return prior
    match prior:
        case Independent():
            return Independent({**prior.distributions, **changes})
        case Product():
            return Product([with_distributions(factor, changes) for factor in prior.factors])
        case Constrained():
            return replace(prior, prior=with_distributions(prior.prior, changes))
    raise UndulaError(f"the prior on {', '.join(changes)} is a joint one, and cannot be replaced")


def _zeros(points: Points) -> Array:
    return np.zeros(count(points))
