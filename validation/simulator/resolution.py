"""Convergence from 78 to 5 kpc/h, and the effect of a uniform 50 km/s boost at 20 kpc/h."""

from itertools import product

import numpy as np
from matplotlib.figure import Figure
from shared import evolved, relic, save, snapshots

from undula.report.palette import COLORS
from undula.simulation.initial_conditions import initial_state
from undula.simulation.settings import Settings
from undula.spectra.measurement import measure

BOX_HMPC = 1.25
CELLS = (16, 32, 64, 128, 256)
MODELS = {
    "CDM": None,
    "DAO (1, 20, 1)": {"model": "dao", "f": 1, "k_peak": 20, "A": 1},
    "2 keV relic": relic(0.0227),
}
GAS = {
    "hot": {"H_A": 2.2, "z_rei": 7.8, "T_rei": 3.5e4},
    "cold": {"H_A": 0.5, "z_rei": 6.5, "T_rei": 1.5e4},
}


def power(results):
    """At the box's first five modes, which reach 0.2 s/km. Shape (z, k)."""
    return np.array([each["p1d_kms"][:5] for each in results])


def boosted(keys, direction):
    """A uniform supercomoving velocity: 50 km/s at z = 5, and faster before."""
    settings = Settings.parse(keys)
    state = initial_state(settings)
    boost = 50 / 6 / settings.velocity_unit_kms * np.array(direction) / np.linalg.norm(direction)
    state.gas[1:4] += boost[:, None, None, None]
    state.velocities[:] += boost[:, None]
    return [measure(each) for each in evolved(settings, state)]


def worst(ratio):
    change = ratio.ravel() - 1
    return f"{100 * change[np.abs(change).argmax()]:+.1f}"


figure = Figure(figsize=(10, 5.5), layout="constrained")
panels = figure.subplots(len(GAS), len(MODELS), sharex=True, sharey=True)
print("Largest change in per cent: from 5 kpc/h, then from rest")
print("| gas | model | T0 | 78 | 39 | 20 | 10 kpc/h | boost along x | diagonal |")
for axes, (gas, model) in zip(panels.flat, product(GAS, MODELS), strict=True):
    keys = {"box_hmpc": BOX_HMPC, "feature": MODELS[model], "heating": GAS[gas]}
    *coarser, finest = (snapshots(**keys, cells=cells) for cells in CELLS)
    ratios = [power(each) / power(finest) for each in coarser]
    moving = [boosted(keys | {"cells": 64}, way) for way in ((1, 0, 0), (1, 1, 1))]
    changes = ratios + [power(each) / power(coarser[2]) for each in moving]
    row = [gas, model, f"{finest[0]['T0']:.0f}", *map(worst, changes)]
    print("|", " | ".join(row), "|", flush=True)
    axes.axhspan(0.96, 1.04, color="0.9")
    for cells, ratio, colour in zip(CELLS, ratios, COLORS, strict=False):
        label = f"{1000 * BOX_HMPC / cells:.0f} kpc/h"
        axes.plot(finest[0]["k_skm"][:5], ratio[0], color=colour, label=label)
        axes.plot(finest[2]["k_skm"][:5], ratio[2], color=colour, linestyle="--")
    axes.set(title=f"{model}, {gas}", ylim=(0.55, 1.25), xticks=[0.05, 0.1, 0.15, 0.2])
panels[0, 0].legend(title="solid: z = 5, dashed: z = 4.2", ncols=2, frameon=False, loc="lower left")
figure.supxlabel("k [s/km]")
figure.supylabel("flux power over that at 5 kpc/h")
save(figure, "resolution")
