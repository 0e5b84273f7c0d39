"""Whether the response samples k finely enough for a feature."""

import numpy as np

from undula.arrays import Array, Points, count, select
from undula.errors import UndulaError
from undula.features.base import PrimordialFeature
from undula.probes.cmb.compression import Compressed

# The transfer functions' squares oscillate as cos(2kη₀), and share the grid with the feature.
_HORIZON_MPC = 14_200.0
_NEGLIGIBLE_CHI2 = 1e-3
# A difference over this share of the grid's step sees any frequency that the grid could alias.
_NUDGE = 0.02


def refuse_unresolved(feature: PrimordialFeature, points: Points, compressed: Compressed) -> None:
    """Raise if a feature is negative in power, or oscillates too fast where the data can see it."""
    weights = np.vecdot(compressed.kernel.T, compressed.kernel.T) + _low_weights(compressed)
    refuse_unresolved_on(feature, points, compressed.k_mpc, weights)


def refuse_unresolved_on(
    feature: PrimordialFeature, points: Points, k_mpc: Array, weights: Array
) -> None:
    """The same for any of CAMB's grids. `weights` are the χ² of ΔP/P = 1 at each k."""
    step = np.gradient(k_mpc)
    # Beyond the even grid only the lensing potential responds, and too weakly to matter.
    fastest = 2 * np.pi / step - 2 * _HORIZON_MPC
    for row in range(count(points)):
        nudged = (k_mpc + _NUDGE * step * np.array([[-1], [0], [1]])).ravel()
        below, change, above = feature.power_change(nudged, select(points, [row])).reshape(3, -1)
        require_positive(feature, change, k_mpc)
        curvature = np.abs(below - 2 * change + above) / (_NUDGE * step) ** 2
        envelope = _running_maximum(np.abs(change))
        unresolved = (fastest > 0) & (curvature > fastest**2 * envelope)
        if np.sum((weights * envelope**2)[unresolved]) > _NEGLIGIBLE_CHI2:
            where = np.argmax(unresolved * weights * envelope**2)
            raise UndulaError(
                f"the feature is too fast for the CMB response's sampling: at k = "
                f"{k_mpc[where]:.3g}/Mpc its period is under {2 * np.pi / fastest[where]:.2g}/Mpc"
            )


def require_finite(feature: PrimordialFeature, change: Array) -> None:
    if not np.isfinite(change).all():
        raise UndulaError(f"{feature.name} gives a ΔP/P that is not finite")


def require_positive(feature: PrimordialFeature, change: Array, k_mpc: Array) -> None:
    require_finite(feature, change)
    if change.min() <= -1:
        raise UndulaError(f"the power is negative at k = {k_mpc[change.argmin()]:.3g}/Mpc")


def _low_weights(compressed: Compressed) -> Array:
    """Roughly: the skewed band powers are known to a fifth at best."""
    return np.sum((5 * compressed.low_kernel / compressed.low_baseline[:, None]) ** 2, axis=0)


def _running_maximum(values: Array) -> Array:
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, 4), 9).max(axis=1)
