"""The accuracy that CAMB needs for a feature, and the wavenumbers at which it is given one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from undula.arrays import Array, Points
from undula.cosmology.cmb import camb_parameters
from undula.cosmology.cmb_response import KERNEL_ACCURACY
from undula.errors import UndulaError
from undula.features.base import PrimordialFeature
from undula.probes.cmb.resolution import refuse_unresolved_on

# Every multipole, and lensing at every angle: see `undula.cosmology.cmb_lensing`.
_EVERYWHERE = {"lSampleBoost": KERNEL_ACCURACY["lSampleBoost"], "AccurateBB": True}
_K_BOOST = "IntkAccuracyBoost"
_K_BOOSTS = (KERNEL_ACCURACY[_K_BOOST], 2.0, 2.8, 4.0)
# The draws must pass on a grid this much coarser, since a chain goes further than they do.
_MARGIN = 1.15
_DISTANCE_MPC = 13_900.0
TABLE_ROWS_PER_STEP = 8
_TABLE_STEP_LN_K = 0.002
_LEAST_K_PER_LOGINT = 20
_LARGEST_MATTER_ERROR = 1e-3


@dataclass(frozen=True)
class Sampling:
    """The wavenumbers of CAMB's sum for the CMB, at this total boost and last multipole."""

    boost: float
    lmax: int

    @property
    def k_mpc(self) -> Array:
        return _wavenumbers(self.boost, self.lmax)

    def table_mpc(self, highest_mpc: float) -> Array:
        """Where to tabulate P(k), so that a spline holds whatever the sum can resolve."""
        k = self.k_mpc
        rows = np.arange(0, len(k) - 1, 1 / TABLE_ROWS_PER_STEP)
        below = np.arange(np.log(k[0] / 10), np.log(k[0]) - _TABLE_STEP_LN_K, _TABLE_STEP_LN_K)
        above = np.arange(np.log(k[-1]), np.log(max(highest_mpc, 2 * k[-1])), _TABLE_STEP_LN_K)
        return np.concatenate([np.exp(below), np.interp(rows, np.arange(len(k)), k), np.exp(above)])

    def require_resolved(self, feature: PrimordialFeature, point: Points) -> None:
        refuse_unresolved_on(feature, point, self.k_mpc, self._modes)

    @cached_property
    def _modes(self) -> Array:
        """The χ² of a doubled spectrum at the multipoles of each k, with cosmic variance alone."""
        ell = self.k_mpc * _DISTANCE_MPC
        return (ell + 0.5) * np.gradient(ell) * (ell <= self.lmax)


def raise_accuracy(
    camb: Any, constants: Mapping[str, float], feature: PrimordialFeature, draws: Sequence[Points]
) -> Sampling:
    """Change the settings of Cobaya's CAMB to those that the draws need.

    Raises if the user has asked for less.
    """
    given = {
        key.removeprefix("Accuracy."): x for key, x in {**constants, **camb.extra_args}.items()
    }
    for name, value in given.items():
        if name.endswith("Boost") or name in _EVERYWHERE:
            _require_at_least(name, value, _EVERYWHERE.get(name, 1), feature)
    overall, lmax = given.get("AccuracyBoost", 1), given["lmax"]
    least = _least_boost(feature, draws, lmax, overall * given.get(_K_BOOST, 1)) / overall
    boost = given.get(_K_BOOST, max(least, 1))
    _require_at_least(_K_BOOST, boost, least, feature)
    # With the prefix they are set last. Otherwise any other boost would reset lSampleBoost to 1.
    settings = {**_EVERYWHERE, _K_BOOST: boost}
    camb.extra_args |= {f"Accuracy.{name}": value for name, value in settings.items()}
    return Sampling(overall * boost, lmax)


def raise_matter_sampling(camb: Any) -> None:
    if not camb.extra_args.get("k_per_logint"):
        camb.extra_args["k_per_logint"] = _LEAST_K_PER_LOGINT


def require_resolved_in_matter(camb: Any, name: str, k_mpc: Array, change: Array) -> None:
    """CAMB's matter power, and σ₈ with it, has a much coarser grid than its CMB."""
    per_e_fold, ln_k = camb.extra_args["k_per_logint"], np.log(k_mpc)
    nodes = np.arange(ln_k[0], np.log(camb.extra_args.get("kmax", 1.2)), 1 / per_e_fold)
    spline, within = CubicSpline(nodes, np.interp(nodes, ln_k, change)), ln_k <= nodes[-1]
    if np.abs(spline(ln_k[within]) - change[within]).max() > _LARGEST_MATTER_ERROR:
        raise UndulaError(
            f"{name} is too fast for CAMB's matter power, at k_per_logint = {per_e_fold}: raise "
            "that in its extra_args, or drop sigma8 and whatever else needs the matter power"
        )


def _require_at_least(name: str, value: float, least: float, feature: PrimordialFeature) -> None:
    if value < least * (1 - 1e-9):
        raise UndulaError(
            f"CAMB's {name} is {value}, and {feature.name} needs "
            f"{least if isinstance(least, bool) else format(least, '.3g')}: "
            "leave it out of the input, or raise it"
        )


def _least_boost(
    feature: PrimordialFeature, draws: Sequence[Points], lmax: int, given: float
) -> float:
    for boost in sorted({*_K_BOOSTS, max(given, _K_BOOSTS[0])}):
        sampling = Sampling(boost / _MARGIN, lmax)
        try:
            for point in draws:
                sampling.require_resolved(feature, point)
        except UndulaError as error:
            cause = error
        else:
            return boost
    raise UndulaError(
        f"{cause}. Narrow its prior, or give CAMB an Accuracy.{_K_BOOST} above {boost:g}"
    )


@cache
def _wavenumbers(boost: float, lmax: int) -> Array:
    """From CAMB itself, whose rule changes between versions. A few multipoles are enough."""
    import camb

    parameters = camb_parameters(**{_K_BOOST: boost})
    parameters.set_for_lmax(lmax, lens_potential_accuracy=0, nonlinear=False)
    return np.array(camb.get_transfer_functions(parameters).get_cmb_transfer_data().q)
