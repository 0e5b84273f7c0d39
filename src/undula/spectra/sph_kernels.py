"""The kernels over which codes spread a particle's mass, and their integrals along a line."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from undula.arrays import Array
from undula.simulation.external.conventions import KernelName

_BINS = 4096


def _spline(order: int, *terms: tuple[float, float]) -> Callable[[Array], Array]:
    return lambda q: np.sum([c * np.maximum(knot - q, 0) ** order for c, knot in terms], axis=0)


# Dehnen & Aly 2012, Table 1. Each ends at q = 1.
_SHAPES: dict[KernelName, Callable[[Array], Array]] = {
    "cubic": _spline(3, (1, 1), (-4, 1 / 2)),
    "quartic": _spline(4, (1, 1), (-5, 3 / 5), (10, 1 / 5)),
    "quintic": _spline(5, (1, 1), (-6, 2 / 3), (15, 1 / 3)),
    "wendland-c2": lambda q: (1 - q) ** 4 * (1 + 4 * q),
    "wendland-c4": lambda q: (1 - q) ** 6 * (1 + 6 * q + 35 / 3 * q**2),
    "wendland-c6": lambda q: (1 - q) ** 8 * (1 + 8 * q + 25 * q**2 + 32 * q**3),
}


class KernelTable(NamedTuple):
    """For unit mass and radius, at the centres of equal bins of squared distance.

    `column` and `variance` belong to the gas along a line that passes at that distance.
    """

    density: Array
    column: Array
    variance: Array


@cache
def kernel_table(name: KernelName) -> KernelTable:
    squared = (np.arange(_BINS) + 0.5) / _BINS
    nodes, weights = np.polynomial.legendre.leggauss(24)
    half_chord = np.sqrt(1 - squared)[:, None]
    along = half_chord * (nodes + 1) / 2
    gas = _SHAPES[name](np.sqrt(squared[:, None] + along**2)) * half_chord * weights
    column = gas.sum(axis=1)
    mass, variance = np.pi * column.mean(), (gas * along**2).sum(axis=1) / column
    density = _SHAPES[name](np.sqrt(squared))
    return KernelTable(density / mass, column / mass, variance)
