"""The report's section on a campaign: whether more simulations would move the posterior."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from undula.inference.acquisition import STATISTICS, shifts
from undula.report.palette import COLORS
from undula.report.sections import Plot, Section
from undula.report.wording import campaign_verdict


def campaign_section(
    outcome: Mapping[str, Any],
    posteriors: Sequence[Mapping[str, Any]],
    tolerance: float,
    named: Sequence[str],
) -> Section:
    """`named` are the feature's parameters, which come first among the landmarks."""
    plots = [_convergence(posteriors, tolerance, named)] if len(posteriors) > 1 else []
    return Section("The campaign", [campaign_verdict(outcome), *plots])


def _convergence(
    posteriors: Sequence[Mapping[str, Any]], tolerance: float, named: Sequence[str]
) -> Plot:
    history = [each["landmarks"] for each in posteriors]
    points, moved = [each["points"] for each in posteriors[1:]], shifts(history)
    figure = Figure(figsize=(7, 6), layout="constrained")
    panels = figure.subplots(len(STATISTICS), sharex=True, sharey=True)
    for axes, statistic, table in zip(panels, STATISTICS, moved.transpose(2, 0, 1), strict=True):
        others = axes.plot(points, table[:, len(named) :], ".-", color="0.7", linewidth=0.7)
        others[0].set_label("cosmology and gas")
        for name, column, color in zip(named, table.T, COLORS, strict=False):
            axes.plot(points, column, "o-", color=color, label=name)
        axes.axhline(tolerance, color="k", linestyle="--", label="tolerance")
        axes.set_ylabel(f"shift of {statistic} [σ]")
    panels[-1].set(xlabel="simulated points", ylim=(0, None))
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    handles = panels[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=5, frameon=False)
    return Plot(figure, "As Figure 9: how far each round moved each parameter's posterior.")
