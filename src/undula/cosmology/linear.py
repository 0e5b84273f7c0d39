"""Linear perturbations of gas and dark matter at the start of a simulation, from CAMB."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from undula.arrays import Array
from undula.cosmology.background import CMB_TEMPERATURE_K, STANDARD_N_EFF, Cosmology
from undula.cosmology.cmb import PIVOT_MPC
from undula.files import cache

START_REDSHIFT = 99.0
_CAMB_K_MAX_MPC = 100.0
_SMALLEST_K_HMPC, _LARGEST_K_HMPC = 1e-3, 1e5
# CAMB takes longer than a small simulation, so a suite interpolates between a few runs of it.
_N_EFF_STEP = 0.14


@dataclass(frozen=True)
class Species:
    """`amplitude` is √P in (Mpc/h)^1.5, and `growth_rate` is d ln δ / d ln a."""

    amplitude: Array
    growth_rate: Array


@dataclass(frozen=True)
class LinearModes:
    """ΛCDM at `START_REDSHIFT`."""

    k_hmpc: Array
    gas: Species
    dark_matter: Species


def linear_modes(cosmology: Cosmology) -> LinearModes:
    k = np.geomspace(_SMALLEST_K_HMPC, _LARGEST_K_HMPC, 4000)
    below, share = divmod((cosmology.n_eff - STANDARD_N_EFF) / _N_EFF_STEP, 1)
    dark, gas, dark_rate, gas_rate = np.sum(
        [
            weight * _extended(k, _transfer_functions(cosmology, int(node)))
            for node, weight in ((below, 1 - share), (below + 1, share))
            if weight > 0
        ],
        axis=0,
    )
    curvature = cosmology.A_s * (k * cosmology.h / PIVOT_MPC) ** (cosmology.n_s - 1)
    scale = np.sqrt(2 * np.pi**2 * curvature / k**3)
    return LinearModes(k, Species(scale * gas, gas_rate), Species(scale * dark, dark_rate))


def camb_arguments(cosmology: Cosmology) -> dict[str, Any]:
    return {
        "H0": 100 * cosmology.h,
        "ombh2": cosmology.omega_b,
        "omch2": cosmology.omega_c,
        "TCMB": CMB_TEMPERATURE_K,
        "nnu": cosmology.n_eff,
        "mnu": 0,
        "As": cosmology.A_s,
        "ns": cosmology.n_s,
    }


def _extended(k: Array, table: Array) -> Array:
    k_known, *columns = table
    within = np.log(np.minimum(k, k_known[-1]))
    spline = CubicSpline(np.log(k_known), columns, axis=1)
    dark, gas, dark_rate, gas_rate = spline(within)
    # Beyond CAMB's last mode dark matter goes on as ln k, and pressure filters gas as 1/(1+k²).
    beyond = np.log(k) - within
    unfiltered = np.interp(k_known[-1] / 30, k, gas / dark)
    filtering = (unfiltered * dark / gas - 1) * np.exp(2 * beyond)
    dark = dark + spline(within[-1], 1)[0] * beyond
    return np.array([dark, unfiltered * dark / (1 + filtering), dark_rate, gas_rate])


def _transfer_functions(cosmology: Cosmology, node: int) -> Array:
    """Rows: k in h/Mpc; δ per unit curvature of dark matter and gas; their growth rates."""
    n_eff = STANDARD_N_EFF + node * _N_EFF_STEP
    key = "_".join(repr(x) for x in (cosmology.omega_b, cosmology.omega_c, cosmology.h, n_eff))
    name = f"linear/v3_camb{version('camb')}_{key}.npy"
    return np.load(cache.cached(name, lambda path: _run_camb(cosmology, n_eff, path)))


def _run_camb(cosmology: Cosmology, n_eff: float, path: Path) -> None:
    import camb

    arguments = camb_arguments(cosmology) | {"nnu": n_eff, "num_massive_neutrinos": 0}
    parameters = camb.set_params(**arguments, WantCls=False, DoLensing=False)
    step = 0.02
    redshifts = (1 + START_REDSHIFT) * np.exp([step, 0, -step]) - 1
    parameters.set_matter_power(redshifts, kmax=_CAMB_K_MAX_MPC, silent=True)
    data = camb.get_transfer_functions(parameters).get_matter_transfer_data().transfer_data
    k_hmpc = data[camb.model.Transfer_kh - 1, :, 1].astype(float)
    both = data[[camb.model.Transfer_cdm - 1, camb.model.Transfer_b - 1]].astype(float)
    contrast = both[..., 1] * (k_hmpc * cosmology.h) ** 2
    growth_rate = (both[..., 2] - both[..., 0]) / (2 * step * both[..., 1])
    np.save(path, np.vstack([k_hmpc, contrast, growth_rate]))
