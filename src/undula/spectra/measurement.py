"""All that a result records about one snapshot."""

from typing import Any

import numpy as np

from undula.arrays import Array
from undula.simulation.snapshot import Snapshot
from undula.spectra.flux_power import flux_power
from undula.spectra.mean_flux import fiducial_tau_eff
from undula.spectra.sightlines import box_kms, optical_depths
from undula.spectra.thermal_state import thermal_state

# Wide enough that 0.75 < τ₀ < 1.25 is covered at a data bin's mean redshift too.
RESCALINGS = np.linspace(0.72, 1.30, 10)


def measure(snapshot: Snapshot) -> dict[str, Any]:
    u0 = snapshot.history.cumulative_heat(snapshot.z)
    depth = optical_depths(snapshot)
    return record(snapshot.z, depth, box_kms(snapshot), *thermal_state(snapshot), u0)


def record(
    z: float,
    depth: Array,
    length_kms: float,
    T0: float | None,
    gamma: float | None,
    u0: float | None,
) -> dict[str, Any]:
    """One of a result's `snapshots`, from optical depths of shape (sightlines, pixels)."""
    tau_eff = fiducial_tau_eff(z) * np.append(1, RESCALINGS)
    power = flux_power(depth, length_kms, tau_eff)
    return {
        "z": z,
        "k_skm": power.k_skm.tolist(),
        "p1d_kms": power.p1d_kms[0].tolist(),
        "T0": T0,
        "gamma": gamma,
        "u0": u0,
        "raw_mean_flux": power.raw_mean_flux,
        "tau_eff": float(tau_eff[0]),
        "optical_depth_scale": float(power.scales[0]),
        "sightlines": len(depth),
        "rescalings": {"tau_eff": tau_eff[1:].tolist(), "p1d_kms": power.p1d_kms[1:].tolist()},
    }
