"""Smooth changes to the CMB's spectra, as polynomials: tensor modes, and the ΛCDM parameters."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import combinations_with_replacement

import numpy as np

from undula import progress
from undula.arrays import Array, Points
from undula.cosmology.cmb import (
    BASELINE,
    LMAX,
    PIVOT_MPC,
    CmbCosmology,
    calibrated,
    camb_parameters,
    spectra_of,
    stored,
)

TENSOR_POWERS = np.arange(1, 5)
LARGEST_R = 0.8

# About two of Planck's standard deviations. The amplitude's step is at fixed A_s exp(−2τ).
_STEPS = {
    "omega_b": 3e-4,
    "omega_c": 2.4e-3,
    "theta_mc": 6e-4,
    "tau_reio": 0.012,
    "log_A_s": 0.012,
    "A_planck": 0.005,
    "n_s": 0.008,
}
_AMPLITUDE, _DEPTH = map(list(_STEPS).index, ("log_A_s", "tau_reio"))
# Terms in n_s alone are left to the response, which has them to higher order.
_LINEAR = np.arange(len(_STEPS) - 1)
_PAIRS = np.array(list(combinations_with_replacement(range(len(_STEPS)), 2))[:-1])

_Predict = Callable[[CmbCosmology], tuple[Array, float]]


def tensor_templates() -> Array:
    """Tensor modes with n_t = −r/8 add the sum of these, times r to the `TENSOR_POWERS`."""
    return stored("tensors-v1", _compute_tensors)["templates"]


def _compute_tensors() -> dict[str, Array]:
    import camb

    parameters = camb_parameters(lSampleBoost=2)
    parameters.WantScalars, parameters.WantTensors, parameters.DoLensing = False, True, False
    parameters.NonLinear = camb.model.NonLinear_none
    parameters.max_l_tensor, parameters.max_eta_k_tensor = 1200, 3000
    results = camb.get_transfer_functions(parameters)
    ratios = LARGEST_R * TENSOR_POWERS / len(TENSOR_POWERS)
    spectra = np.zeros((len(ratios), 4, LMAX + 1))
    for row, r in zip(spectra, ratios, strict=True):
        power = camb.InitialPowerLaw(As=BASELINE.A_s, r=r, nt=-r / 8, pivot_tensor=PIVOT_MPC)
        results.power_spectra_from_transfer(power)
        row[:3] = results.get_tensor_cls(LMAX, CMB_unit="muK").T[[0, 3, 1]]
    return {"templates": np.tensordot(np.linalg.inv(ratios[:, None] ** TENSOR_POWERS), spectra, 1)}


class Background:
    """The calibrated spectra to second order in the ΛCDM parameters and the calibration."""

    def __init__(self, arrays: Mapping[str, Array] | None = None) -> None:
        arrays = arrays or stored("background-v1", lambda: expand(_from_camb))
        self.templates = arrays["templates"]
        self._log_distance_slopes = arrays["log_distance_slopes"]

    def terms(self, points: Points) -> tuple[Array, Array, Array]:
        """The templates' weights, and two factors for a feature: on its size, and on k.

        A feature at k appears at ℓ = k times the distance to last scattering, so it moves with it.
        """
        shifts = np.column_stack([points[name] - getattr(BASELINE, name) for name in _STEPS])
        shifts[:, _AMPLITUDE] -= 2 * shifts[:, _DEPTH]
        size = np.exp(shifts[:, _AMPLITUDE]) * (BASELINE.A_planck / points["A_planck"]) ** 2
        x = shifts / list(_STEPS.values())
        weights = np.hstack([x[:, _LINEAR], x[:, _PAIRS[:, 0]] * x[:, _PAIRS[:, 1]]])
        return weights, size, np.exp(-x @ self._log_distance_slopes)


def expand(predict: _Predict) -> dict[str, Array]:
    """A `Background`'s arrays, by differences of uncalibrated spectra and of the distance."""
    at = partial(_stepped, cache(predict))
    with progress.task("Computing the CMB's dependence on the ΛCDM parameters, once"):
        axes = np.eye(len(_STEPS))
        centre = at(0 * axes[0])
        up, down = (np.array([at(sign * axis) - centre for axis in axes]) for sign in (1, -1))
        second = [
            (up[i] + down[i]) / 2 if i == j else at(axes[i] + axes[j]) - centre - up[i] - up[j]
            for i, j in _PAIRS
        ]
    slopes = (up - down) / 2
    templates = np.vstack([slopes[_LINEAR], second])[:, :-1].reshape(-1, 4, LMAX + 1)
    return {"templates": templates, "log_distance_slopes": slopes[:, -1]}


def background_slopes() -> Mapping[str, Array]:
    """The calibrated spectra's derivatives, but for n_s: 6 CAMB runs, not a `Background`'s 28.

    That by the optical depth is at fixed A_s exp(−2τ).
    """

    def compute() -> dict[str, Array]:
        at, axes = partial(_stepped, cache(_from_camb)), np.eye(len(_STEPS))
        with progress.task("Computing the CMB's slopes in the ΛCDM parameters, once"):
            return {
                name: (at(axis) - at(0 * axis))[:-1].reshape(4, -1) / step
                for (name, step), axis in zip(_STEPS.items(), axes, strict=True)
                if name != "n_s"
            }

    return stored("slopes-v1", compute)


def _stepped(predict: _Predict, steps: Array) -> Array:
    """The calibrated spectra laid end to end, then the logarithm of the distance."""
    shifts = steps * list(_STEPS.values())
    shifts[_AMPLITUDE] += 2 * shifts[_DEPTH]
    values = {name: getattr(BASELINE, name) + shifts[i] for i, name in enumerate(_STEPS)}
    cosmology = CmbCosmology(**values)
    spectra, distance = predict(replace(cosmology, A_planck=1))
    return np.append(calibrated(spectra, cosmology.A_planck), np.log(distance))


def _from_camb(cosmology: CmbCosmology) -> tuple[Array, float]:
    import camb

    results = camb.get_results(camb_parameters(cosmology))
    return spectra_of(results), results.get_derived_params()["DAstar"]
