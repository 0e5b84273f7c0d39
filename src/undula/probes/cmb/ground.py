"""ACT DR6 and SPT-3G 2018: band powers of the CMB alone, with foregrounds marginalised."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from undula.arrays import Array
from undula.cosmology.cmb import LMAX, SPECTRA
from undula.files import public_data
from undula.probes.cmb.bands import Bands
from undula.probes.cmb.measurements import window_rows

ACT, SPT = "act-dr6", "spt3g-2018"
# How many powers of the temperature's calibration, and of the polarization's, a spectrum has.
_CALIBRATION_POWERS = {"TT": (2, 0), "TE": (1, 1), "EE": (0, 2)}
# ACT's gain scales both. Its polarization efficiency is uniform from 0.9 to 1.1: this is as wide.
_ACT_GAIN, _ACT_EFFICIENCY = 0.003, 0.2 / 12**0.5
# Our speed over c, times the mean cosine from its direction to SPT's field.
_SPT_ABERRATION = -4.826e-4
# A band is used if less than this share of its window lies beyond the response.
_LARGEST_TAIL = 0.002


class Release(NamedTuple):
    """As published. `windows` has, for each spectrum, the shape (bands, ℓ) from ℓ = 0.

    `calibration_root` is a square root of the prior covariance of the maps' two calibrations.
    """

    windows: dict[str, Array]
    measured: Array
    covariance: Array
    calibration_root: Array


def bands(experiment: str, spectra: Sequence[str] = SPECTRA[:3]) -> Bands:
    """Those bands of these spectra that end within the response."""
    windows, measured, covariance, calibration_root = release(experiment)
    names = np.repeat(list(windows), [len(each) for each in windows.values()])
    tails = np.abs(np.vstack(list(windows.values()))[:, LMAX + 1 :]).sum(axis=1)
    rows = sparse.vstack([window_rows(name, _folded(each)) for name, each in windows.items()])
    calibration = np.array([_CALIBRATION_POWERS[name] for name in names]) @ calibration_root
    everything = Bands(experiment, names, rows.tocsr(), measured, covariance, calibration)
    return everything.where(np.isin(names, spectra) & (tails < _LARGEST_TAIL))


@cache
def release(experiment: str) -> Release:
    if experiment == ACT:
        return Release(
            _windows("act_dr6"),
            _table("act_dr6/ACT_DR6_CMB_only_bdp.txt"),
            _table("act_dr6/ACT_DR6_CMB_only_cov.txt"),
            np.array([[_ACT_GAIN, 0], [_ACT_GAIN, _ACT_EFFICIENCY]]),
        )
    return Release(
        {name: _with_aberration(each) for name, each in _windows("spt3g_2018").items()},
        _table("spt3g_2018/spt3g_2018_ttteee_bdp_lite.txt"),
        _table("spt3g_2018/spt3g_2018_ttteee_cov_lite.txt"),
        np.linalg.cholesky(_table("spt3g_2018/lite_cal_cov.txt")),
    )


def _windows(folder: str) -> dict[str, Array]:
    tables = {n: _table(f"{folder}/windows/{n}_lxl_window_functions.txt") for n in SPECTRA[:3]}
    return {name: np.pad(t[:, 1:].T, ((0, 0), (int(t[0, 0]), 0))) for name, t in tables.items()}


def _with_aberration(weights: Array) -> Array:
    """Windows that see C_ℓ − β cos θ · ℓ dC_ℓ/dℓ, by summing by parts."""
    ell = np.arange(weights.shape[1])
    to_d = np.maximum(ell * (ell + 1), 1)
    return weights + _SPT_ABERRATION * np.gradient(weights * ell * to_d, axis=1) / to_d


def _folded(weights: Array) -> Array:
    """A window's faint tail sees the last multipole in place of those beyond."""
    return np.column_stack([weights[:, :LMAX], weights[:, LMAX:].sum(axis=1)])


def _table(name: str) -> Array:
    return np.loadtxt(public_data.path(name))
