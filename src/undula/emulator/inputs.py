"""The parameters of one redshift's emulator, as the numbers that its parts take."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from undula.arrays import Array, Points
from undula.emulator.bands import band_powers
from undula.errors import UndulaError
from undula.features.base import Feature, LateFeature

COSMOLOGY = ("n_s", "A_s", "xi")
_SETTING = 7  # those three, the thermal state and the mean flux
_MOST_PARAMETERS = 8
_LARGE, _MEDIUM, _SMALL = 0.2, 0.05, 0.02


class Inputs(NamedTuple):
    """A batch of points, in rows.

    Attributes
    ----------
    f, shape, setting
        What the network sees: f; the feature's other parameters; the cosmology and the gas.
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


def emulable(feature: Feature) -> LateFeature:
    names = [parameter.name for parameter in feature.parameters]
    if not (isinstance(feature, LateFeature) and "f" in names and len(names) <= _MOST_PARAMETERS):
        raise UndulaError(
            f"{feature.model} cannot be emulated: that needs a transfer function with at most "
            f"{_MOST_PARAMETERS} parameters, of which one, f, gives ΛCDM at zero"
        )
    return feature


def input_names(feature: Feature) -> list[str]:
    """Those that all redshifts share."""
    return [*(parameter.name for parameter in feature.parameters), *COSMOLOGY]


def natural_coordinates(feature: Feature, points: Points) -> Array:
    """All but f, each on the scale on which the flux power is most nearly linear in it."""
    shape = [each for each in feature.parameters if each.name != "f"]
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
        ]
    )


@dataclass(frozen=True)
class Encoding:
    """`center` and `spread` standardise the natural coordinates.

    A point may name its `fidelity`, from 1 to `cheaper`. Otherwise it has the best, 0.
    """

    feature: LateFeature
    center: Array
    spread: Array
    cheaper: int

    @classmethod
    def of(cls, feature: LateFeature, points: Points) -> Self:
        natural = natural_coordinates(feature, points)
        return cls(feature, natural.mean(0), natural.std(0), int(np.max(points.get("fidelity", 0))))

    def standard(self, points: Points) -> Array:
        return (natural_coordinates(self.feature, points) - self.center) / self.spread

    def __call__(self, points: Points) -> Inputs:
        standard, bands = self.standard(points), band_powers(self.feature, points)
        shape, setting = standard[:, :-_SETTING], standard[:, -_SETTING:]
        groups = self._trend_groups(points, setting, bands)
        return Inputs(
            f=points["f"][:, None],
            shape=shape,
            setting=setting,
            trend=np.hstack([terms for _, terms in groups]),
            strength=np.sqrt(np.square(bands).mean(axis=1)),
        )

    def trend_prior(self, points: Points) -> tuple[Array, Array]:
        """The expected size of each group's coefficients, and the group of each term."""
        setting = self.standard(points)[:, -_SETTING:]
        groups = self._trend_groups(points, setting, band_powers(self.feature, points))
        widths = [terms.shape[1] for _, terms in groups]
        return np.array([size for size, _ in groups]), np.repeat(np.arange(len(groups)), widths)

    def _trend_groups(
        self, points: Points, setting: Array, bands: Array
    ) -> list[tuple[float, Array]]:
        """A quadratic in the band powers and the setting, and each cheaper fidelity's offset."""
        cosmology, thermal, tau = setting[:, :3], setting[:, 3:6], setting[:, 6:]
        one = np.ones_like(tau)
        groups = [
            (_LARGE, np.hstack([one, tau, thermal])),
            (_LARGE, cosmology),
            (_LARGE, bands),
            (_SMALL, tau**2),
            (_SMALL, tau * thermal),
            (_SMALL, tau * cosmology),
            (_SMALL, tau * bands),
            (_SMALL, _pairs(thermal)),
            (_SMALL, _products(bands, thermal)),
            (_SMALL, _pairs(bands)),
        ]
        for level in range(1, self.cheaper + 1):
            here = one * np.reshape(points.get("fidelity", 0) == level, (-1, 1))
            groups += [(_LARGE, here), (_MEDIUM, here * np.hstack([tau, thermal, bands]))]
        return groups


def _pairs(a: Array) -> Array:
    return np.hstack([a[:, i : i + 1] * a[:, i:] for i in range(a.shape[1])])


def _products(a: Array, b: Array) -> Array:
    return (a[:, :, None] * b[:, None, :]).reshape(len(a), -1)
