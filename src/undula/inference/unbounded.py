"""Coordinates without walls, in which a prior that is flat on some scale is a standard normal."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from undula.arrays import Array, Points, from_matrix, to_matrix
from undula.priors.distributions import InverseUniform, LogUniform, Uniform
from undula.priors.joint import distributions
from undula.priors.parameters import Prior


@dataclass(frozen=True)
class Unbounded:
    """The probit of each parameter with two finite bounds, by column. Any other stays as it is."""

    names: list[str]
    walled: dict[int, Uniform | LogUniform | InverseUniform]

    @classmethod
    def within(cls, prior: Prior) -> "Unbounded":
        own, walled = distributions(prior), {}
        for i, (name, ends) in enumerate(prior.bounds.items()):
            if np.isfinite(ends).all():
                x = own.get(name)
                walled[i] = x if isinstance(x, LogUniform | InverseUniform) else Uniform(*ends)
        return cls(list(prior.bounds), walled)

    def coordinates(self, points: Points) -> Array:
        matrix = to_matrix(points, self.names)
        for i, shape in self.walled.items():
            lower, upper = shape.flattened(np.array([shape.lower, shape.upper]))
            share = (shape.flattened(matrix[:, i]) - lower) / (upper - lower)
            matrix[:, i] = ndtri(np.clip(share, 1e-15, 1 - 1e-15))
        return matrix

    def points(self, coordinates: Array) -> dict[str, Array]:
        matrix, shares = coordinates.copy(), ndtr(coordinates)
        for i, shape in self.walled.items():
            matrix[:, i] = shape.quantile(shares[:, i]).clip(shape.lower, shape.upper)
        return from_matrix(matrix, self.names)

    def log_jacobian(self, coordinates: Array, points: Points) -> Array:
        """ln |d points / d coordinates|, up to a constant."""
        curved = (
            shape.log_density(points[self.names[i]])
            for i, shape in self.walled.items()
            if not isinstance(shape, Uniform)
        )
        return -0.5 * np.square(coordinates[:, [*self.walled]]).sum(axis=1) - sum(curved)
