"""The report's section on a feature that has none of its own."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from undula.arrays import Array, batch_of_one
from undula.features.base import BASELINE_H, PrimordialFeature
from undula.report.palette import COLORS
from undula.report.sections import Findings, Plot, Section
from undula.report.triangle import triangle

_SEEN_HMPC = {"cmb": (1e-4, 0.5), "forest": (0.3, 100)}
_DRAWS = 400
_LARGEST_LINEAR = 5


def sections(findings: Findings) -> list[Section]:
    return [Section("The feature", plots(findings))]


def plots(findings: Findings) -> list[Plot]:
    names = findings.free_names
    regions = "The 68% (dark) and 95% (light) credible regions" if names[1:] else "The posterior"
    caption = f"{regions}, marginalised over all else."
    return [*([Plot(triangle(findings, names), caption)] if names else []), _ratios(findings)]


def _ratios(findings: Findings) -> Plot:
    ends = [end for probe in findings.model.probes for end in _SEEN_HMPC.get(probe.family, ())]
    k_hmpc = np.geomspace(min(ends, default=0.1), max(ends, default=100), 1200)
    feature = findings.model.feature
    primordial = isinstance(feature, PrimordialFeature)
    k, unit = (k_hmpc * BASELINE_H, "1/Mpc") if primordial else (k_hmpc, "h/Mpc")
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.axhline(1, color="0.6", linewidth=0.8)
    best = feature.power_ratio(k_hmpc, batch_of_one(findings.summary["modes"][0]["parameters"]))
    axes.plot(k, best[0], color=COLORS[1], linewidth=1, label="best fit")
    axes.set(xscale="log", xlabel=f"k [{unit}]", ylabel="linear power over ΛCDM")
    if not findings.free_names:
        return Plot(figure, "The model's linear power.")
    _bands(axes, findings, k_hmpc, k)
    axes.legend(frameon=False)
    caption = (
        "The linear power, with central intervals at each k. If the prior only ever lowers or only "
        "ever raises the power, such a band leaves out ΛCDM whatever the data."
    )
    return Plot(figure, caption)


def _bands(axes: Axes, findings: Findings, k_hmpc: Array, shown_k: Array) -> None:
    model = findings.model
    allowed = model.feature.power_ratio(k_hmpc, findings.draws(_DRAWS))
    for share, alpha in ((0.95, 0.25), (0.68, 0.55)):
        band = np.quantile(allowed, [(1 - share) / 2, (1 + share) / 2], axis=0)
        label = f"posterior, {share:.0%}"
        axes.fill_between(shown_k, *band, color=COLORS[0], alpha=alpha, label=label)
    prior = model.completed(model.prior().sample(np.random.default_rng(0), _DRAWS))
    before = np.quantile(model.feature.power_ratio(k_hmpc, prior), [0.025, 0.975], axis=0)
    axes.plot(shown_k, before.T, ":", color="0.3", linewidth=1, label=["prior, 95%", ""])
    if before.max() > _LARGEST_LINEAR:
        axes.set_yscale("symlog", linthresh=1)
