"""Does the forest see a cosmology only through its linear power in km/s? About one CPU minute.

python validation/cobaya_cosmology.py

Each cosmology is simulated in a box of the same size in km/s, with the same phases. So is the
emulator's own, with the n_s and A_s that the plug-in matches to it.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from undula.cosmology.background import Cosmology
from undula.plugins.linear_power import REDSHIFT, REMAINDER, linear_power, matched
from undula.simulation.settings import Settings
from undula.workflows.box import run_box

CHANGES = [{"omega_c": 0.132}, {"omega_c": 0.108}, {"h": 0.74}, {"xi": 0.65}]
BOX_HMPC, CELLS = 5.0, 96
UNLIMITED = {"n_s": (0, 2), "A_s": (0, 1)}


def simulate(cosmology):
    box = BOX_HMPC * Cosmology().kms_per_hmpc(REDSHIFT) / cosmology.kms_per_hmpc(REDSHIFT)
    settings = Settings.parse(
        {"cells": CELLS, "box_hmpc": box, "cosmology": cosmology, "redshifts": [REDSHIFT]}
    )
    with TemporaryDirectory() as folder:
        return run_box(settings, Path(folder) / "checkpoint.h5")["snapshots"][0]


def difference(one, other):
    """In per cent, in each octave of k up to 0.2 s/km."""
    k = np.array(one["k_skm"])
    ratio = np.array(one["p1d_kms"]) / np.interp(k, other["k_skm"], other["p1d_kms"])
    octaves = [(k > top / 2) & (k <= top) for top in (0.0125, 0.025, 0.05, 0.1, 0.2)]
    return np.round([100 * (ratio[each].mean() - 1) for each in octaves if each.any()], 1)


if __name__ == "__main__":
    baseline = simulate(Cosmology())
    for change in CHANGES:
        cosmology = Cosmology(**change)
        point = matched(*linear_power(cosmology), UNLIMITED)
        n_s, A_s = float(point["n_s"][0]), float(point["A_s"][0])
        truth, twin = simulate(cosmology), simulate(Cosmology(n_s=n_s, A_s=A_s))
        print(change, f"N_eff = {cosmology.n_eff:.2f}, matched by n_s = {n_s:.4f}, A_s = {A_s:.4g}")
        print(f"  linear power left over: at most {np.abs(point[REMAINDER]).max():.1%}")
        print("  flux power over the baseline's, %:", difference(truth, baseline))
        print("  flux power over the match's, %:   ", difference(truth, twin))
        shifts = [f"{name} {truth[name] / twin[name] - 1:+.1%}" for name in ("T0", "gamma", "u0")]
        print("  gas over the match's:", *shifts, flush=True)
