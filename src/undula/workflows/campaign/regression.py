"""A correction that is measured at a few points, and wanted at all."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from undula.arrays import Array

_PENALTIES = np.geomspace(0.03, 3000, 26)


@dataclass(frozen=True)
class Regression:
    """Ridge regression, with the penalty that best predicts each sample from the others.

    `left_out` holds the errors of those predictions, each over its sample's `noise`.
    """

    center: Array
    spread: Array
    ends: Array
    mean: Array
    slopes: Array
    left_out: Array

    @classmethod
    def fit(cls, x: Array, y: Array, noise: Array) -> Self:
        """Samples are in rows, and `y` may have any further axes."""
        weights = noise**-2 / np.sum(noise**-2)
        center, mean = weights @ x, np.tensordot(weights, y, 1)
        spread = np.sqrt(weights @ (x - center) ** 2) + 1e-9
        design = (x - center) / spread / noise[:, None]
        targets = (y - mean).reshape(len(y), -1) / noise[:, None]

        def solved(penalty: float) -> tuple[Array, Array]:
            gain = np.linalg.solve(design.T @ design + penalty * np.eye(x.shape[1]), design.T)
            leverage = weights + np.einsum("ij,ji->i", design, gain)
            slopes = gain @ targets
            return slopes, (targets - design @ slopes) / (1 - leverage[:, None])

        slopes, left_out = min(map(solved, _PENALTIES), key=lambda fit: np.sum(fit[1] ** 2))
        ends = np.array([x.min(axis=0) - spread, x.max(axis=0) + spread])
        return cls(center, spread, ends, mean, slopes, left_out.reshape(y.shape))

    def __call__(self, x: Array) -> Array:
        """At one point. The line levels off just beyond the samples."""
        standard = (np.clip(x, *self.ends) - self.center) / self.spread
        return self.mean + (standard @ self.slopes).reshape(self.mean.shape)
