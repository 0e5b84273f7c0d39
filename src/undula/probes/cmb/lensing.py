"""Planck 2018's reconstruction of the lensing potential."""

import numpy as np

from undula.arrays import Array
from undula.cosmology.cmb import LMAX
from undula.files import public_data
from undula.probes.cmb.measurements import Gaussian, window_rows

_STEM = "planck2018_lensing/smicadx12_Dec5_ftl_mv2_ndclpp_p_teb_consext8"
_CORRECTION_COLUMNS = ("TT", "EE", "TE", "PP")


def lensing() -> Gaussian:
    """Nine band powers, with the estimator's linear dependence on the CMB's own spectra."""
    measured = _table("bandpowers.dat")[:, 4] + _table("lensing_fiducial_correction.dat")[:, 1]
    windows = window_rows("PP", _windows("window", len(measured))[0])
    corrections = _windows("lens_delta_window", len(measured))
    for spectrum, weights in zip(_CORRECTION_COLUMNS, corrections, strict=True):
        windows += window_rows(spectrum, weights)
    return Gaussian.with_covariance(windows, measured, _table("cov.dat"))


def _windows(folder: str, bins: int) -> Array:
    """Shape (columns, bins, ℓ)."""
    tables = [_table(f"{folder}/window{number}.dat") for number in range(1, bins + 1)]
    weights = np.zeros((tables[0].shape[1] - 1, bins, LMAX + 1))
    for row, table in enumerate(tables):
        weights[:, row, table[:, 0].astype(int)] = table[:, 1:].T
    return weights


def _table(name: str) -> Array:
    return np.loadtxt(public_data.path(f"{_STEM}_{name}"))
