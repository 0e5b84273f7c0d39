"""Planck 2018 below ℓ = 30, where the likelihood is skewed."""

import numpy as np
from scipy.optimize.elementwise import find_root
from scipy.special import ndtr

from undula.arrays import Array
from undula.cosmology.cmb import LMAX
from undula.files import public_data
from undula.probes.cmb import plik
from undula.probes.cmb.measurements import LogNormal, single_multipoles, window_rows

_COMPRESSED = {"TT": "lognormal_fit_2bins_TT.txt", "EE": "lognormal_fit_3bins_EE.txt"}


def single_temperature_multipoles() -> LogNormal:
    """For each ℓ, the offset log-normal with the published peak and shortest 68% interval."""
    ell, peak, below, above = plik.multipoles("TT")[:, : plik.FIRST_MULTIPOLE - 2]
    # The interval's ends have equal density, so they are symmetric in ln(D_ℓ − offset).
    height, half_width = below * above / (above - below), np.log(above / below)
    sigma = find_root(_excess_mass, (half_width / 10, 2 * half_width), args=(half_width,)).x
    return LogNormal(single_multipoles("TT", ell.astype(int)), peak - height, np.log(height), sigma)


def compressed(spectrum: str) -> LogNormal:
    """Prince & Dunkley's log-normal bins in the mean D_ℓ."""
    table = np.loadtxt(public_data.path(f"planck2018_lowl_compressed/{_COMPRESSED[spectrum]}"))
    first, last, mu, sigma, *offset = table.T
    ell = np.arange(LMAX + 1)
    inside = (ell >= first[:, None]) & (ell <= last[:, None])
    windows = window_rows(spectrum, inside / inside.sum(axis=1, keepdims=True))
    return LogNormal(windows, offset[0] if offset else np.zeros_like(mu), mu - sigma**2, sigma)


def _excess_mass(sigma: Array, half_width: Array) -> Array:
    mass = ndtr(half_width / sigma - sigma) - ndtr(-half_width / sigma - sigma)
    return mass - (ndtr(1) - ndtr(-1))
