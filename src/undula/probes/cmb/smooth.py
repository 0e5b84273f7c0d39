"""The featureless spectra: the baseline, plus templates for the tilt, tensors and ΛCDM."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import factorial

from undula.arrays import Array, Points
from undula.cosmology.cmb import BASELINE, CALIBRATION_ERROR, PIVOT_MPC, calibrated
from undula.cosmology.cmb_response import Response
from undula.cosmology.cmb_templates import TENSOR_POWERS, Background, tensor_templates
from undula.features.base import PrimordialFeature
from undula.features.primordial import InflationaryFeature
from undula.priors.distributions import Distribution, Normal, Uniform
from undula.priors.joint import Independent
from undula.priors.parameters import Parameter

LARGEST_TILT = 0.17
_TILT_POWERS = np.arange(1, 7)


def _around_baseline(name: str, label: str, below: float, above: float) -> Parameter:
    centre = getattr(BASELINE, name)
    return Parameter(name, label, centre, centre - below, centre + above)


_SPECTRAL_INDEX = _around_baseline("n_s", "n_s", LARGEST_TILT, LARGEST_TILT)
_BACKGROUND = (
    _around_baseline("omega_b", r"\omega_b", 0.0012, 0.0012),
    _around_baseline("omega_c", r"\omega_c", 0.009, 0.009),
    _around_baseline("theta_mc", r"100\,\theta_\mathrm{MC}", 0.0024, 0.0024),
    _around_baseline("tau_reio", r"\tau_\mathrm{reio}", 0.03, 0.04),
    _around_baseline("log_A_s", r"\ln(10^{10} A_s)", 0.09, 0.11),
    _around_baseline("A_planck", r"A_\mathrm{Planck}", 0.015, 0.015),
)


class Terms(NamedTuple):
    """For a batch of points: the templates' weights, and what they do to a feature.

    The feature enters as size · (k/k₀)^tilt · ΔP/P(stretch · k).
    """

    weights: Array
    tilt: Array
    size: Array
    stretch: Array | float


@dataclass(frozen=True)
class SmoothModel:
    feature: PrimordialFeature
    free_background: bool

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        own = () if isinstance(self.feature, InflationaryFeature) else (_SPECTRAL_INDEX,)
        return own + (_BACKGROUND if self.free_background else ())

    def prior(self) -> Independent:
        return Independent({each.name: _distribution(each) for each in self.parameters})

    def index_and_ratio(self, points: Points) -> tuple[Array, Array]:
        """n_s and r."""
        if isinstance(self.feature, InflationaryFeature):
            return self.feature.smooth_spectra(points)
        return points["n_s"], np.zeros_like(points["n_s"])

    def templates(self, response: Response) -> Array:
        """Calibrated, with shape (4, ℓ, templates)."""
        terms = tilt_terms(response.k_mpc, _TILT_POWERS).T.astype(np.float32)
        fixed = np.dstack([response.kernel @ terms, np.moveaxis(tensor_templates(), 0, -1)])
        free = [np.moveaxis(self._background.templates, 0, -1)] if self.free_background else []
        return np.dstack([calibrated(fixed, BASELINE.A_planck), *free])

    def terms(self, points: Points) -> Terms:
        n_s, r = self.index_and_ratio(points)
        tilt = n_s - BASELINE.n_s
        weights = np.hstack([_powers(tilt, _TILT_POWERS), _powers(r, TENSOR_POWERS)])
        if not self.free_background:
            return Terms(weights, tilt, np.ones(len(tilt)), 1.0)
        more, size, stretch = self._background.terms({**points, "n_s": n_s})
        return Terms(np.hstack([weights, more]), tilt, size, stretch)

    @cached_property
    def _background(self) -> Background:
        return Background()


def tilt_terms(k_mpc: Array, powers: Array) -> Array:
    """The Taylor coefficients of (k/k₀)^tilt, with shape (powers, k)."""
    return np.log(k_mpc / PIVOT_MPC) ** powers[:, None] / factorial(powers)[:, None]


def _powers(x: Array, powers: Array) -> Array:
    return np.vander(x, len(powers) + 1, increasing=True)[:, 1:]


def _distribution(parameter: Parameter) -> Distribution:
    if parameter.name == "A_planck":
        return Normal(1.0, CALIBRATION_ERROR, parameter.lower, parameter.upper)
    return Uniform(parameter.lower, parameter.upper)
