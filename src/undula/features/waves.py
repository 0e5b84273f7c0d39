"""A quick expansion of A cos(ωx + φ), by interpolation between evenly spaced frequencies."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from undula.arrays import Array
from undula.features.primordial import Coefficients

# Lagrange's polynomial through these errs by 2 × 10⁻⁵ of A where x times the spacing is 0.6.
_NEIGHBOURS = np.arange(-3, 5)
_STEPS_PER_BLOCK = 56
_NODES_PER_BLOCK = _STEPS_PER_BLOCK + len(_NEIGHBOURS)
_LAGRANGE = np.linalg.inv(np.vander(_NEIGHBOURS.astype(float)))


@dataclass(frozen=True)
class Waves:
    """Each frequency from 0 to `highest` has a cosine and a sine of x(k)."""

    x: Callable[[Array], Array]
    spacing: float
    highest: float

    def basis(self, k_mpc: Array) -> list[Array]:
        firsts = np.arange(0, self.highest / self.spacing + 1, _STEPS_PER_BLOCK) + _NEIGHBOURS[0]
        frequencies = self.spacing * (firsts[:, None] + np.arange(_NODES_PER_BLOCK))
        angles = (np.outer(block, self.x(k_mpc)) for block in frequencies)
        return [np.stack([np.cos(x), np.sin(x)], axis=1).reshape(-1, len(k_mpc)) for x in angles]

    def coefficients(self, amplitude: Array, omega: Array, phase: Array) -> Coefficients:
        covered = omega <= self.highest
        step, rest = np.divmod(omega[covered] / self.spacing, 1)
        weights = np.vander(rest, len(_NEIGHBOURS)) @ _LAGRANGE
        parts = (amplitude * [np.cos(phase), -np.sin(phase)]).T[covered]
        block, node = np.divmod(step.astype(int), _STEPS_PER_BLOCK)
        runs, size = np.zeros((len(omega), 1, 3), int), 2 * len(_NEIGHBOURS)
        runs[covered, 0, 0] = 2 * (block * _NODES_PER_BLOCK + node)
        runs[covered, 0, 1], runs[covered, 0, 2] = size, size * np.arange(len(step))
        values = weights[:, :, None] * parts[:, None]
        return Coefficients(runs, values.astype(np.float32).ravel(), covered)
