"""The page of `undula emulator validate`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from undula.arrays import Array
from undula.probes.forest.accuracy import Accuracy
from undula.report.page import render
from undula.report.palette import COLORS
from undula.report.sections import Plot, Section, Table
from undula.report.wording import ACCURACY_HEADER, accuracy_rows

_SCALES = {"k < 0.025": (0, 0.0225), "0.025 to 0.07": (0.0225, 0.07), "k > 0.07": (0.07, np.inf)}


def validation_page(emulators: Mapping[str, Accuracy], summary: Mapping[str, Any]) -> str:
    """The first of `emulators` is undula's."""
    folds = summary["recipe"]["folds"]
    left_out = "its whole family" if summary["by_family"] else f"its fold, one of {folds}"
    method = (
        f"Each of {summary['simulations']} simulations, with all its mean fluxes, was predicted by "
        f"an emulator trained without {left_out}. Its error bar "
        "was calibrated on the other folds. Errors are fractional, in the bins of the data. "
        "Figure numbers are those of Yuan et al. 2026 (arXiv:2606.28482)."
    )
    blocks: Sequence[Any] = [
        method,
        Table(
            ACCURACY_HEADER,
            accuracy_rows(summary),
            "k is in s/km. The ratios are of the rms error. A spectrum is in the posterior if it "
            "fits its redshift's data within Δχ² = 14 of the best in the suite.",
        ),
        _against_predicted(emulators),
        _against_data(emulators),
        _by_bin(next(iter(emulators.values()))),
    ]
    return render("Emulator validation", [Section("Cross-validation", blocks)])


def _against_predicted(emulators: Mapping[str, Accuracy]) -> Plot:
    edges = np.linspace(-4, 4, 33)

    def gaussian(axes: Axes) -> None:
        density = np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi)
        axes.plot(edges, density, "k--", linewidth=0.8, label="unit Gaussian")

    figure = _histograms(emulators, lambda each: each.error / each.predicted, edges, gaussian)
    figure.supxlabel("error over predicted error", fontsize="medium")
    return Plot(
        figure, "As Figure 10. Honest error bars follow the Gaussian. The end bins hold all beyond."
    )


def _against_data(emulators: Mapping[str, Accuracy]) -> Plot:
    figure = _histograms(
        emulators,
        lambda each: np.log10(np.abs(each.error) / each.data_error + 1e-9),
        np.linspace(-3, 1, 33),
        lambda axes: axes.axvline(0, color="k", ls="--", linewidth=0.8, label="the data's error"),
    )
    figure.supxlabel("log₁₀ of the error over the data's error", fontsize="medium")
    return Plot(figure, "As Figure 11. Left of the line, the emulator is better than the data.")


def _histograms(
    emulators: Mapping[str, Accuracy],
    measure: Callable[[Accuracy], Array],
    edges: Array,
    mark: Callable[[Axes], object],
) -> Figure:
    first = next(iter(emulators.values()))
    redshifts = np.unique(first.z)
    figure = Figure(figsize=(8, 6.5), layout="constrained")
    panels = figure.subplots(len(redshifts), len(_SCALES), sharex=True, sharey=True)
    for row, z in zip(panels, redshifts, strict=True):
        for axes, (scale, (lower, upper)) in zip(row, _SCALES.items(), strict=True):
            here = (first.z == z) & (first.k_skm > lower) & (first.k_skm <= upper)
            for (name, accuracy), color in zip(emulators.items(), COLORS, strict=False):
                values = np.clip(measure(accuracy)[..., here].ravel(), edges[0], edges[-1])
                axes.hist(values, edges, density=True, histtype="step", color=color, label=name)
            mark(axes)
            axes.set_title(f"z = {z}, {scale} s/km", fontsize="medium")
        row[0].set_ylabel("density")
    handles = panels[0, 0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=4, frameon=False)
    return figure


def _by_bin(accuracy: Accuracy) -> Plot:
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    ratio = np.median(np.abs(accuracy.error), axis=(0, 1)) / accuracy.data_error
    for z, color in zip(np.unique(accuracy.z), COLORS, strict=False):
        here = accuracy.z == z
        axes.semilogx(accuracy.k_skm[here], ratio[here], "o-", color=color, label=f"z = {z}")
    axes.set(xlabel="k [s/km]", ylabel="median error over the data's error", ylim=(0, None))
    axes.legend(frameon=False)
    return Plot(figure, "The deep kernel's error in each bin, over the whole design.")
