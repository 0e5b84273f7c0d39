"""The Gaussian process through the nodes, one curve at a time, for the compiled loops.

They work with positive numbers: the time t = −τ in Mpc, x = ln t, and the depth −u.
"""

from math import exp, log, sqrt
from typing import NamedTuple

import numpy as np

from undula.arrays import Array
from undula.kernels import inlined

_NEGLIGIBLE_EXPONENT = 40.0
_LARGEST_EXPONENT = 300.0
_SMALLEST_PIVOT = 1e-11
_EARLIEST_OVER_WIDTH = 1e-3

# The rows of a curve's table. The rest is room for the Cholesky factor.
_CENTRE, _DEPTH, _WEIGHT, _WHITE, _ROOT = range(5)


class Curve(NamedTuple):
    """One fitted process. Centres are sorted, and are in x if `logarithmic`, or else in t."""

    table: Array
    width: float
    logarithmic: bool


@inlined
def empty_table(nodes: int) -> Array:
    return np.zeros((_ROOT + nodes, nodes))


@inlined
def fit(curve: Curve, times: Array, depths: Array, point: int) -> bool:
    """Fill the curve's table. False if nodes are too close to be told apart."""
    table, nodes = curve.table, curve.table.shape[1]
    for node in range(nodes):
        centre = log(times[point, node]) if curve.logarithmic else times[point, node]
        slot = node
        while slot > 0 and table[_CENTRE, slot - 1] > centre:
            table[_CENTRE, slot] = table[_CENTRE, slot - 1]
            table[_DEPTH, slot] = table[_DEPTH, slot - 1]
            slot -= 1
        table[_CENTRE, slot], table[_DEPTH, slot] = centre, depths[point, node]
    _fill_system(curve)
    return _solve(table)


@inlined
def _fill_system(curve: Curve) -> None:
    """κ(X, X), and what the process must add to its mean at each node."""
    table, nodes = curve.table, curve.table.shape[1]
    for i in range(nodes):
        mean = 0.0
        for j in range(nodes):
            table[_ROOT + i, j] = _bell((table[_CENTRE, i] - table[_CENTRE, j]) / curve.width)
            mean += table[_DEPTH, j] * table[_ROOT + i, j]
        table[_WHITE, i] = log(table[_DEPTH, i] / mean) if curve.logarithmic else table[_DEPTH, i]


@inlined
def _solve(table: Array) -> bool:
    """By Cholesky, in place: a call to LAPACK would cost more than the rest of the likelihood."""
    nodes = table.shape[1]
    for i in range(nodes):
        for j in range(i + 1):
            rest = table[_ROOT + i, j]
            for k in range(j):
                rest -= table[_ROOT + i, k] * table[_ROOT + j, k]
            if j == i and rest < _SMALLEST_PIVOT:
                return False
            table[_ROOT + i, j] = sqrt(rest) if j == i else rest / table[_ROOT + j, j]
        for k in range(i):
            table[_WHITE, i] -= table[_ROOT + i, k] * table[_WHITE, k]
        table[_WHITE, i] /= table[_ROOT + i, i]
    for i in range(nodes - 1, -1, -1):
        rest = table[_WHITE, i]
        for k in range(i + 1, nodes):
            rest -= table[_ROOT + k, i] * table[_WEIGHT, k]
        table[_WEIGHT, i] = rest / table[_ROOT + i, i]
    return True


@inlined
def _bell(z: float) -> float:
    return exp(-z * z / 2) if z * z < 2 * _NEGLIGIBLE_EXPONENT else 0.0


@inlined
def depth_at(curve: Curve, x: float, t: float) -> tuple[float, float]:
    """The depth and its derivative by x."""
    table, inverse_width = curve.table, 1 / curve.width
    position = x if curve.logarithmic else t
    mean = mean_slope = process = process_slope = 0.0
    for node in range(table.shape[1]):
        z = (position - table[_CENTRE, node]) * inverse_width
        bell = _bell(z)
        mean += table[_DEPTH, node] * bell
        mean_slope -= table[_DEPTH, node] * bell * z
        process += table[_WEIGHT, node] * bell
        process_slope -= table[_WEIGHT, node] * bell * z
    if not curve.logarithmic:
        return process, process_slope * t * inverse_width
    factor = 1 + process if abs(process) < 1e-6 else exp(min(process, _LARGEST_EXPONENT))
    return mean * factor, (mean_slope + mean * process_slope) * factor * inverse_width


@inlined
def deepest(curve: Curve) -> float:
    """The greatest depth at a node."""
    depth = 0.0
    for node in range(curve.table.shape[1]):
        depth = max(depth, curve.table[_DEPTH, node])
    return depth


@inlined
def window(curve: Curve, first: int, reach: float) -> tuple[float, float, float, int]:
    """The stretch of x within `reach` widths of node `first` and of the nodes chained to it.

    Returns its ends, the finest scale in x that the curve can have there, and the next node.
    """
    table, margin = curve.table, reach * curve.width
    last, norm2 = first, table[_WHITE, first] ** 2
    while (
        last + 1 < table.shape[1] and table[_CENTRE, last + 1] - table[_CENTRE, last] < 2 * margin
    ):
        last += 1
        norm2 += table[_WHITE, last] ** 2
    start, end = table[_CENTRE, first] - margin, table[_CENTRE, last] + margin
    if curve.logarithmic:
        # √3 times the process's norm bounds its curvature, which narrows the exponential.
        return start, end, curve.width / sqrt(1 + sqrt(3 * norm2)), last + 1
    start = max(start, _EARLIEST_OVER_WIDTH * curve.width)
    return log(start), log(end), curve.width / end, last + 1
