"""Planck 2018 from ℓ = 30: plik-lite's bins, and the multipoles within them."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from scipy import sparse
from scipy.io import FortranFile
from scipy.linalg import cholesky_banded, qr
from scipy.sparse.linalg import spsolve_triangular

from undula.arrays import Array
from undula.cosmology.cmb import LMAX
from undula.files import public_data
from undula.probes.cmb.bands import Bands
from undula.probes.cmb.measurements import Gaussian, single_multipoles, window_rows

PLANCK = "planck"
FIRST_MULTIPOLE = 30
_BINS = {"TT": slice(0, 215), "TE": slice(215, 414), "EE": slice(414, 613)}

# The Galactic mask is nearly even in latitude, so it couples multipoles of the same parity.
# These are the correlations of the published residuals at Δℓ = 1 to 4.
_CORRELATIONS = {
    "TT": (0, -0.11, 0, -0.04),
    "TE": (0, -0.11, 0, -0.04),
    "EE": (0, -0.16, 0, -0.04),
}


def bands(spectra: Sequence[str], cuts: Mapping[str, int] | None = None) -> Bands:
    """Bin averages of C_ℓ, with foregrounds marginalised and their exact covariance.

    A spectrum named in `cuts` loses the bins that reach beyond that multipole.
    """
    kept = {name: _kept_bins(name, cuts) for name in spectra}
    rows = np.concatenate([np.arange(_BINS[name].start, _BINS[name].stop) for name in spectra])
    windows = sparse.vstack([window_rows(name, bin_weights(name)) for name in spectra]).tocsr()
    measured = np.concatenate([binned_spectrum(name)[1] for name in spectra])
    names = np.repeat(spectra, [len(each) for each in kept.values()])
    covariance, no_calibration = _covariance()[np.ix_(rows, rows)], np.zeros((len(rows), 0))
    whole = Bands(PLANCK, names, windows, measured, covariance, no_calibration)
    return whole.where(np.concatenate(list(kept.values())))


def within_bins(
    spectra: Sequence[str],
    cuts: Mapping[str, int] | None = None,
    *,
    cross_correlations: bool = False,
) -> Gaussian:
    """What the single multipoles add, given their bin averages: those plik-lite has counted."""
    weights = {name: bin_weights(name)[_kept_bins(name, cuts)] for name in spectra}
    tables = [multipoles(n)[:, np.flatnonzero(w.any(axis=0)) - 2] for n, w in weights.items()]
    ells = {name: table[0].astype(int) for name, table in zip(spectra, tables, strict=True)}
    _, measured, errors, _ = np.hstack(tables)
    bins = sparse.block_diag([sparse.csr_array(weights[n][:, ell]) for n, ell in ells.items()])

    @cache
    def factors() -> tuple[sparse.csr_array, Array]:
        root = _root_across_multipoles(ells)
        if cross_correlations:
            root = _root_across_spectra(ells) @ root
        return root, qr((root.T @ (bins * errors).T).toarray(), mode="economic")[0]

    def whiten(residuals: Array) -> Array:
        root, averages = factors()
        white = spsolve_triangular(root, residuals / errors[:, None])
        return white - averages @ (averages.T @ white)

    windows = sparse.vstack([single_multipoles(name, ell) for name, ell in ells.items()]).tocsr()
    return Gaussian(windows, measured, whiten, len(measured) - bins.shape[0])


def _kept_bins(spectrum: str, cuts: Mapping[str, int] | None) -> Array:
    last = (cuts or {}).get(spectrum, LMAX)
    return bin_weights(spectrum)[:, last + 1 :].sum(axis=1) == 0


def _root_across_multipoles(ells: Mapping[str, Array]) -> sparse.csr_array:
    blocks = []
    for name, ell in ells.items():
        root = cholesky_banded(np.outer([1, *_CORRELATIONS[name]], np.ones(len(ell))), lower=True)
        blocks.append(sparse.dia_array((root, -np.arange(len(root))), shape=(len(ell),) * 2))
    return sparse.block_diag(blocks).tocsr()


def _root_across_spectra(ells: Mapping[str, Array]) -> sparse.csr_array:
    """At each ℓ, the spectra are taken to be as correlated as plik-lite's bins are there."""
    covariance, centres = _covariance(), binned_spectrum("EE")[0]
    rows = np.array([_BINS[name].start + np.arange(len(centres)) for name in ells]).T
    binned = covariance[rows[:, :, None], rows[:, None]]
    errors = np.sqrt(np.diag(covariance))[rows]
    roots = np.linalg.cholesky(binned / (errors[:, :, None] * errors[:, None]))
    blocks = [
        [
            sparse.diags_array(
                np.interp(min(one, other, key=len), centres, roots[:, i, j]),
                shape=(len(one), len(other)),
            )
            for j, other in enumerate(ells.values())
        ]
        for i, one in enumerate(ells.values())
    ]
    return sparse.block_array(blocks).tocsr()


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
