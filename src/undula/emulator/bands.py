"""How much linear power a feature leaves in a few broad bands of k.

The flux power responds almost linearly to these numbers, so they carry the emulator's trend.
"""

from functools import cache

import numpy as np

from undula.arrays import Array, Points
from undula.emulator.shapes import floored_log, windows
from undula.features.base import LateFeature
from undula.features.dao import DarkAcousticOscillations

_CENTERS_HMPC = np.geomspace(0.7, 25, 8)
_WIDTH_LN_K = 0.33
_LN_K_PEAK = np.linspace(np.log(0.01), np.log(1000), 400)
_K_HMPC = np.geomspace(0.15, 120, 300)
_DAO = DarkAcousticOscillations()


def band_powers(feature: LateFeature, points: Points) -> Array:
    """Shape (points, bands). Zero for ΛCDM, and about the logarithm of the ratio to it."""
    if feature == _DAO:
        change = _tabulated_change(points)
    else:
        change = (feature.transfer(_K_HMPC, points) ** 2 - 1) @ _windows(_K_HMPC)
    return floored_log(change)


def _windows(k_hmpc: Array) -> Array:
    return windows(k_hmpc, _CENTERS_HMPC, _WIDTH_LN_K)


def _tabulated_change(points: Points) -> Array:
    """Integrating would take longer than all the rest of a likelihood call."""
    position = np.interp(np.log(points["k_peak"]), _LN_K_PEAK, np.arange(len(_LN_K_PEAK)))
    node = np.minimum(position.astype(int), len(_LN_K_PEAK) - 2)
    share = (position - node)[:, None, None]
    integrals = (1 - share) * _table()[node] + share * _table()[node + 1]
    f, fa = points["f"], points["f"] * points["A"]
    terms = np.column_stack([2 * f, 2 * fa, f * f, 2 * f * fa, fa * fa])
    return np.einsum("nt,ntb->nb", terms, integrals)


@cache
def _table() -> Array:
    """T = 1 + f S + f A W, so each band's mean of T² − 1 is five integrals at each k_peak."""
    k_peak, one = np.exp(_LN_K_PEAK), np.ones(len(_LN_K_PEAK))
    k_hmpc = np.geomspace(_K_HMPC[0], _K_HMPC[-1], 4 * len(_K_HMPC))
    smooth = _DAO.transfer(k_hmpc, {"f": one, "k_peak": k_peak, "A": 0 * one}) - 1
    wave = _DAO.transfer(k_hmpc, {"f": one, "k_peak": k_peak, "A": one}) - 1 - smooth
    return np.stack([smooth, wave, smooth**2, smooth * wave, wave**2], axis=1) @ _windows(k_hmpc)
