"""The CMB's residuals, with the best fit's."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from undula.arrays import Array, batch_of_one
from undula.cosmology.cmb import SPECTRA
from undula.probes.cmb import ground, plik
from undula.probes.cmb.bands import Bands
from undula.probes.cmb.combination import Combination
from undula.probes.cmb.probe import CmbProbe
from undula.report.palette import COLORS
from undula.report.sections import Findings, Plot, Section

_LAST_SHOWN = {"TT": 2000, "TE": 1500, "EE": 1200}
_TITLES = {plik.PLANCK: "Planck 2018", ground.ACT: "ACT DR6", ground.SPT: "SPT-3G 2018"}


def sections(findings: Findings) -> list[Section]:
    probe = next(probe for probe in findings.model.probes if isinstance(probe, CmbProbe))
    selection = probe.selection
    plain_point = batch_of_one(findings.summary["featureless"]["parameters"])
    plain = probe.spectra(plain_point, featureless=True)[0]
    best = probe.spectra(batch_of_one(findings.summary["modes"][0]["parameters"]))[0]
    if selection.combination:
        plots = _experiments(selection.combination, plain, best)
    else:
        plots = [_high_multipoles(selection.spectra, plain, best)] if selection.spectra else []
    if selection.single_low_multipoles:
        plots.append(_low_multipoles(plain[0], best[0]))
    return [Section("Residuals", plots)] if plots else []


def _high_multipoles(names: Sequence[str], plain: Array, best: Array) -> Plot:
    def draw(axes: Axes, name: str) -> None:
        row = SPECTRA.index(name)
        _residuals(axes, name, plain[row], best[row])

    caption = (
        "Planck 2018 and the best fit, each minus the best fit with no feature, in units of the "
        "error of plik-lite's bins. Where the thin line leaves the thick one, the bins hide part "
        "of the feature."
    )
    return Plot(_panels(names, draw), caption)


def _experiments(combination: Combination, plain: Array, best: Array) -> list[Plot]:
    residuals = combination.residuals(plain), combination.residuals(best)
    return [_experiment(*each) for each in zip(combination.experiments, *residuals, strict=True)]


def _experiment(bands: Bands, from_plain: Array, from_best: Array) -> Plot:
    centres, errors = bands.centres, np.sqrt(np.diag(bands.covariance))
    pulls, fit = from_plain / errors, (from_plain - from_best) / errors

    def draw(axes: Axes, name: str) -> None:
        rows = bands.spectra == name
        _binned(axes, centres[rows], pulls[rows], fit[rows])

    caption = (
        f"{_TITLES[bands.experiment]}, in the bands used, and the best fit, each minus the best "
        "fit with no feature, in units of the bands' errors. Each fit has its own calibration "
        "and ΛCDM parameters."
    )
    return Plot(_panels(list(dict.fromkeys(bands.spectra)), draw), caption)


def _panels(names: Sequence[str], draw: Callable[[Axes, str], None]) -> Figure:
    figure = Figure(figsize=(7, 0.6 + 1.9 * len(names)), layout="constrained")
    panels = figure.subplots(len(names), squeeze=False)[:, 0]
    for axes, name in zip(panels, names, strict=True):
        draw(axes, name)
        axes.axhline(0, color="black", lw=0.5)
        axes.set(ylim=(-3.8, 3.8), ylabel=f"{name} residual / σ")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False
    )
    panels[-1].set_xlabel(r"multipole $\ell$")
    return figure


def _low_multipoles(plain: Array, best: Array) -> Plot:
    ell, measured, *errors = plik.multipoles("TT")[:, : plik.FIRST_MULTIPOLE - 2]
    rows = ell.astype(int)
    figure = Figure(figsize=(7, 2.4), layout="constrained")
    axes = figure.subplots()
    axes.errorbar(ell, measured - plain[rows], errors, fmt=".", lw=0.6, color="0.55")
    axes.plot(ell, (best - plain)[rows], color=COLORS[1])
    axes.axhline(0, color="black", lw=0.5)
    axes.set(xlabel=r"multipole $\ell$", ylabel=r"TT residual in $D_\ell$ [µK²]")
    return Plot(figure, "TT below ℓ = 30 and the best fit, minus the best fit with no feature.")


def _residuals(axes: Axes, name: str, plain: Array, best: Array) -> None:
    centres, measured, errors = plik.binned_spectrum(name)
    weights = plik.bin_weights(name)
    pulls = (measured - weights @ plain) / errors
    ell = np.arange(plik.FIRST_MULTIPOLE, _LAST_SHOWN[name])
    errors_in_d = np.interp(ell, centres, errors / weights.sum(axis=1))
    axes.plot(ell, (best - plain)[ell] / errors_in_d, lw=0.5, color=COLORS[4], label="best fit")
    _binned(axes, centres, pulls, weights @ (best - plain) / errors)
    axes.set_xlim(0, _LAST_SHOWN[name])


def _binned(axes: Axes, centres: Array, pulls: Array, fit: Array) -> None:
    axes.errorbar(centres, pulls, 1, fmt=".", ms=3, lw=0.4, color="0.55", label="data")
    axes.plot(centres, fit, color=COLORS[1], label="best fit, binned")
