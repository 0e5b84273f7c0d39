"""The observed sky or mock ones, and the χ² of a model on them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from undula.arrays import Array
from undula.probes.cmb.compression import Compressed
from undula.probes.cmb.measurements import LogNormal
from undula.probes.cmb.tables import Products


@dataclass(frozen=True)
class Skies:
    """One row for each sky: its compressed Gaussian data, and its skewed likelihoods' peaks."""

    compressed: Compressed
    low: LogNormal
    data: Array
    log_peaks: Array

    @classmethod
    def observed(cls, compressed: Compressed, low: LogNormal) -> Self:
        return cls(compressed, low, compressed.data[None], low.log_peak[None])

    def whitened(self, weights: Array, change: Array) -> Array:
        """For each row of template weights and of ΔP/P, the mean of `whitened_data`."""
        parts = self.compressed
        signal = weights @ parts.templates + change.astype(np.float32) @ parts.kernel.T
        band_powers = self._band_powers(weights, change @ parts.low_kernel.T)
        return np.hstack([signal, self.low.pulls(band_powers, np.zeros(1))])

    @property
    def whitened_data(self) -> Array:
        """A row for each sky, whose entries are independent, and normal with unit variance."""
        return np.hstack([self.data, self.log_peaks / self.low.sigma])

    def mock(self, whitened: Array, rng: np.random.Generator) -> Self:
        """One sky for each row, with the likelihood's noise."""
        parts = np.split(whitened, [self.data.shape[1]], axis=1)
        data, low = (part + rng.standard_normal(part.shape) for part in parts)
        return replace(self, data=data, log_peaks=low * self.low.sigma)

    def products(self, change: Array, sky: Array) -> Products:
        """From ΔP/P itself, with the tilt folded in."""
        signal = (change.astype(np.float32) @ self.compressed.kernel.T).astype(float)
        return Products(
            np.vecdot(signal, signal),
            np.vecdot(signal, self.data[sky]),
            change @ self.compressed.linear_kernel.T,
        )

    def chi2(self, weights: Array, sky: Array, feature: Products | None, size: Array) -> Array:
        """Each point on its own sky, with `size` times the feature's signal, if there is one."""
        count = weights.shape[1]
        slopes = weights @ self.compressed.template_products - 2 * self._data_by_template[sky]
        chi2, low_change = self._data_norms[sky], np.zeros(1)
        if feature is not None:
            linear = size[:, None] * feature.linear
            slopes += 2 * linear[:, :count]
            chi2 += size * (size * feature.own - 2 * feature.with_data)
            low_change = linear[:, count : count + self.low.count]
        pulls = self.low.pulls(self._band_powers(weights, low_change), self.log_peaks[sky])
        return chi2 + np.vecdot(weights, slopes) + np.vecdot(pulls, pulls)

    def gains(self, weights: Array, change: Array) -> Array:
        """How much each ΔP/P lowers χ² on each sky, at one row of weights, up to a number per ΔP/P.

        That number is the signal's own χ², which `chi2` gives. Shape (changes, skies).
        """
        low_change = change @ self.compressed.low_kernel.T
        logs = self.low.pulls(self._band_powers(weights, low_change), np.zeros(1))
        return 2 * (change @ self._data_by_k + logs @ (self.log_peaks / self.low.sigma).T)

    def _band_powers(self, weights: Array, change: Array) -> Array:
        return self.compressed.low_baseline + weights @ self.compressed.low_templates + change

    @cached_property
    def _data_by_template(self) -> Array:
        return self.data @ self.compressed.templates.T

    @cached_property
    def _data_by_k(self) -> Array:
        return (self.data.astype(np.float32) @ self.compressed.kernel).T

    @cached_property
    def _data_norms(self) -> Array:
        return np.vecdot(self.data, self.data) + self.compressed.remainder
