"""The ten parameters of one redshift's emulator, as the numbers that its parts take."""

from typing import NamedTuple

import numpy as np

from undula.arrays import Array, Points
from undula.emulator.bands import band_powers

DAO = ("f", "k_peak", "A")
COSMOLOGY = ("n_s", "A_s", "xi")
LINEAR_GROUPS = 3
"""How many of `trend_groups` come first and are linear."""


class Inputs(NamedTuple):
    """A batch of points, in rows.

    Attributes
    ----------
    f, shape, setting
        What the network sees: f; k_peak and A; and the cosmology and the gas.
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


def natural_coordinates(points: Points) -> Array:
    """All but f, each on the scale on which the flux power is most nearly linear in it."""
    return np.column_stack(
        [
            np.log(points["k_peak"]),
            points["A"],
            points["n_s"],
            np.log(points["A_s"]),
            points["xi"] ** 4,
            np.sqrt(points["T0"]),
            points["gamma"],
            np.sqrt(points["u0"]),
            np.log(points["tau_eff"]),
        ]
    )


def prepare(points: Points, center: Array, spread: Array) -> Inputs:
    """`center` and `spread` standardise the natural coordinates."""
    standard = (natural_coordinates(points) - center) / spread
    setting, bands = standard[:, 2:], band_powers(points)
    return Inputs(
        f=points["f"][:, None],
        shape=standard[:, :2],
        setting=setting,
        trend=np.hstack(trend_groups(setting, bands)),
        strength=np.sqrt(np.square(bands).mean(axis=1)),
    )


def trend_groups(setting: Array, bands: Array) -> list[Array]:
    """A quadratic in the band powers and the setting. Terms of a group share a prior variance."""
    cosmology, thermal, tau = setting[:, :3], setting[:, 3:6], setting[:, 6:]
    return [
        np.hstack([np.ones_like(tau), tau, thermal]),
        cosmology,
        bands,
        tau**2,
        tau * thermal,
        tau * cosmology,
        tau * bands,
        _pairs(thermal),
        _products(bands, thermal),
        _pairs(bands),
    ]


def _pairs(a: Array) -> Array:
    return np.hstack([a[:, i : i + 1] * a[:, i:] for i in range(a.shape[1])])


def _products(a: Array, b: Array) -> Array:
    return (a[:, :, None] * b[:, None, :]).reshape(len(a), -1)
