"""Figures of the flux power: the fits, and what a strong feature would do."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from undula.arrays import Array, batch_of_one
from undula.features.base import Feature
from undula.features.dao import DarkAcousticOscillations
from undula.probes.forest.likelihood import ForestProbe
from undula.report.palette import COLORS
from undula.report.sections import Findings, Plot

_STRONG_DAO = {"f": 1.0, "k_peak": 20.0, "A": 1.0}
_CUT_OFF = _STRONG_DAO | {"A": 0.0}
_MARKERS = "osD^v"


def spectra(findings: Findings, probe: ForestProbe) -> Plot:
    """Figure 1 of Yuan et al. 2026, or its upper panel for another feature."""
    feature, best = probe.feature, findings.summary["modes"][0]["parameters"]
    curves = {
        "maximum likelihood": (best, "-"),
        "maximum posterior": (findings.summary["maximum_posterior"]["parameters"], "--"),
    }
    if feature != DarkAcousticOscillations() or not _covers(probe, _STRONG_DAO, _CUT_OFF):
        figure = Figure(figsize=(7, 4.7), layout="constrained")
        _fits(figure.subplots(), probe, curves)
        return Plot(figure, "The data and the fits.")
    figure = Figure(figsize=(7, 9), layout="constrained")
    upper, middle, lower = figure.subplots(3, height_ratios=[2.2, 1, 1])
    _fits(upper, probe, curves | {"strong DAO": (best | _STRONG_DAO, "-.")})
    _flux_ratios(middle, probe, best)
    _linear_ratios(lower, feature)
    return Plot(
        figure,
        "As Figure 1. Top: the data and the fits, and a strong DAO, (f, k_peak, A) = "
        "(1, 20 h/Mpc, 1), with the best fit's gas. Middle: that DAO, and its cut-off alone "
        "(A = 0), over ΛCDM; the bands are the data's errors. Bottom: the same in linear power.",
    )


def residuals(findings: Findings, probe: ForestProbe) -> Plot:
    best = findings.summary["modes"][0]["parameters"]
    figure = Figure(figsize=(7, 0.8 + 1.4 * len(probe.data)), layout="constrained")
    panels = figure.subplots(len(probe.data), sharex=True, sharey=True, squeeze=False)[:, 0]
    models = probe.details(batch_of_one(best))["flux_power"]
    for axes, part, model, color in zip(panels, probe.data, models, cycle(COLORS), strict=False):
        power, emulator = np.array(model["p1d_kms"]), np.array(model["error_kms"])
        for error, alpha in (
            (np.hypot(emulator, model["simulation_error_kms"]), 0.15),
            (emulator, 0.3),
        ):
            axes.fill_between(
                part.k_skm, -error / power, error / power, color=color, alpha=alpha, lw=0
            )
        axes.errorbar(
            part.k_skm, part.p1d_kms / power - 1, part.error_kms / power, fmt="o", ms=4, color=color
        )
        axes.axhline(0, color="k", linewidth=0.6)
        axes.set(xscale="log", ylabel=f"z = {part.z}")
    panels[-1].set_xlabel("k [s/km]")
    figure.supylabel("data over best fit, minus one", fontsize="medium")
    return Plot(
        figure,
        "Residuals of the best fit. The dark band is the emulator's error there, and the light one "
        "adds that of the simulations' resolution, box, seed and timing.",
    )


def model_at(
    probe: ForestProbe, point: Mapping[str, float], *, noise: bool = True, featureless: bool = False
) -> list[Array]:
    """The flux power in each redshift's bins."""
    batch = batch_of_one(point)
    power = probe.flux_power(batch, featureless=featureless)[0]
    return probe.by_redshift((power + noise * probe.noise_power(batch))[0])


def _covers(probe: ForestProbe, *points: Mapping[str, float]) -> bool:
    return bool(probe.emulator.feature) and all(
        lower <= point.get(name, np.nan) <= upper
        for name, (lower, upper) in probe.feature_ranges().items()
        for point in points
    )


def _fits(
    axes: Axes, probe: ForestProbe, curves: Mapping[str, tuple[Mapping[str, float], str]]
) -> None:
    for point, style in curves.values():
        for part, power, color in zip(
            probe.data, model_at(probe, point), cycle(COLORS), strict=False
        ):
            axes.plot(part.k_skm, part.k_skm * power / np.pi, style, color=color, linewidth=1.1)
    for part, color, marker in zip(probe.data, cycle(COLORS), cycle(_MARKERS), strict=False):
        power, error = np.array([part.p1d_kms, part.error_kms]) * part.k_skm / np.pi
        axes.errorbar(
            part.k_skm, power, error, fmt=marker, ms=4, color=color, label=f"z = {part.z}"
        )
    styles = [
        Line2D([], [], ls=style, color="k", label=name) for name, (_, style) in curves.items()
    ]
    axes.legend(
        handles=axes.get_legend_handles_labels()[0] + styles,
        frameon=False,
        ncols=2,
        loc="lower left",
    )
    axes.set(xscale="log", yscale="log", xlabel="k [s/km]", ylabel=r"$k\,P_{\rm F}(k)/\pi$")


def _flux_ratios(axes: Axes, probe: ForestProbe, best: Mapping[str, float]) -> None:
    plain, strong, cut = (
        model_at(probe, {**best, **change}, noise=False)
        for change in ({"f": 0}, _STRONG_DAO, _CUT_OFF)
    )
    for i, (part, color) in enumerate(zip(probe.data, cycle(COLORS), strict=False)):
        error = part.error_kms / part.p1d_kms
        axes.fill_between(part.k_skm, 1 - error, 1 + error, color=color, alpha=0.12, linewidth=0)
        axes.plot(
            part.k_skm, strong[i] / plain[i], "-", part.k_skm, cut[i] / plain[i], "--", color=color
        )
    axes.set(xscale="log", xlabel="k [s/km]", ylabel="flux power over ΛCDM")


def _linear_ratios(axes: Axes, feature: Feature) -> None:
    k_hmpc = np.geomspace(0.5, 200, 2000)
    for label, point, style in (("strong DAO", _STRONG_DAO, "-"), ("cut-off", _CUT_OFF, "--")):
        ratio = feature.power_ratio(k_hmpc, batch_of_one(point))[0]
        axes.plot(k_hmpc, ratio, style, color="k", linewidth=1, label=label)
    axes.legend(frameon=False, loc="lower left")
    axes.set(xscale="log", xlabel="k [h/Mpc]", ylabel="linear power over ΛCDM")
