"""CDM under Haardt & Madau 2012, against Cholla (Villasenor et al.), whose mean flux is fitted."""

import numpy as np
from matplotlib.figure import Figure
from scipy.interpolate import CubicSpline
from shared import binned, evolved, reference, save

from undula.report.palette import COLORS
from undula.simulation.initial_conditions import initial_state
from undula.simulation.settings import Settings
from undula.spectra.flux_power import flux_power
from undula.spectra.mean_flux import fiducial_tau_eff
from undula.spectra.sightlines import box_kms, optical_depths

BASE = Settings(heating={"table": "hm12", "z_rei": None}, sightlines=4096)
TAU0 = np.linspace(1, 1.8, 5)
K_SKM, *THEIRS = np.loadtxt(reference("cholla_hm12_flux_power.txt"), unpack=True)


def log_power(**keys):
    """Shape (z, τ₀, k). Bins below the box's first mode repeat the first that it covers."""
    settings, rows = BASE.with_(**keys), []
    for each in evolved(settings, initial_state(settings)):
        found = flux_power(optical_depths(each), box_kms(each), TAU0 * fiducial_tau_eff(each.z))
        k_skm = np.maximum(K_SKM, 1.123 * found.k_skm[0])
        rows.append(binned({"k_skm": found.k_skm, "p1d_kms": found.p1d_kms.T}, k_skm).T)
    return np.log(rows)


ours = np.mean([log_power(cells=128, seed=seed) for seed in range(1, 5)], axis=0)
fine, coarse = (log_power(box_hmpc=2.5, cells=cells) for cells in (128, 32))
middle = log_power(box_hmpc=2.5, cells=48)  # 52 kpc/h, where Cholla's own cells are 49

figure = Figure(figsize=(6, 3.5), layout="constrained")
axes = figure.subplots()
axes.axhspan(0.9, 1.1, color="0.9")
trial = np.linspace(TAU0[0], TAU0[-1], 801)
for i, (z, theirs) in enumerate(zip(BASE.redshifts, THEIRS[::-1], strict=True)):
    for name, target, style in (("20 kpc/h", fine, "-"), ("52 kpc/h", middle, ":")):
        offset = CubicSpline(TAU0, (ours + target - coarse)[i])(trial) - np.log(theirs)
        best = np.argmin((offset**2).sum(axis=1))
        print(f"z = {z}, {name}: tau0 = {trial[best]:.2f},", np.exp(offset[best]).round(2))
        axes.plot(K_SKM, np.exp(offset[best]), style, color=COLORS[i], label=f"z = {z}, {name}")
axes.set(xscale="log", xlabel="k [s/km]", ylabel="flux power over Cholla's")
axes.legend(frameon=False, ncols=2)
save(figure, "cholla")
