"""The CMB's baseline cosmology, and its lensed spectra straight from CAMB.

Spectra have shape (4, ℓ), from ℓ = 0. The rows are D_ℓ = ℓ(ℓ+1)C_ℓ/2π of TT, TE and EE in µK²,
and [L(L+1)]² C_L/2π of the lensing potential.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from math import exp
from typing import Any

import numpy as np

from undula.arrays import Array
from undula.cosmology.background import STANDARD_N_EFF
from undula.files import cache

SPECTRA = ("TT", "TE", "EE", "PP")
LMAX = 2508
PIVOT_MPC = 0.05
CAMB_SETTINGS: dict[str, Any] = {
    "mnu": 0.06,
    "nnu": STANDARD_N_EFF,
    "halofit_version": "mead2016",
    "bbn_predictor": "PArthENoPE_880.2_standard.dat",
    "recfast_approx_model": "planck",
    "lens_output_margin": 200,
    "lens_potential_accuracy": 1,
}


@dataclass(frozen=True)
class CmbCosmology:
    """Planck 2018's best fit to TT, TE, EE, low multipoles and lensing, by default."""

    omega_b: float = 0.022383
    omega_c: float = 0.12011
    theta_mc: float = 1.040909
    tau_reio: float = 0.0543
    log_A_s: float = 3.0448
    n_s: float = 0.96605
    A_planck: float = 1.00044

    @property
    def A_s(self) -> float:
        return 1e-10 * exp(self.log_A_s)


BASELINE = CmbCosmology()
CALIBRATION_ERROR = 0.0025


def camb_parameters(cosmology: CmbCosmology = BASELINE, /, **accuracy: float) -> Any:
    """CAMB's input. Whatever has changed its default between versions is set here."""
    import camb

    parameters = camb.set_params(
        ombh2=cosmology.omega_b,
        omch2=cosmology.omega_c,
        cosmomc_theta=cosmology.theta_mc / 100,
        tau=cosmology.tau_reio,
        As=cosmology.A_s,
        ns=cosmology.n_s,
        pivot_scalar=PIVOT_MPC,
        pivot_tensor=PIVOT_MPC,
        lmax=LMAX,
        **CAMB_SETTINGS,
    )
    unboosted = {"AccuracyBoost": 1, "lAccuracyBoost": 1, "lSampleBoost": 1}
    for name, value in (unboosted | accuracy).items():
        setattr(parameters.Accuracy, name, value)
    return parameters


def spectra_of(results: Any) -> Array:
    """The lensed spectra in CAMB's results, with tensor modes if it has them."""
    tt, ee, _, te = results.get_total_cls(LMAX, CMB_unit="muK").T
    return np.array([tt, te, ee, results.get_lens_potential_cls(LMAX)[:, 0]])


def calibrated(spectra: Array, calibration: float) -> Array:
    """The spectra as Planck's maps would show them. The lensing potential is unchanged."""
    factors = np.array([calibration**-2] * 3 + [1], dtype=spectra.dtype)
    return spectra * factors.reshape(-1, *[1] * (spectra.ndim - 1))


def stored(name: str, compute: Callable[[], Mapping[str, Any]]) -> Mapping[str, Array]:
    """Arrays that derive from CAMB, computed once for each of its versions.

    Each is read from the cache when it is looked up. `name` ends in a format version.
    """

    def write(path: Any) -> None:
        arrays = compute()
        with path.open("wb") as file:
            np.savez(file, **arrays)

    return np.load(cache.cached(f"cmb/camb-{version('camb')}/{name}.npz", write))
