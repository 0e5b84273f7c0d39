"""Coordinates without walls, in which a uniform prior is a standard normal."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from undula.arrays import Array, Points, from_matrix, to_matrix


@dataclass(frozen=True)
class Unbounded:
    """The probit of each parameter with two finite bounds. Any other stays as it is."""

    names: list[str]
    walled: Array
    lower: Array
    upper: Array

    @classmethod
    def within(cls, bounds: dict[str, tuple[float, float]]) -> "Unbounded":
        ends = np.array(list(bounds.values()))
        walled = np.isfinite(ends).all(axis=1)
        return cls(list(bounds), walled, *ends[walled].T)

    def coordinates(self, points: Points) -> Array:
        matrix = to_matrix(points, self.names)
        share = (matrix[:, self.walled] - self.lower) / (self.upper - self.lower)
        matrix[:, self.walled] = ndtri(np.clip(share, 1e-15, 1 - 1e-15))
        return matrix

    def points(self, coordinates: Array) -> dict[str, Array]:
        matrix = coordinates.copy()
        values = self.lower + (self.upper - self.lower) * ndtr(coordinates[:, self.walled])
        matrix[:, self.walled] = np.minimum(values, self.upper)
        return from_matrix(matrix, self.names)

    def log_jacobian(self, coordinates: Array) -> Array:
        """ln |d points / d coordinates|, up to a constant."""
        return -0.5 * np.square(coordinates[:, self.walled]).sum(axis=1)
