"""One experiment's band powers of TT, TE and EE."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from undula.arrays import Array
from undula.cosmology.cmb import LMAX
from undula.probes.cmb.measurements import Gaussian


@dataclass(frozen=True)
class Bands:
    """Each array has a row for each band, and `spectra` says which spectrum the band is of.

    A column of `calibration` is the relative change of the bands when one calibration parameter
    moves by its prior's standard deviation. The columns are independent.
    """

    experiment: str
    spectra: Array
    windows: sparse.csr_array
    measured: Array
    covariance: Array
    calibration: Array

    @property
    def gaussian(self) -> Gaussian:
        """Alone, and at a fixed calibration."""
        return Gaussian.with_covariance(self.windows, self.measured, self.covariance)

    @property
    def weights(self) -> Array:
        """Each band's window on its own spectrum. Shape (bands, ℓ)."""
        return self.windows.toarray().reshape(len(self.measured), -1, LMAX + 1).sum(axis=1)

    @property
    def centres(self) -> Array:
        return self.weights @ np.arange(LMAX + 1) / self.weights.sum(axis=1)

    def where(self, kept: Array) -> Self:
        return replace(
            self,
            spectra=self.spectra[kept],
            windows=self.windows[kept],
            measured=self.measured[kept],
            covariance=self.covariance[np.ix_(kept, kept)],
            calibration=self.calibration[kept],
        )
