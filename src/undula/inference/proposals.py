"""Metropolis–Hastings proposals that learn from a population, and suit many narrow modes."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.sparse.csgraph import connected_components

from undula.arrays import Array
from undula.inference.coordinates import Coordinates

Proposal = Callable[[Array, np.random.Generator], tuple[Array, Array | float]]
"""From points to new ones, with ln q(old | new) − ln q(new | old)."""

_CORRELATED = 0.35
_FLAT_SHARE = 0.15
_DEGREES_OF_FREEDOM = 8
_SMALLEST_STEP = 1e-3


def learn(coordinates: Coordinates, reference: Array) -> list[Proposal]:
    """One sweep's proposals. `reference` must not hold the points that they will move."""
    proposals: list[Proposal] = []
    groups = coordinates.groups
    for columns in groups:
        pooled = reference[:, groups].reshape(-1, len(columns))
        proposals += [_jump(columns, pooled), partial(walk, columns, pooled.std(axis=0))]
    for columns in _correlated_sets(coordinates.ungrouped, reference):
        own = reference[:, columns]
        if len(columns) == 1:
            proposals += [_jump(columns, own), _shear(columns[0], groups[:, 1:], reference)]
        else:
            proposals += [_elliptical(columns, own), partial(_difference, columns, own)]
    return proposals


def walk(columns: Array, spread: Array, x: Array, rng: np.random.Generator) -> tuple[Array, float]:
    """Each coordinate draws its own step size, so that some steps fit any mode's shape."""
    shape = len(x), len(columns)
    sizes = 3 * spread * np.exp(np.log(_SMALLEST_STEP) * rng.random(shape) ** 1.5)
    return _with(x, columns, x[:, columns] + sizes * rng.standard_normal(shape)), 0.0


def _shear(column: int, followers: Array, reference: Array) -> Proposal:
    """A step in one coordinate, which all the groups follow alike, roughly along their trend."""
    spread, count = reference[:, column].std(), len(followers)
    pooled = [
        np.cov(np.repeat(reference[:, column], count), reference[:, f].ravel()) for f in followers.T
    ]
    gentle = np.array([each[0, 1] / each[0, 0] for each in pooled])
    steep = np.sign(gentle) * np.sqrt([each[1, 1] / each[0, 0] for each in pooled])

    def propose(x: Array, rng: np.random.Generator) -> tuple[Array, float]:
        steps = 2 * spread * 0.03 ** rng.random(len(x)) ** 2 * rng.standard_normal(len(x))
        slopes = gentle + rng.random((len(x), 1)) * (steep - gentle)
        moved = _with(x, np.array([column]), (x[:, column] + steps)[:, None])
        moved[:, followers] += (steps[:, None] * slopes)[:, None]
        return moved, 0.0

    return propose


def _difference(
    columns: Array, reference: Array, x: Array, rng: np.random.Generator
) -> tuple[Array, float]:
    """Differential evolution (ter Braak 2006), over a range of step sizes."""
    one, other = reference[rng.integers(len(reference), size=(2, len(x)))]
    sizes = 2 / np.sqrt(len(columns)) * 0.05 ** rng.random((len(x), 1))
    return _with(x, columns, x[:, columns] + sizes * (one - other)), 0.0


def _jump(columns: Array, reference: Array) -> Proposal:
    """A fresh draw from the reference's histogram, which is finest along the first column."""
    others = [8] * (len(columns) - 1)
    bins = np.array([np.clip(len(reference) // (2 * np.prod(others)), 8, 256), *others], dtype=int)
    origin, span = reference.min(axis=0), np.ptp(reference, axis=0) * (1 + 1e-9) + 1e-300

    def cells(values: Array) -> tuple[Array, Array]:
        index = np.floor((values - origin) / span * bins).astype(int)
        inside = np.all((index >= 0) & (index < bins), axis=1)
        return np.ravel_multi_index(tuple(index.T), tuple(bins), mode="clip"), inside

    members = cells(reference)[0]
    shares = np.bincount(members, minlength=bins.prod()) / len(members)
    log_shares = np.log((1 - _FLAT_SHARE) * shares + _FLAT_SHARE / bins.prod())

    def propose(x: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        flat = rng.random(len(x)) < _FLAT_SHARE
        new = np.where(flat, rng.integers(bins.prod(), size=len(x)), rng.choice(members, len(x)))
        corners = np.column_stack(np.unravel_index(new, tuple(bins)))
        values = origin + (corners + rng.random(corners.shape)) * span / bins
        old, inside = cells(x[:, columns])
        return _with(x, columns, values), np.where(
            inside, log_shares[old] - log_shares[new], -np.inf
        )

    return propose


def _elliptical(columns: Array, reference: Array) -> Proposal:
    """A fresh draw from Student's t, with the reference's mean and covariance."""
    centre, covariance = reference.mean(axis=0), np.cov(reference.T)
    root = np.linalg.cholesky(covariance + np.diag(1e-10 * np.diag(covariance) + 1e-300))
    inverse, freedom = np.linalg.inv(root), _DEGREES_OF_FREEDOM + 2 * len(columns)

    def log_density(white: Array) -> Array:
        return -(freedom + len(columns)) / 2 * np.log1p(np.vecdot(white, white) / freedom)

    def propose(x: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        new = rng.standard_normal((len(x), len(columns)))
        new *= np.sqrt(freedom / rng.chisquare(freedom, (len(x), 1)))
        old = (x[:, columns] - centre) @ inverse.T
        return _with(x, columns, centre + new @ root.T), log_density(old) - log_density(new)

    return propose


def _correlated_sets(columns: Array, reference: Array) -> Iterator[Array]:
    values = reference[:, columns] - reference[:, columns].mean(axis=0)
    products = values.T @ values
    linked = products**2 > _CORRELATED**2 * np.outer(np.diag(products), np.diag(products))
    count, labels = connected_components(linked, directed=False)
    return (columns[labels == label] for label in range(count))


def _with(x: Array, columns: Array, values: Array) -> Array:
    moved = x.copy()
    moved[:, columns] = values
    return moved
