"""The best Δχ² among those of featureless mock skies."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from undula.report import wording
from undula.report.palette import COLORS
from undula.report.sections import Plot, Section

_SIGNIFICANT = 0.01


def section(results: Sequence[Mapping[str, Any]]) -> Section:
    """For the contents of one or more significance.json."""
    figure = Figure(figsize=(7, 1 + 1.5 * len(results)), layout="constrained")
    panels = figure.subplots(len(results), sharex=True, squeeze=False)[:, 0]
    for axes, result in zip(panels, results, strict=True):
        axes.hist(result["mock_delta_chi2"], bins="auto", color=COLORS[5], label="mock skies")
        axes.axvline(result["delta_chi2"], color=COLORS[1], label="the real sky")
        axes.set(ylabel="number of skies", title=_searched(result))
    panels[0].legend(frameon=False, loc="upper left")
    panels[-1].set_xlabel(r"best $\Delta\chi^2$")
    caption = (
        "The same search, over the whole prior, on the real sky and on featureless skies with the "
        "likelihood's own noise. So the p-value allows for having looked everywhere."
    )
    return Section("Mock skies", [*map(verdict, results), Plot(figure, caption)])


def verdict(result: Mapping[str, Any]) -> str:
    error = f"{result['p_value_error']:.1g}"
    p_value = wording.number(result["p_value"], 10 * float(error))
    answer = (
        "Not significant" if result["p_value"] > _SIGNIFICANT else "Unusual for a featureless sky"
    )
    text = (
        f"{answer}. With {_searched(result)} the search finds Δχ² = {result['delta_chi2']:z.1f}. "
        f"Its global p-value is {p_value} ± {error}, from {result['mocks']} "
        f"featureless skies whose median is {np.median(result['mock_delta_chi2']):.1f}."
    )
    if "scale" in result:
        values = ", ".join(f"{name} = {x:.3g}" for name, x in result["parameters"].items())
        text += f" The best fit is {result['scale']:.2g} times the template's ΔP/P ({values})."
    return text


def _searched(result: Mapping[str, Any]) -> str:
    return nodes(result["nodes"]) if "nodes" in result else result["feature"]


def nodes(count: int) -> str:
    return f"{count} node{'s' * (count != 1)}"
