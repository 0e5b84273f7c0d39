"""The best fit of any primordial feature on each of many skies, from a bank of its shapes."""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import orth

from undula.arrays import Array, Points, count, select
from undula.probes.cmb.probe import CmbProbe

_CHUNK = 1000
_STEP = 0.01  # of a smooth parameter's range


class TemplateSearch:
    """A matched filter. Each shape may be scaled down, so the bank need not span amplitudes.

    Parameters
    ----------
    bank
        Values of the feature's parameters.
    plain
        The best featureless fit.
    ranges
        Of the smooth parameters that are free. They are fitted on each sky, to first order.
    """

    def __init__(
        self,
        probe: CmbProbe,
        bank: Points,
        plain: Points,
        ranges: Mapping[str, tuple[float, float]],
    ) -> None:
        (self._origin,) = probe.whitened(plain, featureless=True)
        moved = [{**plain, name: plain[name] + _STEP * np.ptp(x)} for name, x in ranges.items()]
        slopes = [probe.whitened(each, featureless=True)[0] - self._origin for each in moved]
        smooth = orth(np.transpose(slopes)) if slopes else np.zeros((len(self._origin), 0))
        points = select(plain, [0] * count(bank)) | {**bank}
        self._signals = np.empty((count(bank), len(self._origin)), np.float32)
        for first in range(0, count(bank), _CHUNK):
            signals = probe.whitened(select(points, slice(first, first + _CHUNK))) - self._origin
            self._signals[first : first + _CHUNK] = signals - signals @ smooth @ smooth.T
        self._norms = np.maximum(np.vecdot(self._signals, self._signals), 1e-20)

    def best(self, probe: CmbProbe) -> tuple[Array, Array, Array]:
        """For each of the probe's skies: the least Δχ², its row of the bank, and its scale."""
        matches = (probe.skies.whitened_data - self._origin).astype(np.float32) @ self._signals.T
        scales = np.clip(matches / self._norms, 0, 1)
        delta_chi2 = scales * (scales * self._norms - 2 * matches)
        best = np.arange(len(matches)), delta_chi2.argmin(axis=1)
        return delta_chi2[best].astype(float), best[1], scales[best].astype(float)
