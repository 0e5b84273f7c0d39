"""Experiments that see the same sky share its cosmic variance."""

from collections.abc import Sequence

import numpy as np

from undula.arrays import Array
from undula.probes.cmb.bands import Bands
from undula.probes.cmb.ground import ACT, SPT
from undula.probes.cmb.plik import PLANCK

LAST_PLANCK_MULTIPOLES = {"TT": 1000, "TE": 600, "EE": 600}
"""Where ACT takes over from Planck, in the ACT collaboration's combination P-ACT."""

# The sky fraction that two fields share, over the product of their own. Both ground fields are
# taken to lie in Planck's, whose 0.6 is what its errors imply where TT is free of noise.
# ACT's spectra are of 10 000 deg², and 73% of SPT's field is north of δ = −60°, within its reach.
OVERLAPS = {
    frozenset([PLANCK, ACT]): 1 / 0.6,
    frozenset([PLANCK, SPT]): 1 / 0.6,
    frozenset([ACT, SPT]): 0.73 / 0.24,
}


def joint_covariance(experiments: Sequence[Bands], spectra: Array) -> Array:
    """Each experiment's own covariance, and between them that of a sky with these spectra."""

    def block(one: Bands, other: Bands) -> Array:
        if one is other:
            return one.covariance
        overlap = OVERLAPS[frozenset([one.experiment, other.experiment])]
        return overlap * _cosmic_variance(one, other, spectra)

    return np.block([[block(one, other) for other in experiments] for one in experiments])


def _cosmic_variance(one: Bands, other: Bands, spectra: Array) -> Array:
    """The covariance of two sets of bands on the whole sky, without noise."""
    power = dict(zip(("TT", "TE", "ET", "EE"), spectra[[0, 1, 1, 2]], strict=True))
    modes = 2 * np.arange(spectra.shape[1]) + 1
    left, right = one.weights, other.weights
    covariance = np.zeros((len(left), len(right)))
    for a, b in set(one.spectra):
        for c, d in set(other.spectra):
            rows, columns = one.spectra == a + b, other.spectra == c + d
            variance = (power[a + c] * power[b + d] + power[a + d] * power[b + c]) / modes
            covariance[np.ix_(rows, columns)] = left[rows] * variance @ right[columns].T
    return covariance
