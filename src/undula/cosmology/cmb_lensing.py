"""The change of the lensed spectra, to first order in those of the unlensed ones and the potential.

This is the correlation-function method (Lewis & Challinor 2006, section 9), at all angles. CAMB
stops at π/32, which is enough for smooth spectra. But an oscillation sin(2kτ) is a spike in the
correlation function at the angle 2|τ|/χ, which passes that limit at |τ| ≈ 600 Mpc.
"""

from collections.abc import Callable
from functools import cache, partial
from math import comb, sqrt

import numpy as np
from scipy.special import roots_legendre

from undula.arrays import Array

_ANGLES_PER_MULTIPOLE = 1.15
# Each correlation function's spins, its spectrum's row, and its share of that lensed spectrum.
_CORRELATIONS = (((0, 0), 0, 1.0), ((2, 0), 1, 1.0), ((2, 2), 2, 0.5), ((2, -2), 2, 0.5))


def lensed_changes(unlensed: Array, changes: Array) -> Array:
    """`unlensed` has shape (4, ℓ) and `changes` (4, ℓ, n): see `undula.cosmology.cmb`."""
    ell = np.arange(unlensed.shape[1], dtype=np.float32)
    laplacian = ell * (ell + 1)
    cosines, weights = roots_legendre(int(_ANGLES_PER_MULTIPOLE * len(ell)) + 50)
    d = cache(partial(wigner_d, cosines, len(ell)))
    to_correlation = (2 * ell + 1) / (2 * np.maximum(laplacian, 1))
    # The variance σ² of the difference of two deflections, and its anisotropic part C_gl,2.
    moments = (1 - d(1, 1)) * to_correlation, d(1, -1) * to_correlation
    variance, anisotropy = (moment @ unlensed[3].astype(np.float32) for moment in moments)
    variance_change, anisotropy_change = (moment @ changes[3] for moment in moments)
    exponent, z = np.outer(variance, -laplacian / 2), np.outer(anisotropy, laplacian / 2)
    damping = np.exp(exponent)
    lensed = changes.copy()
    for spins, row, share in _CORRELATIONS:
        terms, terms_by_z = _anisotropic_terms(d, *spins, z)
        added = (np.expm1(exponent) * d(*spins) + damping * terms) * to_correlation
        source = (unlensed[row] * to_correlation * laplacian / 2).astype(np.float32)
        correlation = added @ changes[row]
        correlation -= ((damping * (d(*spins) + terms)) @ source)[:, None] * variance_change
        correlation += ((damping * terms_by_z) @ source)[:, None] * anisotropy_change
        back = d(*spins).T * (share * weights).astype(np.float32)
        lensed[row] += laplacian[:, None] * (back @ correlation)
    return lensed


def _anisotropic_terms(d: Callable[..., Array], m: int, n: int, z: Array) -> tuple[Array, Array]:
    """Σ I_j(z) d_{m+j, n−j} − d_{mn} to second order in z, and its derivative by z."""
    first = (d(m + 1, n - 1) + d(m - 1, n + 1)) / 2
    second = d(m, n) / 4 + (d(m + 2, n - 2) + d(m - 2, n + 2)) / 8
    return z * (first + z * second), first + 2 * z * second


def wigner_d(cosines: Array, size: int, m: int, n: int) -> Array:
    """d^ℓ_{mn} for even m − n, with shape (angles, ℓ), by recurrence in ℓ."""
    start, minus, plus = max(abs(m), abs(n)), abs(m - n), abs(m + n)
    values = np.zeros((size, len(cosines)), np.float32)
    previous = np.zeros_like(cosines)
    current = ((1 - cosines) / 2) ** (minus / 2) * ((1 + cosines) / 2) ** (plus / 2)
    current *= sqrt(comb(minus + plus, minus))

    def ladder(ell: int) -> float:
        return sqrt((ell**2 - m**2) * (ell**2 - n**2)) / max(ell, 1)

    for ell in range(start, size):
        values[ell] = current
        middle = (2 * ell + 1) * (cosines - m * n / max(ell * (ell + 1), 1))
        previous, current = current, (middle * current - ladder(ell) * previous) / ladder(ell + 1)
    return values.T
