"""A mixture of Student's t densities fitted to draws, as a proposal for independent jumps."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from undula.arrays import Array

# Tails heavier than the posterior's keep a walker from sticking far out.
_DEGREES_OF_FREEDOM = 12
_ITERATIONS = 15


@dataclass(frozen=True)
class Mixture:
    """`roots` are the Cholesky factors of the components' scale matrices."""

    weights: Array
    means: Array
    roots: Array
    inverse_roots: Array
    log_heights: Array

    @classmethod
    def fit(
        cls, draws: Array, weights: Array, components: int, rng: np.random.Generator
    ) -> "Mixture":
        """By expectation and maximisation, from random memberships."""
        weights = weights * weights.sum() / (weights**2).sum()
        memberships = rng.dirichlet(np.full(components, 0.1), len(draws)).T
        # Each component also holds a few draws' worth of the whole, so that none can collapse.
        shared = 2 * draws.shape[1] / weights.sum()
        for _ in range(_ITERATIONS):
            mixture = cls._from_memberships(draws, (memberships + shared) * weights)
            memberships = softmax(mixture._log_terms(draws), axis=0)
        return mixture

    def sample(self, random: np.random.RandomState, size: int) -> Array:
        which = np.searchsorted(np.cumsum(self.weights[:-1]), random.random_sample(size))
        normal = random.standard_normal((size, self.means.shape[1], 1))
        stretch = np.sqrt(_DEGREES_OF_FREEDOM / random.chisquare(_DEGREES_OF_FREEDOM, (size, 1)))
        return self.means[which] + stretch * (self.roots[which] @ normal)[..., 0]

    def log_density(self, x: Array) -> Array:
        """Up to a constant."""
        return np.logaddexp.reduce(self._log_terms(x))

    def _log_terms(self, x: Array) -> Array:
        white = self.inverse_roots @ (x.T - self.means[..., None])
        distance = np.einsum("cdn,cdn->cn", white, white)
        power = (_DEGREES_OF_FREEDOM + x.shape[1]) / 2
        return self.log_heights[:, None] - power * np.log1p(distance / _DEGREES_OF_FREEDOM)

    @classmethod
    def _from_memberships(cls, draws: Array, memberships: Array) -> "Mixture":
        counts = memberships.sum(axis=1)
        means = memberships @ draws / counts[:, None]
        offsets = draws - means[:, None]
        scatter = (memberships[..., None] * offsets).transpose(0, 2, 1) @ offsets
        roots = np.linalg.cholesky(scatter / counts[:, None, None])
        weights = counts / counts.sum()
        log_heights = np.log(weights) - np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return cls(weights, means, roots, np.linalg.inv(roots), log_heights)
