"""The report's section on a feature that has none of its own."""

import numpy as np
from matplotlib.figure import Figure

from undula.report.palette import COLORS
from undula.report.sections import Findings, Plot, Section
from undula.report.triangle import triangle

_SEEN_HMPC = {"cmb": (1e-4, 0.5), "forest": (0.3, 100)}
_DRAWS = 400


def sections(findings: Findings) -> list[Section]:
    return [Section("The feature", plots(findings))]


def plots(findings: Findings) -> list[Plot]:
    caption = "The 68% (dark) and 95% (light) credible regions, marginalised over all else."
    names = findings.free_names
    return [*([Plot(triangle(findings, names), caption)] if names else []), _ratios(findings)]


def _ratios(findings: Findings) -> Plot:
    ends = [end for probe in findings.model.probes for end in _SEEN_HMPC.get(probe.family, ())]
    k_hmpc = np.geomspace(min(ends, default=0.1), max(ends, default=100), 1200)
    feature, model = findings.model.feature, findings.model
    prior = model.completed(model.prior().sample(np.random.default_rng(0), _DRAWS))
    allowed = feature.power_ratio(k_hmpc, findings.draws(_DRAWS))
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    before = np.quantile(feature.power_ratio(k_hmpc, prior), [0.025, 0.975], axis=0)
    axes.plot(k_hmpc, before.T, ":", color="0.3", linewidth=1, label=["prior, 95%", ""])
    for share, alpha in ((0.95, 0.25), (0.68, 0.55)):
        band = np.quantile(allowed, [(1 - share) / 2, (1 + share) / 2], axis=0)
        label = f"posterior, {share:.0%}"
        axes.fill_between(k_hmpc, *band, color=COLORS[0], alpha=alpha, label=label)
    axes.set(xscale="log", xlabel="k [h/Mpc]", ylabel="linear power over ΛCDM")
    axes.legend(frameon=False)
    return Plot(figure, "The linear power that the data allow.")
