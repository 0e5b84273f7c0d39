"""Marginal posteriors in one and two dimensions, from GetDist's density estimates."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from undula.inference.chains import quietly
from undula.report.palette import COLORS
from undula.report.sections import Findings

_FILLS = ("#B3D5E8", "#4D9CC9")


def triangle(findings: Findings, names: Sequence[str]) -> Figure:
    """68% and 95% regions of each pair, under each parameter's own density."""
    size = min(1.5 + 1.4 * len(names), 9)
    figure = Figure(figsize=(size, size))
    margin = 0.85 / size
    grid = figure.add_gridspec(
        len(names),
        len(names),
        left=margin,
        bottom=margin,
        right=0.98,
        top=0.98,
        wspace=0.1,
        hspace=0.1,
    )
    ranges = {name: _shown_range(findings, name) for name in names}
    for row, y in enumerate(names):
        for column, x in enumerate(names[: row + 1]):
            axes = figure.add_subplot(grid[row, column], xlim=ranges[x])
            if x == y:
                _density(axes, findings, x)
            else:
                contours(axes, findings, x, y)
                axes.set_ylim(ranges[y])
            at_bottom, at_left = row == len(names) - 1, column == 0 and row > 0
            _label(axes, findings, x if at_bottom else None, y if at_left else None)
    figure.axes[0].set_ylabel("density")
    figure.align_labels()
    return figure


@quietly()
def contours(axes: Axes, findings: Findings, x: str, y: str) -> None:
    """The 68% and 95% credible regions."""
    density = findings.shown.get2DDensityGridData(x, y, num_plot_contours=2)
    levels = sorted(density.contours[:2])
    axes.contourf(density.x, density.y, density.P, [*levels, np.inf], colors=_FILLS)
    axes.contour(density.x, density.y, density.P, levels[:1], colors=COLORS[0], linewidths=0.8)


@quietly()
def _density(axes: Axes, findings: Findings, name: str) -> None:
    density = findings.shown.get1DDensity(name)
    axes.plot(density.x, density.P, color=COLORS[0])
    axes.set(ylim=(0, 1.1), yticks=[])


def _shown_range(findings: Findings, name: str) -> tuple[float, float]:
    values, weights = findings.shown[name], findings.samples.weights
    return tuple(np.quantile(values, [0.0005, 0.9995], weights=weights, method="inverted_cdf"))


def _label(axes: Axes, findings: Findings, x: str | None, y: str | None) -> None:
    for axis, name in ((axes.xaxis, x), (axes.yaxis, y)):
        if name is None:
            axis.set_ticks([])
        else:
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], min_n_ticks=3))
            axis.set_label_text(f"${findings.shown.parLabel(name)}$")
            axis.set_tick_params(labelsize=8)
    axes.tick_params(axis="x", rotation=45)
