"""Coordinates in which a prior is roughly flat and of unit size, for moving points about."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from undula.arrays import Array, Points, from_matrix, to_matrix
from undula.inference.target import Target
from undula.priors.parameters import Prior


@dataclass(frozen=True)
class Coordinates:
    """Each parameter, or the logarithm of its size, scaled so that its range is about 0 to 1.

    A prior may name `sorted_groups`: alike sets of parameters, such as a curve's nodes, that are
    numbered by the falling value of each set's first. Their coordinates are left in any order
    and sorted on the way out, so that one set can jump past another.

    Attributes
    ----------
    signs
        ±1 for a logarithmic coordinate, and 0 for a linear one.
    groups
        The columns of each sorted group, one to a row.
    """

    target: Target
    signs: Array
    origins: Array
    scales: Array
    groups: Array

    @classmethod
    def around(cls, target: Target, draws: Points) -> Self:
        """`draws` from the prior show its scale, and whether it is flatter in the logarithm."""
        values = to_matrix(draws, target.names)
        bounds = np.array(list(target.prior.bounds.values())).T
        ends = np.where(np.isfinite(bounds), bounds, [values.min(axis=0), values.max(axis=0)])
        groups = _group_columns(target)
        sizes = np.abs(values)
        medians = np.median(sizes, axis=0)
        medians[groups] = np.median(sizes[:, groups], axis=(0, 1)) if groups.size else 0
        between = (np.sqrt(np.abs(ends.prod(axis=0))) + np.abs(ends).mean(axis=0)) / 2
        one_sided = np.all(np.isfinite(bounds), axis=0) & (ends.prod(axis=0) > 0)
        signs = np.sign(ends[0]) * (one_sided & (medians < between))
        ends = _stretched(ends, signs)
        return cls(target, signs, ends[0], ends[1] - ends[0], groups)

    @property
    def box(self) -> Array:
        """Each coordinate's lower and upper end, just inside the prior's bounds."""
        bounded = np.isfinite(list(self.target.prior.bounds.values())).T
        return np.where(bounded, [[1e-12], [1 - 1e-12]], [[-np.inf], [np.inf]])

    @property
    def ungrouped(self) -> Array:
        return np.setdiff1d(np.arange(len(self.signs)), self.groups)

    def of(self, points: Points) -> Array:
        values = to_matrix(points, self.target.names)
        return (_stretched(values, self.signs) - self.origins) / self.scales

    def points(self, x: Array) -> dict[str, Array]:
        values = self.sorted(x) * self.scales + self.origins
        logarithmic = self.signs != 0
        values[:, logarithmic] = self.signs[logarithmic] * np.exp(values[:, logarithmic])
        return from_matrix(values, self.target.names)

    def log_jacobian(self, x: Array) -> Array:
        """Added to a density in the parameters, it gives one in x, up to a constant."""
        return x @ (self.scales * np.abs(self.signs))

    def sorted(self, x: Array) -> Array:
        return self._reordered(x, -x[:, self.groups[:, 0]]) if len(self.groups) > 1 else x

    def shuffled(self, x: Array, rng: np.random.Generator) -> Array:
        """Every order of the groups equally likely, as the moves assume."""
        return self._reordered(x, rng.random((len(x), len(self.groups))))

    def log_likelihood(self, x: Array) -> Array:
        """Minus infinity where the prior is zero."""
        return self.target.log_densities(self.points(x))[1]

    def _reordered(self, x: Array, keys: Array) -> Array:
        columns = self.groups[np.argsort(keys, axis=1)].reshape(len(x), self.groups.size)
        result = x.copy()
        result[:, self.groups.ravel()] = np.take_along_axis(x, columns, axis=1)
        return result


def _stretched(values: Array, signs: Array) -> Array:
    return np.log(np.abs(values), where=signs != 0, out=np.array(values, dtype=float))


def _group_columns(target: Target) -> Array:
    columns = [[target.names.index(name) for name in group] for group in _groups(target.prior)]
    return np.array(columns, dtype=int) if columns else np.zeros((0, 1), dtype=int)


def _groups(prior: Prior) -> list[tuple[str, ...]]:
    """Those of the prior, or of the first of its factors that has any."""
    factors = (groups for factor in getattr(prior, "factors", ()) if (groups := _groups(factor)))
    return getattr(prior, "sorted_groups", None) or next(factors, [])
