"""Planck 2018 from ℓ = 30: plik-lite's bins, and the multipoles within them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import sparse
from scipy.io import FortranFile
from scipy.linalg import cholesky_banded, qr, solve_banded

from undula.arrays import Array
from undula.cosmology.cmb import LMAX
from undula.files import public_data
from undula.probes.cmb.measurements import Gaussian, single_multipoles, window_rows

FIRST_MULTIPOLE = 30
_BINS = {"TT": slice(0, 215), "TE": slice(215, 414), "EE": slice(414, 613)}

# The Galactic mask is nearly even in latitude, so it couples multipoles of the same parity.
# These are the correlations of the published residuals at Δℓ = 1 to 4.
_CORRELATIONS = {
    "TT": (0, -0.11, 0, -0.04),
    "TE": (0, -0.11, 0, -0.04),
    "EE": (0, -0.16, 0, -0.04),
}


def plik_lite(spectra: Sequence[str]) -> Gaussian:
    """Bin averages of C_ℓ, with foregrounds marginalised and their exact covariance."""
    rows = np.concatenate([np.arange(_BINS[name].start, _BINS[name].stop) for name in spectra])
    windows = sparse.vstack([window_rows(name, bin_weights(name)) for name in spectra]).tocsr()
    measured = np.concatenate([binned_spectrum(name)[1] for name in spectra])
    return Gaussian.with_covariance(windows, measured, _covariance()[np.ix_(rows, rows)])


def within_bins(spectrum: str) -> Gaussian:
    """What the single multipoles add, given their bin averages: those plik-lite has counted."""
    ell, measured, error, _ = multipoles(spectrum)[:, FIRST_MULTIPOLE - 2 :]
    ell = ell.astype(int)
    bands = np.outer([1, *_CORRELATIONS[spectrum]], np.ones(len(ell)))
    root = cholesky_banded(bands, lower=True)
    lower = sparse.dia_array((root, -np.arange(len(root))), shape=(len(ell), len(ell)))
    averages, _ = qr(lower.T @ (bin_weights(spectrum)[:, ell] * error).T, mode="economic")

    def whiten(residuals: Array) -> Array:
        white = solve_banded((len(root) - 1, 0), root, residuals / error[:, None])
        return white - averages @ (averages.T @ white)

    count = len(ell) - averages.shape[1]
    return Gaussian(single_multipoles(spectrum, ell), measured, whiten, count)


def multipoles(spectrum: str) -> Array:
    """The rows ℓ, D_ℓ, lower error and upper error, from ℓ = 2."""
    name = f"planck2018_spectra/COM_PowerSpect_CMB-{spectrum}-full_R3.01.txt"
    return np.loadtxt(public_data.path(name)).T


def binned_spectrum(spectrum: str) -> Array:
    """The rows ℓ, C_ℓ and its error."""
    return _table(f"cl_cmb_plik_v22_{spectrum}.dat").T


def bin_weights(spectrum: str) -> Array:
    """From D_ℓ to the bins' averages of C_ℓ. Shape (bins, ℓ)."""
    count = _BINS[spectrum].stop - _BINS[spectrum].start
    first, last = (_table(name)[:count, None] for name in ("blmin.dat", "blmax.dat"))
    ell = np.arange(FIRST_MULTIPOLE, LMAX + 1)
    index = ell - FIRST_MULTIPOLE
    weights = _table("bweight.dat")[index] * 2 * np.pi / (ell * (ell + 1))
    return np.pad(((index >= first) & (index <= last)) * weights, ((0, 0), (FIRST_MULTIPOLE, 0)))


def _covariance() -> Array:
    with FortranFile(public_data.path("planck2018_plik_lite/c_matrix_plik_v22.dat")) as file:
        triangle = np.tril(file.read_reals(float).reshape(_BINS["EE"].stop, -1))
    return triangle + np.tril(triangle, -1).T


@cache
def _table(name: str) -> Array:
    return np.loadtxt(public_data.path(f"planck2018_plik_lite/{name}"))
