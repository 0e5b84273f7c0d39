"""The two shapes that a CMB likelihood takes here. Both see the spectra through linear windows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular

from undula.arrays import Array
from undula.cosmology.cmb import LMAX, SPECTRA


@dataclass(frozen=True)
class Gaussian:
    """Measurements with Gaussian errors. `whiten` maps columns of residuals to unit variance."""

    windows: sparse.csr_array
    measured: Array
    whiten: Callable[[Array], Array]
    count: int

    @classmethod
    def with_covariance(cls, windows: sparse.csr_array, measured: Array, covariance: Array) -> Self:
        root = cholesky(covariance, lower=True)
        return cls(
            windows, measured, lambda rows: solve_triangular(root, rows, lower=True), len(measured)
        )

    def chi2(self, spectra: Array) -> float:
        residuals = self.measured - self.windows @ spectra.ravel()
        return float(np.sum(self.whiten(residuals[:, None]) ** 2))


@dataclass(frozen=True)
class LogNormal:
    """Independent band powers y, each with ln(y − offset) normal about `log_peak`."""

    windows: sparse.csr_array
    offset: Array
    log_peak: Array
    sigma: Array

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        none = window_rows("TT", np.zeros((0, LMAX + 1)))
        columns = [[part.offset, part.log_peak, part.sigma] for part in parts]
        return cls(
            sparse.vstack([none, *(part.windows for part in parts)]).tocsr(),
            *np.hstack([np.zeros((3, 0)), *columns]),
        )

    @property
    def count(self) -> int:
        return len(self.sigma)

    @property
    def log_normalisation(self) -> float:
        """ln L + χ²/2, where L is a density in y."""
        peak = np.log(self.sigma * np.sqrt(2 * np.pi)) + self.log_peak + self.sigma**2 / 2
        return -float(np.sum(peak))

    def pulls(self, band_powers: Array, log_peak: Array) -> Array:
        """Deviations in units of sigma. Below the offset they are huge, yet finite."""
        return (np.log(np.maximum(band_powers - self.offset, 1e-30)) - log_peak) / self.sigma

    def chi2(self, spectra: Array) -> float:
        return float(np.sum(self.pulls(self.windows @ spectra.ravel(), self.log_peak) ** 2))


Measurements = Gaussian | LogNormal


def window_rows(spectrum: str, weights: Array | sparse.csr_array) -> sparse.csr_array:
    """Weights on one spectrum, from ℓ = 0, as rows that act on all four spectra laid end to end."""
    entries = sparse.coo_array(weights)
    columns = entries.col + SPECTRA.index(spectrum) * (LMAX + 1)
    shape = (entries.shape[0], len(SPECTRA) * (LMAX + 1))
    return sparse.csr_array((entries.data, (entries.row, columns)), shape=shape)


def single_multipoles(spectrum: str, ell: Array) -> sparse.csr_array:
    return window_rows(spectrum, sparse.eye_array(LMAX + 1, format="csr")[ell])
