"""The page of `undula emulator validate`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from undula.probes.forest.accuracy import Accuracy
from undula.report.page import render
from undula.report.palette import COLORS
from undula.report.sections import Plot, Section, Table
from undula.report.wording import ACCURACY_HEADER, accuracy_rows


def validation_page(accuracy: Accuracy, summary: Mapping[str, Any]) -> str:
    method = (
        f"Each of {summary['simulations']} simulations, with all its mean fluxes, was predicted by "
        f"an emulator trained without its fold, one of {summary['recipe']['folds']}. Its error bar "
        "was calibrated on the other folds. Errors are fractional, in the bins of the data."
    )
    table = Table(ACCURACY_HEADER, accuracy_rows(summary["groups"]), "k is in s/km.")
    blocks: Sequence[Any] = [method, table, _against_data(accuracy), _against_predicted(accuracy)]
    return render("Emulator validation", [Section("Cross-validation", blocks)])


def _against_data(accuracy: Accuracy) -> Plot:
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    ratio = np.sqrt(np.mean(accuracy.error**2, axis=(0, 1))) / accuracy.data_error
    for z, color in zip(np.unique(accuracy.z), COLORS, strict=False):
        here = accuracy.z == z
        axes.semilogx(accuracy.k_skm[here], ratio[here], "o-", color=color, label=f"z = {z}")
    axes.set(xlabel="k [s/km]", ylabel="rms error over the data's error", ylim=(0, None))
    axes.legend(frameon=False)
    return Plot(figure, "The emulator's error in each bin, over the whole design.")


def _against_predicted(accuracy: Accuracy) -> Plot:
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    edges, pull = np.linspace(-5, 5, 51), np.clip(accuracy.error / accuracy.predicted, -5, 5)
    for z, color in zip(np.unique(accuracy.z), COLORS, strict=False):
        here = pull[..., accuracy.z == z].ravel()
        axes.hist(here, edges, density=True, histtype="step", color=color, label=f"z = {z}")
    axes.plot(edges, np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi), "k--", label="unit Gaussian")
    axes.set(xlabel="error over predicted error", ylabel="density")
    axes.legend(frameon=False)
    return Plot(figure, "Honest error bars follow the Gaussian. The end bins hold all beyond them.")
