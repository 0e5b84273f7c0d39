from dataclasses import asdict, replace

import camb
import numpy as np
import pytest

from undula.arrays import batch_of_one
from undula.cosmology.cmb import BASELINE, LMAX, calibrated, camb_parameters
from undula.cosmology.cmb_templates import TENSOR_POWERS, Background, expand, tensor_templates


def test_tensor_polynomial_matches_camb_with_the_consistency_relation():
    parameters = camb_parameters(lSampleBoost=4)
    parameters.WantTensors, parameters.DoLensing = True, False
    parameters.NonLinear = camb.model.NonLinear_none
    parameters.max_eta_k_tensor = 4000
    parameters.InitPower.set_params(As=BASELINE.A_s, ns=BASELINE.n_s, r=0.3, nt=-0.3 / 8)
    tt, ee, _, te = camb.get_results(parameters).get_tensor_cls(300, CMB_unit="muK").T
    ours = np.tensordot(0.3**TENSOR_POWERS, tensor_templates(), 1)[:3, :301]
    for mine, theirs in zip(ours, (tt, te, ee), strict=True):
        np.testing.assert_allclose(mine, theirs, atol=0.005 * np.abs(theirs).max())


def toy(cosmology):
    """Smooth in every parameter, with n_s only in cross terms."""
    shape = np.cos(np.arange(LMAX + 1) / 50 * cosmology.theta_mc) + 100 * cosmology.omega_b
    tilt = (cosmology.n_s - BASELINE.n_s) * (cosmology.omega_c - BASELINE.omega_c) * 100
    amplitude = np.exp(cosmology.log_A_s - 2 * cosmology.tau_reio + tilt) + cosmology.tau_reio**2
    return np.tile(amplitude * shape, (4, 1)), 14 * cosmology.omega_c**-0.2


def test_background_expansion_is_right_to_second_order():
    background = Background(expand(toy))
    origin = calibrated(toy(BASELINE)[0], BASELINE.A_planck)
    shifts = {"omega_b": 6e-4, "omega_c": -4e-3, "theta_mc": 1e-3, "tau_reio": 0.02}
    shifts |= {"log_A_s": 0.06, "n_s": 0.01, "A_planck": -0.008}
    cosmology = replace(BASELINE, **{n: getattr(BASELINE, n) + x for n, x in shifts.items()})
    weights, size, stretch = background.terms(batch_of_one(asdict(cosmology)))
    spectra, distance = toy(cosmology)
    change = calibrated(spectra, cosmology.A_planck) - origin
    error = np.abs(np.tensordot(weights[0], background.templates, 1) - change).max()
    linear_error = np.abs(np.tensordot(weights[0, :6], background.templates[:6], 1) - change).max()
    assert error < linear_error / 5
    assert size == pytest.approx(np.exp(0.02) * (BASELINE.A_planck / cosmology.A_planck) ** 2)
    assert stretch == pytest.approx(toy(BASELINE)[1] / distance, abs=2e-4)
