"""The report's section on dark acoustic oscillations."""

import numpy as np
from matplotlib.figure import Figure

from undula.arrays import Array
from undula.inference.marginals import upper_limits_by
from undula.report import wording
from undula.report.palette import COLORS
from undula.report.sections import Findings, Plot, Section, Table
from undula.report.triangle import triangle

K_PEAK_EDGES = np.array([0.2, 0.5, 1, 2, 5, 10, 20, 30, 40, 50])

# Yuan et al. 2026: their Table 1, their limits on f by k_peak, and the CMB's, which they quote.
_TABLE_1 = {
    "k_peak": "> 5.104",
    "A": "< 1.376",
    "f": "< 0.243",
    "xi": "unconstrained",
    "n_s": "0.957 to 0.971",
    "A_s": "2.045e-09 to 2.144e-09",
    "tau0_z5.0": "0.903 to 1.052",
    "tau0_z4.6": "0.933 to 1.095",
    "tau0_z4.2": "0.942 to 1.114",
    "T0_z5.0": "7074 to 14550",
    "T0_z4.6": "7804 to 14383",
    "T0_z4.2": "7615 to 14701",
    "gamma_z5.0": "0.908 to 1.584",
    "gamma_z4.6": "0.736 to 1.203",
    "gamma_z4.2": "0.771 to 1.392",
    "u0_z5.0": "5.177 to 10.507",
    "u0_z4.6": "2.614 to 15.037",
    "u0_z4.2": "4.342 to 17.510",
}
_THEIR_LIMITS = {0.2: 0.2, 1.0: 0.2, 50.0: 0.3}
_CMB_LIMITS = {1.2: 0.05, 4.5: 1.0}


def sections(findings: Findings) -> list[Section]:
    blocks: list[str | Plot | Table] = [
        "A fraction f of the dark matter oscillates with amplitude A, and its transfer function "
        "first peaks at k_peak. At f = 0 the other two have no effect, so their limits depend on "
        "the prior on f. Figure numbers are those of Yuan et al. 2026 (arXiv:2606.28482)."
    ]
    if names := [name for name in ("k_peak", "A", "f") if name in findings.free_names]:
        caption = (
            "As Figure 2: the 68% (dark) and 95% (light) credible regions, marginalised over "
            "all else."
        )
        blocks.append(Plot(triangle(findings, names), caption))
    if {"f", "k_peak"} <= set(names):
        blocks.append(_limit_by_scale(findings))
    return [Section("Dark acoustic oscillations", [*blocks, _beside_the_paper(findings)])]


def _limit_by_scale(findings: Findings) -> Plot:
    points, weights = findings.samples.points, findings.samples.weights
    rows = upper_limits_by(points["f"], points["k_peak"], weights, K_PEAK_EDGES)
    listed = ", ".join(f"{limit:.2f} ({lower:g} to {upper:g})" for lower, upper, limit in rows)
    return Plot(
        limit_figure(rows),
        f"The limit on f within each range of k_peak that has enough samples: {listed}. The CMB's "
        "is 0.05 at 1.2 h/Mpc, and is gone by 4.5. Below 20 h/Mpc, the bins of Boera et al. above "
        "0.1 s/km tighten ours two- or threefold: without them it is safer.",
    )


def limit_figure(rows: Array) -> Figure:
    """From rows of two ends of k_peak, and the limit on f between them."""
    lower, upper, limit = rows.T
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.hlines(limit, lower, upper, color=COLORS[0], linewidth=2.5, label="this analysis")
    axes.plot(*zip(*_THEIR_LIMITS.items(), strict=True), "kv", label="Yuan et al., about")
    cmb = zip(*_CMB_LIMITS.items(), strict=True)
    axes.plot(*cmb, "s:", color=COLORS[1], label="Planck and ACT, as they quote")
    axes.set(xscale="log", xlabel=r"$k_{\rm peak}$ [h/Mpc]", ylabel="95% upper limit on f")
    axes.set_ylim(0, max(0.5, 1.1 * limit.max(initial=0)))
    axes.legend(frameon=False)
    return figure


def _beside_the_paper(findings: Findings) -> Table:
    marginals = findings.summary["parameters"]
    rows = [
        [wording.heading(name, marginals[name]), wording.interval(marginals[name]), theirs]
        for name, theirs in _TABLE_1.items()
        if name in marginals
    ]
    return Table(["parameter", "this analysis", "Yuan et al."], rows, "As Table 1: 95% limits.")
