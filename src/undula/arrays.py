"""The array types that cross between layers, and batches of named points."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Points: TypeAlias = Mapping[str, Array]
"""A batch of n points: each parameter's name, with its n values."""


def select(points: Points, index: Array | slice | list[int]) -> dict[str, Array]:
    """Some of the points, by mask, indices or slice."""
    return {name: values[index] for name, values in points.items()}


def count(points: Points) -> int:
    """A model without parameters has one point."""
    return len(next(iter(points.values()), [0]))


def with_constants(points: Points, values: Mapping[str, float]) -> dict[str, Array]:
    """The points, with one value for each name that they lack."""
    return {name: np.full(count(points), x) for name, x in values.items()} | {**points}


def concatenate(batches: Sequence[Points]) -> dict[str, Array]:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def to_matrix(points: Points, names: Iterable[str]) -> Array:
    """One row for each point, and one column for each name."""
    return np.array([points[name] for name in names], dtype=float).T


def from_matrix(matrix: Array, names: Iterable[str]) -> dict[str, Array]:
    return dict(zip(names, np.ascontiguousarray(matrix.T), strict=True))


def batch_of_one(values: Mapping[str, float]) -> dict[str, Array]:
    return {name: np.array([value], dtype=float) for name, value in values.items()}


def point_at(points: Points, index: int) -> dict[str, float]:
    return {name: float(values[index]) for name, values in points.items()}
