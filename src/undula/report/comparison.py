"""A ratio of flux powers, over a band of the data's errors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from undula.report.palette import COLORS


def ratio_figure(redshifts: Sequence[Mapping[str, Any]], title: str) -> Figure:
    figure = Figure(figsize=(1 + 3.2 * len(redshifts), 3.4), layout="constrained")
    figure.suptitle(title, parse_math=False)
    panels = figure.subplots(1, len(redshifts), sharey=True, squeeze=False)[0]
    for axes, each in zip(panels, redshifts, strict=True):
        error = np.array(each["relative_data_error"])
        axes.fill_between(each["k_skm"], 1 - error, 1 + error, color="0.87", label="data error")
        axes.axhline(1, color="0.4", linewidth=0.6)
        axes.plot(each["k_skm"], each["ratio"], "o-", color=COLORS[0], markersize=3, label="ratio")
        wavenumber_axis(axes)
        axes.set(title=f"z = {each['z']}, χ² = {each['chi2']:.2g}")
    panels[0].set_ylabel("ratio of flux powers")
    panels[0].legend(frameon=False)
    return figure


def wavenumber_axis(axes: Axes) -> None:
    """Over less than two decades, Matplotlib's own labels run into each other."""
    axes.set(xscale="log", xlabel="k [s/km]")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
