"""What a sampler is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from undula.arrays import Array, Points, select
from undula.errors import UndulaError
from undula.priors.parameters import Prior


@dataclass(frozen=True)
class Target:
    """A posterior. The likelihood is asked only about points that the prior allows."""

    prior: Prior
    log_likelihood: Callable[[Points], Array]

    @property
    def names(self) -> list[str]:
        return list(self.prior.bounds)

    def require_free(self) -> None:
        if not self.names:
            raise UndulaError(
                "every parameter is fixed, so there is nothing to fit: use `evaluate`"
            )

    def log_densities(self, points: Points) -> tuple[Array, Array]:
        """ln prior and ln L. Both are minus infinity where the prior is zero."""
        log_prior = self.prior.log_density(points)
        allowed = log_prior > -np.inf
        log_likelihood = np.full(len(log_prior), -np.inf)
        if allowed.any():
            log_likelihood[allowed] = self.log_likelihood(select(points, allowed))
        if np.isnan(log_likelihood).any():
            raise UndulaError("the likelihood is not a number at a point that the prior allows")
        return log_prior, log_likelihood


@dataclass(frozen=True)
class Samples:
    """Weighted draws from a posterior. A sampler that has not converged raises instead.

    `diagnostics` holds the sampler's own evidence of convergence, ready for JSON. `files`
    holds any texts of its own, by the names that they take beside the chain files.
    """

    points: dict[str, Array]
    weights: Array
    log_likelihood: Array
    log_prior: Array
    effective_samples: float
    log_evidence: float | None = None
    log_evidence_error: float | None = None
    diagnostics: dict[str, Any] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)

    def draw(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        """Equally weighted points."""
        shares = self.weights / self.weights.sum()
        return select(self.points, rng.choice(len(shares), size, p=shares))
