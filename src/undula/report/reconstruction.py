"""The page that compares sound-speed models with different numbers of nodes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from undula.features.sound_speed import SoundSpeed
from undula.files.atomic import to_json
from undula.files.output import versions
from undula.inference.chains import quietly
from undula.report import cmb, significance, sound_speed
from undula.report.credits import credits_section
from undula.report.page import render
from undula.report.palette import COLORS
from undula.report.sections import Findings, Plot, Section, Table
from undula.report.significance import nodes

_MODES_OF_ONE_NODE, _MODES_OF_MORE = 20, 6
_TRIANGLE_NODES = 2


def reconstruction_page(
    result: Mapping[str, Any],
    fits: Sequence[Findings],
    tests: Sequence[Mapping[str, Any]],
    configuration: Mapping[str, Any],
) -> str:
    """`fits` has one entry for each number of nodes, from none."""
    richest, shown = fits[-1], min(_TRIANGLE_NODES, len(fits) - 1)
    feature = richest.model.feature
    assert isinstance(feature, SoundSpeed)
    most = nodes(feature.nodes)
    sections = [
        Section("Comparison", [_verdict(result), comparison(result)]),
        *([significance.section(tests)] if tests else []),
        Section(f"Profile, {most}", sound_speed.reconstruction(richest)),
        *cmb.sections(richest),
        Section(
            "Modes",
            [block for count, fit in enumerate(fits) if count for block in _modes(count, fit)],
        ),
        Section(f"Posterior, {nodes(shown)}", [sound_speed.node_triangle(fits[shown])]),
        Section("Slow roll", [_slow_roll(fits), _correlations(richest, feature)]),
        Section(f"Prior, {most}", [sound_speed.prior_plot(feature)]),
        credits_section(configuration),
    ]
    return render(
        f"The inflaton's speed of sound from {', '.join(configuration['probes'])}",
        sections,
        colophon=to_json({"configuration": configuration, "versions": versions()}),
    )


def comparison(result: Mapping[str, Any]) -> Table:
    rows = [
        [
            str(model["nodes"]),
            f"{model['chi2']:.1f}",
            f"{model['delta_chi2']:.1f}",
            "–" if model["p_value"] is None else f"{model['p_value']:.2g}",
            f"{model['delta_aic']:.1f}",
            f"{model['log_bayes_factor']:.2f} ± {model['log_bayes_factor_error']:.2f}",
            model["modes"][0]["shape"] if model["modes"] else "–",
        ]
        for model in result["models"]
    ]
    caption = "Each against no nodes. ΔAIC = Δχ² + 2(2N + 1), and does not allow for the search."
    return Table(["nodes", "χ²", "Δχ²", "global p", "ΔAIC", "ln B", "best fit"], rows, caption)


def _verdict(result: Mapping[str, Any]) -> str:
    best = max(result["models"], key=lambda model: model["log_bayes_factor"])
    return (
        f"The AIC is least at {nodes(result['least_aic_nodes'])}. The evidence is greatest at "
        f"{nodes(best['nodes'])}, with ln B = {best['log_bayes_factor']:.2f}"
        f"{', which is too little to prefer any model' * (best['log_bayes_factor'] < 1)}."
    )


def _modes(count: int, fit: Findings) -> list[str | Table]:
    most = _MODES_OF_ONE_NODE if count == 1 else _MODES_OF_MORE
    return [f"With {nodes(count)}:", sound_speed.modes_table(fit, most)]


@quietly()
def _slow_roll(fits: Sequence[Findings]) -> Plot:
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    shown = {"no dips": (fits[0], COLORS[0]), nodes(len(fits) - 1): (fits[-1], COLORS[1])}
    for axes, pair in zip(
        figure.subplots(1, 2), (("epsilon_2", "epsilon_1"), ("n_s", "epsilon_1")), strict=True
    ):
        for fit, color in shown.values():
            density = fit.chain.get2DDensityGridData(*pair, num_plot_contours=2)
            axes.contour(
                density.x, density.y, density.P, sorted(density.contours[:2]), colors=color
            )
        x_label, y_label = (f"${fits[0].labels[name]}$" for name in pair)
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.set_ylim(bottom=0)
    axes.secondary_yaxis("right", (lambda x: 16 * x, lambda r: r / 16)).set_ylabel("$r$")
    handles = [Line2D([], [], color=color) for _, color in shown.values()]
    figure.legend(handles, shown, loc="outside upper center", ncols=2, frameon=False)
    return Plot(figure, "68% and 95% regions of the slow-roll parameters, with and without dips.")


def _correlations(fit: Findings, feature: SoundSpeed) -> Table:
    points, dips = fit.samples.points, list(feature.node_layout.bounds)
    others = [name for name in fit.model.prior().bounds if name not in dips] + ["n_s"]
    columns = [np.log(np.abs(points[name])) for name in dips] + [points[name] for name in others]
    covariance = np.cov(columns, aweights=fit.samples.weights)
    spread = np.sqrt(np.diag(covariance))
    block = (covariance / np.outer(spread, spread))[len(dips) :, : len(dips)]
    rows = [
        [name, *(f"{value:+.2f}" for value in row)] for name, row in zip(others, block, strict=True)
    ]
    return Table(["", *dips], rows, "Posterior correlations with the dips' parameters' logarithms.")
