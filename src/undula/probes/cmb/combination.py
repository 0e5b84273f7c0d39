"""Several experiments as one Gaussian likelihood, marginalised over what is smooth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag, svd

from undula.arrays import Array
from undula.cosmology.cmb import BASELINE, CALIBRATION_ERROR, calibrated
from undula.cosmology.cmb_response import response
from undula.cosmology.cmb_templates import background_slopes
from undula.probes.cmb.bands import Bands
from undula.probes.cmb.measurements import Gaussian
from undula.probes.cmb.shared_sky import joint_covariance

# About ten of Planck's standard deviations, so that the data decide. But they can hardly tell
# the optical depth or Planck's calibration from the amplitude, so those have Planck's own errors.
_BACKGROUND_WIDTHS = {
    "omega_b": 0.0015,
    "omega_c": 0.012,
    "theta_mc": 0.003,
    "log_A_s": 0.06,
    "tau_reio": 0.0074,
    "A_planck": CALIBRATION_ERROR,
}


@dataclass(frozen=True)
class Combination:
    """`experiments` share their sky. `others` are independent of them and of each other.

    The nuisances are each experiment's calibration and, with `shifts_background`, the ΛCDM
    parameters but n_s. They are linear about the baseline, with normal priors, so χ² at their
    best values, priors included, is also −2 ln L marginalised over them, up to a constant.
    """

    experiments: Sequence[Bands]
    others: Sequence[Gaussian]
    shifts_background: bool

    @cached_property
    def gaussian(self) -> Gaussian:
        """Nothing that needs CAMB is computed until this is first whitened."""
        parts: list[Bands | Gaussian] = [*self.experiments, *self.others]
        counts = [len(b.measured) for b in self.experiments] + [g.count for g in self.others]
        windows = sparse.vstack([part.windows for part in parts]).tocsr()
        measured = np.concatenate([part.measured for part in parts])
        return Gaussian(windows, measured, self._whiten, sum(counts))

    def residuals(self, spectra: Array) -> list[Array]:
        """Each experiment's bands, minus these spectra's with the nuisances that fit best."""
        residuals = self.gaussian.measured - self.gaussian.windows @ spectra.ravel()
        directions, sizes, mixing = self._nuisance_modes
        along = directions.T @ self._whiten_noise(residuals[:, None])[:, 0]
        residuals -= self._nuisances @ mixing.T @ (along * sizes / (1 + sizes**2))
        return np.split(residuals, np.cumsum([len(b.measured) for b in self.experiments]))[:-1]

    def _whiten(self, residuals: Array) -> Array:
        white, (directions, sizes, _) = self._whiten_noise(residuals), self._nuisance_modes
        return white - directions * (1 - 1 / np.hypot(1, sizes)) @ (directions.T @ white)

    def _whiten_noise(self, residuals: Array) -> Array:
        parts = [self._bands, *self.others]
        pieces = np.split(residuals, np.cumsum([len(part.measured) for part in parts[:-1]]))
        return np.vstack([part.whiten(piece) for part, piece in zip(parts, pieces, strict=True)])

    @cached_property
    def _bands(self) -> Gaussian:
        covariance = joint_covariance(self.experiments, self._baseline)
        rows = slice(len(covariance))
        windows, measured = self.gaussian.windows[rows], self.gaussian.measured[rows]
        return Gaussian.with_covariance(windows, measured, covariance)

    @cached_property
    def _nuisances(self) -> Array:
        """A column for each: how it moves the data at one standard deviation of its prior."""
        windows = self.gaussian.windows
        relative = block_diag(*(bands.calibration for bands in self.experiments))
        relative = np.pad(relative, ((0, windows.shape[0] - len(relative)), (0, 0)))
        columns = [relative * (windows @ self._baseline.ravel())[:, None]]
        if self.shifts_background:
            slopes = background_slopes()
            columns += [windows @ (slopes[n] * x).ravel() for n, x in _BACKGROUND_WIDTHS.items()]
        return np.column_stack(columns)

    @cached_property
    def _nuisance_modes(self) -> tuple[Array, Array, Array]:
        return svd(self._whiten_noise(self._nuisances), full_matrices=False)

    @cached_property
    def _baseline(self) -> Array:
        return calibrated(response().baseline, BASELINE.A_planck)
