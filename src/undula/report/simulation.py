"""A first look at a simulation: a slice, and some spectra through it."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from undula.report.palette import COLORS
from undula.simulation.snapshot import Snapshot
from undula.spectra.sightlines import box_kms, plane_optical_depths

_SPECTRA = 3


def overview(snapshot: Snapshot, measured: dict[str, Any]) -> Figure:
    settings, axis = snapshot.settings, "xyz".index(snapshot.settings.axis)
    density, energy = (np.moveaxis(snapshot.gas[field], axis, 1)[0] for field in (0, 4))
    across = "xyz".replace(settings.axis, "")[1]
    rows = ((np.arange(_SPECTRA) + 0.5) * settings.cells / _SPECTRA).astype(int)

    figure = Figure(figsize=(11, 8), layout="constrained")
    figure.suptitle(f"z = {snapshot.z:g}: {settings.box_hmpc:g} Mpc/h at {settings.cells}³ cells")
    panels = figure.subplot_mosaic("DT;FF", height_ratios=[3, 2])
    slices = (
        ("D", density, "gas density over the mean", "viridis"),
        ("T", snapshot.temperature_k(density, energy), "temperature [K]", "inferno"),
    )
    for name, values, label, colours in slices:
        axes, extent = panels[name], (0, settings.box_hmpc, 0, settings.box_hmpc)
        image = axes.imshow(values.T, origin="lower", extent=extent, norm=LogNorm(), cmap=colours)
        figure.colorbar(image, label=label)
        axes.set(xlabel=f"{settings.axis} [Mpc/h]", ylabel=f"{across} [Mpc/h]")

    flux = np.exp(-measured["optical_depth_scale"] * plane_optical_depths(snapshot, 0, rows))
    velocity = (np.arange(flux.shape[1]) + 0.5) * box_kms(snapshot) / flux.shape[1]
    for place, spectrum, colour in zip(
        (rows + 0.5) * settings.cell_hmpc, flux, COLORS, strict=False
    ):
        panels["D"].axhline(place, color="white", linewidth=0.6, linestyle="--")
        panels["F"].plot(velocity, spectrum, color=colour, label=f"{across} = {place:.2f} Mpc/h")
    panels["F"].set(xlabel="velocity [km/s]", ylabel="transmitted flux", ylim=(0, 1.15))
    panels["F"].legend(ncols=_SPECTRA, loc="upper right", frameon=False)
    panels["F"].margins(x=0)
    return figure
