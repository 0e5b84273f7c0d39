"""A sound-speed analysis: its modes, credible bands, posterior and prior."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import beta

from undula.arrays import Array, batch_of_one
from undula.features.sound_speed import SoundSpeed, prior
from undula.features.sound_speed.shapes import SHAPES, classify
from undula.report.palette import COLORS
from undula.report.sections import Findings, Plot, Section, Table
from undula.report.triangle import triangle

_BAND_DRAWS, _PRIOR_DRAWS = 1000, 20_000
_MOST_MODES, _MOST_COLUMNS = 20, 9
_AT_THE_LIMIT = 0.97


def sections(findings: Findings) -> list[Section]:
    if not _feature(findings).nodes:
        return []
    advice = (
        "A Δχ² is not a significance, since the search covers many possible dips. "
        "The command “undula significance” gives the global p-value."
    )
    return [
        Section("Modes", [advice, modes_table(findings, _MOST_MODES)]),
        Section("Reconstruction", reconstruction(findings)),
        Section("Posterior", [node_triangle(findings)]),
        Section("Prior", [prior_plot(_feature(findings))]),
    ]


def modes_table(findings: Findings, most: int) -> Table:
    modes = findings.summary["modes"]
    rows = [_mode_row(_feature(findings), mode) for mode in modes[:most]]
    shown = f"The best {most} of the" if len(modes) > most else "The"
    caption = (
        f"{shown} {len(modes)} listed maxima of the likelihood within the prior, against "
        "the best fit with no feature. A star marks one that the limit |s| < 1 holds back."
    )
    return Table(["shape", "Δχ²", "τ [Mpc]", "u", "l", "|s|max"], rows, caption)


def _mode_row(feature: SoundSpeed, mode: Mapping[str, Any]) -> list[str]:
    values, layout, s_max = mode["parameters"], feature.node_layout, mode["derived"]["s_max"]
    return [
        classify(feature.profiles(batch_of_one(values)))[0],
        f"{mode['delta_chi2']:.1f}",
        ", ".join(f"{values[name]:.0f}" for name in layout.taus),
        ", ".join(f"{values[name]:.2g}" for name in layout.us),
        f"{values['l']:.2g}",
        f"{s_max:.2f}" + "*" * (s_max > _AT_THE_LIMIT),
    ]


def reconstruction(findings: Findings) -> list[str | Plot]:
    """One node can only be a single dip, so its classes are left out."""
    return [bands(findings), *([shape_shares(findings)] if _feature(findings).nodes > 1 else [])]


def bands(findings: Findings) -> Plot:
    feature = _feature(findings)
    best = batch_of_one(findings.summary["modes"][0]["parameters"])
    latest, earliest = feature.node_layout.log10_times
    tau = -np.logspace(latest - 0.1, earliest + 0.1, 600)
    k_mpc = np.geomspace(5e-4, 0.2, 1500)
    figure = Figure(figsize=(7, 5.6), layout="constrained")
    top, bottom = figure.subplots(2)
    many, few = findings.draws(5 * _BAND_DRAWS), findings.draws(_BAND_DRAWS)
    _band(top, -tau, feature.profiles(many).u(tau), feature.profiles(best).u(tau)[0])
    _band(bottom, k_mpc, feature.power_change(k_mpc, few), feature.power_change(k_mpc, best)[0])
    top.set(xlabel=r"$-\tau$ [Mpc]", ylabel="$u = 1 - 1/c_s^2$", xlim=(-tau[-1], -tau[0]))
    top.legend(frameon=False, loc="lower right")
    bottom.set(xlabel="$k$ [1/Mpc]", ylabel=r"$\Delta P/P$", xlim=k_mpc[[0, -1]])
    caption = "Credible bands at each time, which runs from left to right, and at each wavenumber."
    return Plot(figure, caption)


def _band(axes: Axes, x: Array, curves: Array, best: Array) -> None:
    for share, opacity in ((0.95, 0.25), (0.68, 0.6)):
        ends = np.quantile(curves, [(1 - share) / 2, (1 + share) / 2], axis=0)
        axes.fill_between(x, *ends, color=COLORS[0], alpha=opacity, lw=0, label=f"{share:.0%}")
    axes.plot(x, best, color=COLORS[1], lw=0.9, label="best fit")
    axes.set_xscale("log")


def shape_shares(findings: Findings) -> str:
    shapes = classify(_feature(findings).profiles(findings.draws(_BAND_DRAWS)))
    shares = (f"{shape} {shapes.count(shape) / len(shapes):.0%}" for shape in SHAPES)
    return f"The posterior's profiles, by class: {', '.join(shares)}."


def node_triangle(findings: Findings) -> Plot:
    layout = _feature(findings).node_layout
    names = (
        list(layout.bounds)[-_MOST_COLUMNS:] if layout.count <= 4 else layout.taus[:_MOST_COLUMNS]
    )
    drawn = replace(findings, logarithmic=names)
    # The automatic width follows the narrow modes, and breaks the broad floor into specks.
    drawn.shown.updateSettings({"smooth_scale_2D": 0.13})
    figure = triangle(drawn, names)
    return Plot(figure, "68% and 95% regions, in the logarithms in which the base prior is flat.")


def prior_plot(feature: SoundSpeed) -> Plot:
    rng, layout = np.random.default_rng(0), feature.node_layout
    before = layout.from_unit(rng.random((_PRIOR_DRAWS, 2 * layout.count + 1)))
    drawn = feature.prior().sample(rng, _PRIOR_DRAWS)
    figure = Figure(figsize=(7, 2.9), layout="constrained")
    *planes, line = figure.subplots(1, 3)
    edges = np.linspace(-4, 0, 41)
    stages = zip(planes, (before, layout.profiles(drawn)), ("before", "after"), strict=True)
    for (axes, profiles, name), color in zip(stages, COLORS[2::-2], strict=True):
        extremes = profiles.extremes()
        sizes = np.log10([each[extremes.perturbative] for each in extremes[:2]])
        axes.hist2d(*sizes, bins=edges, cmap="Blues")
        axes.set(
            title=name, xlabel=r"$\log_{10}|u|_\mathrm{max}$", ylabel=r"$\log_{10}|s|_\mathrm{max}$"
        )
        line.hist(sizes.max(axis=0), edges, density=True, histtype="step", color=color, label=name)
    y, floors = np.linspace(-4, 0, 200), prior.slow_roll_floor(drawn)[:2000, None]
    law = beta.pdf(y, prior.BETA_ORDER, prior.BETA_ORDER, floors, -floors).mean(axis=0)
    line.plot(y, law, ":", color="black", label="Beta law")
    line.set(xlabel="the larger of the two", ylabel="density")
    line.legend(frameon=False, fontsize=8, loc="upper left")
    caption = (
        "The prior before and after maximum entropy. Afterwards the larger of |u|max and |s|max "
        "follows the Beta law, here averaged over ε₁ and ε₂."
    )
    return Plot(figure, caption)


def _feature(findings: Findings) -> SoundSpeed:
    assert isinstance(findings.model.feature, SoundSpeed)
    return findings.model.feature
