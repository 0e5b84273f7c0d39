"""Any linear power ratio as a dozen numbers, and the ratios that an emulator has learned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from undula.arrays import Array, Points
from undula.cosmology.background import Cosmology
from undula.cosmology.cmb import PIVOT_MPC
from undula.errors import UndulaError
from undula.features.base import Feature

K_HMPC = np.geomspace(0.1, 160, 400)
"""Where a ratio is sampled."""

_FUNDAMENTAL_HMPC = 2 * np.pi / 10
_SMALLEST_IN_BOX_HMPC = 0.42
_CENTERS_HMPC = np.geomspace(0.63, 85, 12)
_WIDTH_LN_K = 0.25
# This stands for the power that collapse brings down from larger scales.
_FLOOR = 0.07
_LARGEST_ALIAS = 0.05
# The forest feels little beyond the box, and less and less above 20 h/Mpc.
_WEIGHTS = np.append(0.5, np.minimum(15 / _CENTERS_HMPC, 1) ** 0.75)
# With whole families left out, the error bars held this far from any simulation.
_REACH, _REACH_PER_STRENGTH = 1.25, 0.2


def windows(k_hmpc: Array, centers: Array, width: float, counted: Array | bool = True) -> Array:
    """Shape (k, bands). Each is a bell in ln k, over the `counted` k, whose sum is one."""
    bells = np.exp(-0.5 * (np.log(k_hmpc / centers[:, None]) / width) ** 2) * counted
    return bells.T / bells.sum(axis=1)


def floored_log(change: Array) -> Array:
    """From a band's mean of the ratio less one. Zero for ΛCDM, and about the ratio's logarithm."""
    return np.log1p(change / (1 + _FLOOR))


# The first band lies beyond the box. No emulator sees it, but it must not be wild.
_BEYOND = K_HMPC < _SMALLEST_IN_BOX_HMPC
_WINDOWS = np.column_stack(
    [_BEYOND / _BEYOND.sum(), windows(K_HMPC, _CENTERS_HMPC, _WIDTH_LN_K, ~_BEYOND)]
)
_EDGES_HMPC = [K_HMPC[0], _SMALLEST_IN_BOX_HMPC, *np.sqrt(_CENTERS_HMPC[1:] * _CENTERS_HMPC[:-1])]
_EDGES_HMPC += [K_HMPC[-1]]

K_IN_BOX_HMPC = np.where(
    _BEYOND,
    K_HMPC,
    _FUNDAMENTAL_HMPC * np.sqrt(np.rint((K_HMPC / _FUNDAMENTAL_HMPC) ** 2).clip(1)),
)
"""The nearest wavenumber that a 10 Mpc/h box holds: a simulation feels its feature only there."""


def to_bands(ratio: Array) -> Array:
    """From ratios at `K_HMPC`, in rows."""
    return floored_log((ratio - 1) @ _WINDOWS)


def with_primordial(bands: Array, n_s: Array, A_s: Array) -> Array:
    """The bands of the ratio to the baseline's ΛCDM, so that a tilt is a shape like any other."""
    plain = Cosmology()
    k_over_pivot = np.append(_SMALLEST_IN_BOX_HMPC / 2, _CENTERS_HMPC) * plain.h / PIVOT_MPC
    change = A_s[:, None] / plain.A_s * np.exp(np.outer(n_s - plain.n_s, np.log(k_over_pivot)))
    return np.log(change * np.exp(bands) + (1 - change) * _FLOOR / (1 + _FLOOR))


def bands_of(feature: Feature, points: Points) -> Array:
    ratio = feature.mean_power_ratio(K_HMPC, points)
    if ratio.min() < 0:
        where = K_HMPC[ratio.min(axis=0).argmin()]
        raise UndulaError(f"{feature.name} gives a negative power at {where:.3g} h/Mpc")
    return to_bands(ratio)


def is_mild(bands: Array) -> Array:
    """Up to 15 h/Mpc, the linear power is nowhere more than halved or doubled."""
    return np.abs(bands[:, 1:][:, _CENTERS_HMPC < 15]).max(axis=1) < np.log(2)


def refuse_aliased(feature: Feature, points: Points) -> None:
    """The bands must not change when the ratio is sampled between the usual points."""
    between = K_HMPC * (K_HMPC[1] / K_HMPC[0]) ** 0.381
    change = np.abs(to_bands(feature.mean_power_ratio(between, points)) - bands_of(feature, points))
    if (faulty := change.max(axis=0) > _LARGEST_ALIAS).any():
        raise UndulaError(
            f"{feature.name} varies too fast to be averaged {_span(faulty)}: smooth it over 2% in k"
        )


@dataclass(frozen=True)
class ShapeDomain:
    """`bands` has a row for each simulation. A shape must be near one of them."""

    bands: Array

    def excess(self, bands: Array) -> tuple[Array, Array]:
        """The distance to the nearest simulation over the furthest allowed, and which that is."""
        (known, squares), wanted = self._weighted, bands * _WEIGHTS
        nearest = (squares - 2 * wanted @ known.T).argmin(axis=1)
        distance = np.linalg.norm(wanted - known[nearest], axis=1)
        return distance / (_REACH + _REACH_PER_STRENGTH * np.sqrt(squares[nearest])), nearest

    def check(self, bands: Array, feature: Feature, points: Points) -> None:
        excess, nearest = self.excess(bands)
        if excess[i := int(excess.argmax())] <= 1:
            return
        apart = np.abs(bands[i] - self.bands[nearest[i]]) * _WEIGHTS
        faulty = apart > min(apart.max() / 2, _REACH)
        ratio = (1 + _FLOOR) * np.exp(bands[i, apart.argmax()]) - _FLOOR
        values = ", ".join(f"{p.name} = {points[p.name][i]:.4g}" for p in feature.parameters)
        raise UndulaError(
            f"{feature.name}{f' at {values}' if values else ''} is outside the shapes that the "
            f"emulator has learned, {_span(faulty)}, where its power is {ratio:.3g} times ΛCDM's. "
            "Narrow the prior; or if that is real, `undula campaign run CONFIG --out DIR` with "
            "this feature and these priors simulates it, and trains an emulator that covers it"
        )

    @cached_property
    def _weighted(self) -> tuple[Array, Array]:
        known = self.bands * _WEIGHTS
        return known, np.square(known).sum(axis=1)


def _span(bands: Array) -> str:
    first, last = np.flatnonzero(bands)[[0, -1]]
    return f"from {_EDGES_HMPC[first]:.3g} to {_EDGES_HMPC[last + 1]:.3g} h/Mpc"
