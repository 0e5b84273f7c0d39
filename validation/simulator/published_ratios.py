"""Suppressed spectra over CDM, against Murgia, Iršič & Viel 2018 and Hooper et al. 2022."""

import numpy as np
from matplotlib.figure import Figure
from shared import reference, save, snapshots

from undula.report.comparison import wavenumber_axis
from undula.report.palette import COLORS

K_SKM = 10 ** np.linspace(-2.3, -1.1, 7)
CELLS = 128
# Their σ₈ and redshift of reionization. H_A is set by their T₀ alone.
MATCHED = {
    "cosmology": {"A_s": 2.134e-9},
    "heating": {"table": "hm12", "H_A": 1.05, "z_rei": 9},
    "sightlines": 8192,
}
CDM = np.loadtxt(reference("suppressed_flux_cdm.txt"))[::-1]
TABLE = np.loadtxt(reference("suppressed_flux_ratios.txt")).reshape(-1, 3, 12)[:, ::-1]


def at_mean_flux(snapshot, mean_flux):
    """The same snapshot, interpolated between its rescalings."""
    tau_eff, power = snapshot["rescalings"]["tau_eff"], np.log(snapshot["rescalings"]["p1d_kms"])
    if not tau_eff[0] <= -np.log(mean_flux) <= tau_eff[-1]:
        raise ValueError(f"a mean flux of {mean_flux} is outside the rescalings")
    rows = [np.interp(-np.log(mean_flux), tau_eff, mode) for mode in power.T]
    return snapshot | {"p1d_kms": np.exp(rows)}


def feature(row):
    names = ("alpha", "beta", "gamma", "f")
    return {"model": "alpha-beta-gamma", **dict(zip(names, row[0, :4].tolist(), strict=True))}


def power(**keys):
    """At their mean fluxes and wavenumbers. Shape (z, k)."""
    results = zip(snapshots(**MATCHED | keys), CDM[:, 1], strict=True)
    rescaled = [at_mean_flux(each, flux) for each, flux in results]
    return np.array([np.interp(K_SKM, each["k_skm"], each["p1d_kms"]) for each in rescaled])


def corrected(model):
    """10 Mpc/h, times the ratio of 20 kpc/h to its resolution in 2.5 Mpc/h."""
    fine, coarse = (power(feature=model, box_hmpc=2.5, cells=n) for n in (128, CELLS // 4))
    return power(feature=model, cells=CELLS) * fine / coarse


def ladder(model):
    """At 78, 39, 20 and 10 kpc/h. Each halving is measured in the largest box that 128³ allows."""
    steps = [
        power(feature=model, box_hmpc=box, cells=128) / power(feature=model, box_hmpc=box, cells=64)
        for box in (5, 2.5, 1.25)
    ]
    return np.cumprod([power(feature=model, cells=CELLS), *steps], axis=0)


if __name__ == "__main__":
    for ours, (z, _, T0, gamma) in zip(snapshots(**MATCHED, cells=CELLS), CDM[:, :4], strict=True):
        print(f"z = {z}: T0 {ours['T0']:.0f} ({T0:.0f}), gamma {ours['gamma']:.3f} ({gamma:.3f})")
    ratios = np.array([corrected(feature(row)) / corrected(None) for row in TABLE])
    offsets = ratios / TABLE[..., 5:] - 1
    for row, offset in zip(TABLE, offsets, strict=True):
        z, k = np.unravel_index(np.abs(offset).argmax(), offset.shape)
        print(row[0, :4], f"{offset[z, k]:+.1%} at z = {CDM[z, 0]}, k = {K_SKM[k]:.3f}")
    within = np.abs(offsets) < 0.05
    print(f"Within 5%: {within.mean():.1%} of values, and all of {within.all((1, 2)).sum()} models")
    print(f"rms {np.sqrt(np.mean(offsets**2)):.1%}")
    for i in (0, np.abs(offsets).max(axis=(1, 2)).argmax()):
        by_resolution = ladder(feature(TABLE[i])) / ladder(None) / TABLE[i, :, 5:] - 1
        print(TABLE[i, 0, :4], "at 0.05 s/km, z by resolution:", by_resolution[..., 5].T.round(3))

    figure = Figure(figsize=(10, 3.3), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True)
    for axes, z, offset in zip(panels, CDM[:, 0], offsets.swapaxes(0, 1), strict=True):
        axes.axhspan(0.95, 1.05, color="0.9")
        axes.plot(K_SKM, 1 + offset.T, color=COLORS[0], linewidth=0.7)
        wavenumber_axis(axes)
        axes.set(title=f"z = {z}")
    panels[0].set_ylabel("our ratio over the published one")
    save(figure, "published_ratios")
