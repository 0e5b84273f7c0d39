"""A Gaussian whose covariance depends on the model, for many models at once."""

import numpy as np

from undula.arrays import Array
from undula.kernels import kernel, u64

_LANES = 32
# Beyond this the lanes' matrices no longer fit in a processor's cache.
_MOST_BINS_IN_LANES = 180


def chi2_and_log_det(residual: Array, fixed: Array, fractional: Array, scales: Array) -> Array:
    """Shape (2, points), from residuals of shape (points, bins).

    A point's covariance is `fixed`, plus each of `fractional` times the outer product of its row
    in that one of `scales`, which has shape (terms, points, bins).
    """
    points, bins = residual.shape
    if bins > _MOST_BINS_IN_LANES:
        pairs = zip(residual, scales.swapaxes(0, 1), strict=True)
        return np.transpose([_by_lapack(row, fixed, fractional, own) for row, own in pairs])
    # The last point fills the spare lanes.
    order = np.minimum(np.arange(points + -points % _LANES), points - 1).reshape(-1, _LANES)
    rows = np.concatenate([scales, residual[None]])[:, order].transpose(1, 0, 3, 2).copy()
    root = np.empty((bins + 1, bins, _LANES))
    return _factorize(rows, fixed, fractional, root).reshape(2, -1)[:, :points]


def _by_lapack(residual: Array, fixed: Array, fractional: Array, scales: Array) -> list[float]:
    root = np.linalg.cholesky(_bordered(residual, fixed, fractional, scales))
    return [np.square(root[-1, :-1]).sum(), 2 * np.log(np.diag(root)[:-1]).sum()]


@kernel
def _bordered(residual: Array, fixed: Array, fractional: Array, scales: Array) -> Array:
    """The lower triangle of one point's covariance, with its residual as one more row."""
    bins = len(fixed)
    matrix = np.zeros((bins + 1, bins + 1))
    for i in range(bins):
        for j in range(i + 1):
            matrix[i, j] = fixed[i, j]
        for term in range(len(fractional)):
            for j in range(i + 1):
                matrix[i, j] += fractional[term, i, j] * scales[term, i] * scales[term, j]
    matrix[bins, :bins], matrix[bins, bins] = residual, 1e300
    return matrix


@kernel
def _factorize(rows: Array, fixed: Array, fractional: Array, root: Array) -> Array:
    """Cholesky's method, with a point in each vector lane: twice LAPACK's rate or more, at 48 bins.

    The residual goes along as one more row of the matrix, which whitens it.
    """
    bins, lanes = len(fixed), u64(root.shape[2])
    result = np.zeros((2, len(rows), lanes))
    entry, inverse = np.empty(lanes), np.empty(lanes)
    for batch, own in enumerate(rows):
        for j in range(bins):
            for i in range(j, bins + 1):
                for n in range(lanes):
                    entry[n] = fixed[i, j] if i < bins else own[-1, j, n]
                for term in range(len(fractional) if i < bins else 0):
                    share = fractional[term, i, j]
                    for n in range(lanes):
                        entry[n] += share * own[term, i, n] * own[term, j, n]
                for k in range(j):
                    for n in range(lanes):
                        entry[n] -= root[i, k, n] * root[j, k, n]
                if i == j:
                    for n in range(lanes):
                        inverse[n] = 1 / np.sqrt(entry[n])
                        result[1, batch, n] += np.log(entry[n])
                for n in range(lanes):
                    root[i, j, n] = entry[n] * inverse[n]
            for n in range(lanes):
                result[0, batch, n] += root[bins, j, n] ** 2
    return result
