"""How the lensed CMB responds to the primordial spectrum, at every multipole."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from undula import progress
from undula.arrays import Array
from undula.cosmology.cmb import LMAX, camb_parameters, spectra_of, stored
from undula.cosmology.cmb_lensing import lensed_changes
from undula.errors import UndulaError

# From lSampleBoost = 50 CAMB stops interpolating in ℓ, which would erase fast features. A feature
# is a small change, so its kernel can do with coarser tables of Bessel functions than usual.
# The usual step in k would alias dips earlier than τ = −2700, and this one reaches −9500.
KERNEL_ACCURACY = {"lSampleBoost": 50, "BesselBoost": 0.5, "IntkAccuracyBoost": 1.4}
# The baseline's error enters Δχ² at first order, so it needs more than the usual accuracy.
BASELINE_ACCURACY = {"AccuracyBoost": 2, "lAccuracyBoost": 2, "lSampleBoost": 4}

NAME = "response-v3"


@dataclass(frozen=True)
class Response:
    """The spectra are `baseline + kernel @ f`, where f is ΔP/P at `k_mpc`.

    `kernel` has shape (4, ℓ, k). Nothing in it is calibrated.
    """

    k_mpc: Array
    baseline: Array
    kernel: Array


def response() -> Response:
    """From the cache, after a first calculation of about half a minute."""
    return Response(**stored(NAME, _compute))


def _compute() -> dict[str, Array]:
    import camb

    with progress.task("Computing the CMB's response at every multipole, once"):
        baseline = spectra_of(camb.get_results(camb_parameters(**BASELINE_ACCURACY)))
        results = camb.get_results(camb_parameters(**KERNEL_ACCURACY))
        camb.free_global_memory()  # A gigabyte of Bessel functions.
        k_mpc, kernel = _unlensed_kernel(results)
        lensed = lensed_changes(_unlensed_spectra(results), kernel)[:, : LMAX + 1]
        return {"k_mpc": k_mpc, "baseline": baseline, "kernel": lensed}


def _unlensed_kernel(results: Any) -> tuple[Array, Array]:
    """The terms of CAMB's own sum over k."""
    transfer = results.get_cmb_transfer_data()
    if np.any(np.diff(transfer.L) != 1):
        raise UndulaError("this version of CAMB does not compute every multipole: install 2.1")
    k, ell = np.array(transfer.q), transfer.L[:, None].astype(float)
    weight = 2 * results.Params.scalar_power(k) * np.gradient(k) / k
    temperature, polarization, potential = transfer.delta_p_l_k
    microkelvin = 1e6 * results.Params.TCMB * np.sqrt(ell * (ell + 1))
    t = temperature * microkelvin
    e = polarization * microkelvin * np.sqrt((ell - 1) * ell * (ell + 1) * (ell + 2))
    p = potential * ell * (ell + 1)
    kernel = np.zeros((4, transfer.L[-1] + 1, len(k)), np.float32)
    for row, (left, right) in zip(kernel, [(t, t), (t, e), (e, e), (p, p)], strict=True):
        row[transfer.L] = left * right * weight
    return k, kernel


def _unlensed_spectra(results: Any) -> Array:
    tt, ee, _, te = results.get_unlensed_scalar_cls(CMB_unit="muK").T
    return np.array([tt, te, ee, results.get_lens_potential_cls()[:, 0]])
