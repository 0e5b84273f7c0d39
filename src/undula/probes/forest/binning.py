"""From the simulations' modes and redshifts to a measurement's bins."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import make_interp_spline

from undula.arrays import Array
from undula.errors import UndulaError
from undula.probes.forest.measurement import RedshiftBin

_SAME_Z = 1e-6


def averaging_matrix(k_skm: Array, edges_skm: Array) -> Array:
    """Shape (bins, k). It averages the line through the modes' power over each bin, in k."""
    if edges_skm.min() < k_skm[0] or edges_skm.max() > k_skm[-1]:
        raise UndulaError(
            f"the data's bins span {edges_skm.min():.4g} to {edges_skm.max():.4g} s/km, and the "
            f"simulations only {k_skm[0]:.4g} to {k_skm[-1]:.4g}: cut them with k_min_skm and "
            "k_max_skm"
        )
    integral = make_interp_spline(k_skm, np.eye(len(k_skm)), k=1).antiderivative()
    lower, upper = edges_skm.T
    return (integral(upper) - integral(lower)) / (upper - lower)[:, None]


class Binning:
    """A part's ln P is a weighted sum over one or two of the simulations' redshifts.

    `levels` has, for each part, those redshifts' indices with their weights and averaging matrices.
    """

    def __init__(self, data: Sequence[RedshiftBin], redshifts: Array, k_skm: Array) -> None:
        self._k_skm = k_skm
        self.levels = [
            [
                (i, weight, averaging_matrix(k_skm[i], part.k_edges_skm))
                for i, weight in _neighbours(part.z, redshifts)
            ]
            for part in data
        ]

    def covariance(self, fractional: Array, typical_power: Array) -> Array:
        """A fractional covariance of shape (z, k, z, k), as a matrix between all the bins.

        A mode counts by its share of its bin's power, which hardly depends on the model.
        """
        blocks = []
        for levels in self.levels:
            blocks.append(block := np.zeros((len(levels[0][2]), *self._k_skm.shape)))
            for i, weight, average in levels:
                shares = average * typical_power[i]
                block[:, i] = weight * shares / shares.sum(axis=1, keepdims=True)
        shares = np.concatenate(blocks).reshape(-1, self._k_skm.size)
        return shares @ fractional.reshape(self._k_skm.size, -1) @ shares.T


def _neighbours(z: float, redshifts: Array) -> list[tuple[int, float]]:
    """The nearer first. `redshifts` fall."""
    if not redshifts[-1] - _SAME_Z <= z <= redshifts[0] + _SAME_Z:
        raise UndulaError(
            f"the data have z = {z:g}, and the simulations span only {redshifts[-1]:g} to "
            f"{redshifts[0]:g}: cut them with z_min and z_max"
        )
    below, share = divmod(float(np.interp(-z, -redshifts, np.arange(len(redshifts)))), 1)
    both = [(int(below), 1 - share), (int(below) + 1, share)]
    return sorted((each for each in both if each[1] > _SAME_Z), key=lambda each: -each[1])
