"""What a primordial feature may offer beyond ΔP/P. The CMB probe uses it where it is there."""

from abc import abstractmethod
from typing import NamedTuple, Protocol

import numpy as np

from undula.arrays import Array, Points, count
from undula.features.base import PrimordialFeature


class Coefficients(NamedTuple):
    """Sparse coefficients of an expansion, for a batch of points.

    Attributes
    ----------
    runs
        Shape (points, runs, 3). A run of consecutive basis functions is given by the first of
        them, their number, and where their coefficients start in `values`.
    values
        The coefficients, as float32.
    covered
        False at a point that the basis cannot describe, which then has only empty runs.
    """

    runs: Array
    values: Array
    covered: Array


class Expansion(Protocol):
    """ΔP/P as a short sum over fixed functions of k, which a probe can integrate in advance.

    The functions come in blocks, and are numbered through. Each point uses one block only.
    """

    @property
    def name(self) -> str:
        """Fit for a file name, and different whenever the basis is."""

    def basis(self, k_mpc: Array) -> list[Array]:
        """Each block's functions, with shape (functions, k)."""

    def coefficients(self, points: Points, stretch: Array | float = 1.0) -> Coefficients:
        """Those of ΔP/P at `stretch` times k."""


class EmptyExpansion:
    """Of a feature that is zero everywhere."""

    name = "empty"

    def basis(self, k_mpc: Array) -> list[Array]:
        return [np.zeros((1, len(k_mpc)))]

    def coefficients(self, points: Points, stretch: Array | float = 1.0) -> Coefficients:
        size = count(points)
        return Coefficients(np.zeros((size, 1, 3), int), np.zeros(0, "f4"), np.ones(size, bool))


class ExpandedFeature(PrimordialFeature):
    """A feature that has an `Expansion`, which makes its likelihood a hundred times faster."""

    @abstractmethod
    def expansion(self) -> Expansion: ...


class InflationaryFeature(PrimordialFeature):
    """A feature whose parameters also set the smooth spectra that it is a ratio to."""

    @abstractmethod
    def smooth_spectra(self, points: Points) -> tuple[Array, Array]:
        """n_s and r at k = 0.05/Mpc. The tensor tilt is −r/8."""
