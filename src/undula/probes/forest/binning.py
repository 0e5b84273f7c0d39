"""From the simulations' modes to a measurement's bins."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.linalg import block_diag

from undula.arrays import Array
from undula.errors import UndulaError


def averaging_matrix(k_skm: Array, edges_skm: Array) -> Array:
    """Shape (bins, k). It averages the line through the modes' power over each bin, in k."""
    if edges_skm.min() < k_skm[0] or edges_skm.max() > k_skm[-1]:
        raise UndulaError(
            f"the data span {edges_skm.min():.4g} to {edges_skm.max():.4g} s/km, and the "
            f"simulations only {k_skm[0]:.4g} to {k_skm[-1]:.4g}"
        )
    integral = make_interp_spline(k_skm, np.eye(len(k_skm)), k=1).antiderivative()
    lower, upper = edges_skm.T
    return (integral(upper) - integral(lower)) / (upper - lower)[:, None]


def binned_covariance(fractional: Array, matrices: Sequence[Array], typical_power: Array) -> Array:
    """A fractional covariance of shape (z, k, z, k), as a matrix between all the redshifts' bins.

    A mode counts by its share of its bin's power, which hardly depends on the model.
    """
    weighted = [matrix * power for matrix, power in zip(matrices, typical_power, strict=True)]
    shares = block_diag(*(part / part.sum(axis=1, keepdims=True) for part in weighted))
    return shares @ fractional.reshape(shares.shape[1], -1) @ shares.T
