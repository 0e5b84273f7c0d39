"""The parameters of one redshift's emulator, as the numbers that its parts take."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from undula.arrays import Array, Points
from undula.emulator.bands import band_powers
from undula.emulator.shapes import with_primordial
from undula.features.base import Feature, LateFeature

COSMOLOGY = ("n_s", "A_s", "xi")
TIMING = "timing"
"""How much earlier reionization was than is usual for the thermal state, in redshift."""
_LARGE, _MEDIUM, _SMALL = 0.2, 0.05, 0.02


class Inputs(NamedTuple):
    """A batch of points, in rows.

    Attributes
    ----------
    f, shape, setting
        What the network sees: f; the feature's other parameters; the cosmology and the gas.
        An any-shape emulator has no f, and its `shape` is the bands of the linear ratio.
    trend
        The terms of the GP's mean function.
    strength
        How far the linear power is from ΛCDM's. It widens the error.
    """

    f: Array
    shape: Array
    setting: Array
    trend: Array
    strength: Array


def has_own_emulator(feature: Feature) -> bool:
    """Whether a campaign can emulate it by its parameters, of which f gives ΛCDM at zero."""
    return feature.model in ("dao", "alpha-beta-gamma", "wdm")


def input_names(feature: Feature | None) -> list[str]:
    """Those that all redshifts share. Without a feature, any shape enters by its "bands"."""
    return [*((each.name for each in feature.parameters) if feature else ["bands"]), *COSMOLOGY]


def natural_coordinates(feature: Feature | None, points: Points) -> Array:
    """All but f, each on the scale on which the flux power is most nearly linear in it."""
    shape = [each for each in feature.parameters if each.name != "f"] if feature else []
    return np.column_stack(
        [
            *(np.log(points[each.name]) if each.lower > 0 else points[each.name] for each in shape),
            points["n_s"],
            np.log(points["A_s"]),
            points["xi"] ** 4,
            np.sqrt(points["T0"]),
            points["gamma_gas"],
            np.sqrt(points["u0"]),
            np.log(points["tau_eff"]),
            points.get(TIMING, np.zeros(len(points["T0"]))),
        ]
    )


@dataclass(frozen=True)
class Encoding:
    """`center` and `spread` standardise the natural coordinates.

    A point may name its `fidelity`, from 1 to `cheaper`. Otherwise it has the best, 0.
    The last coordinate, the timing, is left out if the suite does not vary it.
    """

    feature: LateFeature | None
    center: Array
    spread: Array
    cheaper: int

    @classmethod
    def of(cls, feature: LateFeature | None, points: Points) -> Self:
        natural = natural_coordinates(feature, points)
        natural = natural if natural[:, -1].any() else natural[:, :-1]
        return cls(feature, natural.mean(0), natural.std(0), int(np.max(points.get("fidelity", 0))))

    def standard(self, points: Points) -> Array:
        natural = natural_coordinates(self.feature, points)[:, : len(self.center)]
        return (natural - self.center) / self.spread

    def bands(self, points: Points) -> Array:
        if self.feature:
            return band_powers(self.feature, points)
        return with_primordial(points["bands"], points["n_s"], points["A_s"])[:, 1:]

    def __call__(self, points: Points) -> Inputs:
        shape, setting, bands = self._parts(points)
        groups = self._trend_groups(points, setting, bands)
        return Inputs(
            f=points["f"][:, None] if self.feature else shape,
            shape=shape if self.feature else bands,
            setting=setting if self.feature else setting[:, len(COSMOLOGY) :],
            trend=np.hstack([terms for _, terms in groups]),
            strength=np.sqrt(np.square(bands).mean(axis=1)),
        )

    def trend_prior(self, points: Points) -> tuple[Array, Array]:
        """The expected size of each group's coefficients, and the group of each term."""
        groups = self._trend_groups(points, *self._parts(points)[1:])
        widths = [terms.shape[1] for _, terms in groups]
        return np.array([size for size, _ in groups]), np.repeat(np.arange(len(groups)), widths)

    def _parts(self, points: Points) -> tuple[Array, Array, Array]:
        own = len(self.feature.parameters) - 1 if self.feature else 0
        standard = self.standard(points)
        return standard[:, :own], standard[:, own:], self.bands(points)

    def _trend_groups(
        self, points: Points, setting: Array, bands: Array
    ) -> list[tuple[float, Array]]:
        """A quadratic in the band powers and the setting, and each cheaper fidelity's offset."""
        # For any shape, n_s and A_s are part of the bands.
        cosmology = setting[:, :3] if self.feature else setting[:, 2:3]
        thermal, tau = np.hstack([setting[:, 3:6], setting[:, 7:]]), setting[:, 6:7]
        one = np.ones_like(tau)
        groups = [
            (_LARGE, np.hstack([one, tau, thermal])),
            (_LARGE, cosmology),
            (_LARGE, bands),
            (_SMALL, tau**2),
            (_SMALL, tau * thermal),
            (_SMALL, tau * cosmology),
            (_SMALL, tau * bands),
            (_SMALL, pairs(thermal)),
            (_SMALL, _products(bands, thermal)),
            (_SMALL, pairs(bands)),
        ]
        for level in range(1, self.cheaper + 1):
            here = one * np.reshape(points.get("fidelity", 0) == level, (-1, 1))
            groups += [(_LARGE, here), (_MEDIUM, here * np.hstack([tau, thermal, bands]))]
        return groups


def pairs(a: Array) -> Array:
    """The product of every two columns, and each one's square."""
    return np.hstack([a[:, i : i + 1] * a[:, i:] for i in range(a.shape[1])])


def _products(a: Array, b: Array) -> Array:
    return (a[:, :, None] * b[:, None, :]).reshape(len(a), -1)
