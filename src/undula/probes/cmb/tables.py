"""A feature's scalar products, from tables of its expansion's. The likelihood's hot loop."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from undula.arrays import Array
from undula.features.primordial import Coefficients
from undula.kernels import inlined, kernel
from undula.probes.cmb.compression import Compressed
from undula.probes.cmb.smooth import tilt_terms

_POWERS = np.arange(5)
# Below each of these |n_s − baseline|, one power fewer keeps a feature's χ² to 1 part in 2000.
_ENOUGH = (0.003, 0.015, 0.04)
_LANES = 16


class Products(NamedTuple):
    """Of a feature's whitened signal: with itself, with the data, and `linear_kernel`'s rows."""

    own: Array
    with_data: Array
    linear: Array


@dataclass(frozen=True)
class Tables:
    """`Products` of the basis functions, for each power of the tilt.

    The product of functions a and b, which must be in one block, is `own[power, offsets[a] + b]`.
    """

    own: Array
    offsets: Array
    with_data: Array
    linear: Array

    def products(self, coefficients: Coefficients, tilt: Array, sky: Array) -> Products:
        runs, values, _ = coefficients
        tables = self.own, self.offsets, self.with_data, self.linear
        return Products(*_contract(runs, values, tilt, sky, *tables))


def tabulate(blocks: list[Array], compressed: Compressed) -> Tables:
    own = [_own_products(block, compressed) for block in blocks]
    sizes = np.array([len(block) for block in blocks])
    row_starts = np.cumsum([0, *np.repeat(sizes, sizes)])[:-1]
    padding = np.zeros((len(_POWERS), _LANES), np.float32)
    linear = np.pad(
        compressed.linear_kernel, ((0, -len(compressed.linear_kernel) % _LANES), (0, 0))
    )
    return Tables(
        own=np.hstack([*own, padding]),
        offsets=row_starts - np.repeat(np.cumsum(sizes) - sizes, sizes),
        with_data=data_products(blocks, compressed, compressed.data[None]),
        linear=_tilted(np.vstack(blocks), linear, compressed.k_mpc),
    )


def data_products(blocks: list[Array], compressed: Compressed, skies: Array) -> Array:
    """Shape (skies, powers, functions)."""
    rows = skies.astype(np.float32) @ compressed.kernel
    return _tilted(np.vstack(blocks), rows, compressed.k_mpc).transpose(2, 0, 1).copy()


def _tilted(basis: Array, rows: Array, k_mpc: Array) -> Array:
    """Shape (powers, functions, rows)."""
    transposed = rows.astype(np.float32).T
    terms = tilt_terms(k_mpc, _POWERS)
    return np.array([(basis * term).astype(np.float32) @ transposed for term in terms])


def _own_products(block: Array, compressed: Compressed) -> Array:
    # A deep, wide dip's χ² is a millionth of its terms, so the sums need double precision.
    signals = _tilted(block, compressed.kernel, compressed.k_mpc).astype(float)
    products = []
    for power in _POWERS:
        half = sum(
            (0.5 if 2 * i == power else 1) * (signals[i] @ signals[power - i].T)
            for i in range(power // 2 + 1)
        )
        products.append(np.ravel(half + np.transpose(half)))
    return np.array(products, np.float32)


@kernel
def _contract(
    runs: Array,
    values: Array,
    tilt: Array,
    sky: Array,
    own: Array,
    offsets: Array,
    with_data: Array,
    linear: Array,
) -> tuple[Array, Array, Array]:
    count, width = len(runs), linear.shape[2]
    out = np.zeros(count), np.zeros(count), np.zeros((count, width), np.float32)
    column = np.empty(len(offsets) + _LANES, np.float32)
    for point in range(count):
        powers, factor = 2, 1.0
        for limit in _ENOUGH:
            powers += abs(tilt[point]) > limit
        for power in range(powers):
            out[0][point] += factor * _quadratic(runs, point, values, own, power, offsets, column)
            for run in range(runs.shape[1]):
                first, size, start = _run(runs, point, run)
                for i in range(size):
                    value = np.float32(factor * values[start + i])
                    out[1][point] += value * with_data[sky[point], power, first + i]
                    for j in range(np.uint64(width)):
                        out[2][point, j] += value * linear[power, first + i, j]
            factor *= tilt[point]
    return out


@inlined
def _run(runs: Array, point: int, run: int) -> tuple[int, int, int]:
    return runs[point, run, 0], runs[point, run, 1], runs[point, run, 2]


@inlined
def _quadratic(
    runs: Array, point: int, values: Array, own: Array, power: int, offsets: Array, column: Array
) -> float:
    """The form cᵀ G c, visiting each pair of runs once."""
    total = 0.0
    for run in range(runs.shape[1]):
        first, size, start = _run(runs, point, run)
        # Whole vectors are faster than a remainder. What lies beyond the run is never used.
        padded = np.uint64((size + _LANES - 1) // _LANES * _LANES)
        for j in range(padded):
            column[j] = 0
        for other in range(run + 1 if size else 0):
            other_first, other_size, other_start = _run(runs, point, other)
            for i in range(other_size):
                value = np.float32(1 if other == run else 2) * values[other_start + i]
                row = np.uint64(offsets[other_first + i] + first)
                for j in range(padded):
                    column[j] += value * own[power, row + j]
        for i in range(size):
            total += values[start + i] * column[i]
    return total
