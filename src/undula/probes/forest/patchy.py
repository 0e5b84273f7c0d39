"""Patchy reionization, as a factor on the flux power (Molaro et al. 2022, arXiv:2109.06897)."""

import numpy as np
from numpy.polynomial import polynomial

from undula.arrays import Array

END_REDSHIFTS = (5.3, 6.3)
DATA_REDSHIFTS = (4.15, 5.15)
"""Where every end of reionization stays within 0.1 of their table."""

# Our fit to their table 2, within 1.5%: powers of log₁₀ k + 1.5 down, and of z − 4.75 across.
_FIT = np.array(
    [
        [1.0136, 0.0301, 0.0238],
        [-0.1093, 0.0401, -0.0142],
        [-0.2917, 0.0289, -0.0063],
        [0.0843, -0.3120, -0.1065],
        [0.6701, -0.3344, -0.1658],
        [-0.1383, 0.3004, 0.0817],
        [-0.4839, 0.4501, 0.1631],
    ]
)


def patchy_ratio(k_skm: Array, z: Array, z_end: Array) -> Array:
    """Shape (points, bins), for bins at `k_skm` and `z`, and each point's end of reionization."""
    by_z = polynomial.polyval(np.clip(np.log10(k_skm), -2.4, -0.7) + 1.5, _FIT)
    effective_z = z - 0.390 * z_end[:, None] + 2.31
    return polynomial.polyval(effective_z - 4.75, by_z, tensor=False)
