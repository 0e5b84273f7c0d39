"""The report's sections on the Lyman-α forest."""

import numpy as np
from matplotlib.figure import Figure
from scipy.special import chdtrc

from undula.arrays import batch_of_one
from undula.emulator.domain import THERMAL
from undula.probes.forest.likelihood import ForestProbe
from undula.probes.forest.priors import at
from undula.report import flux_power
from undula.report.palette import COLORS
from undula.report.sections import Findings, Plot, Section, Table
from undula.report.triangle import triangle

_SHOWN_SAMPLES, _MOST_SHOWN = 1500, 4


def sections(findings: Findings) -> list[Section]:
    (probe,) = (each for each in findings.model.probes if isinstance(each, ForestProbe))
    return [
        Section("Flux power", [flux_power.spectra(findings, probe)]),
        Section(
            "Goodness of fit",
            [_goodness_of_fit(findings, probe), flux_power.residuals(findings, probe)],
        ),
        Section("The gas", [_degeneracies(findings, probe)]),
        Section("The emulator", [_error_budget(findings, probe), _latent_space(findings, probe)]),
    ]


def _goodness_of_fit(findings: Findings, probe: ForestProbe) -> Table:
    summary = findings.summary
    fits = {
        "maximum likelihood": (summary["modes"][0], False),
        "maximum posterior": (summary["maximum_posterior"], False),
        "no feature, maximum likelihood": (summary["featureless"], True),
    }
    rows, together = [], {}
    for name, (fit, featureless) in fits.items():
        models = flux_power.model_at(probe, fit["parameters"], featureless=featureless)
        alone = [part.chi2(model) for part, model in zip(probe.data, models, strict=True)]
        together[name] = probe.chi2(batch_of_one(fit["parameters"]), featureless=featureless)[0]
        rows.append([name, *(f"{value:.1f}" for value in (together[name], *alone))])
    chance = chdtrc(probe.data_points, together["maximum posterior"])
    return Table(
        ["", f"χ², {probe.data_points} bins", *(f"z = {part.z}" for part in probe.data)],
        rows,
        "The first column counts the errors of the emulator and the simulations. The others count "
        "only the data's, at each redshift alone. The likelihood also holds the determinant of "
        "those errors and ignores every prior, so its maximum need not have the least χ². "
        "A true model would exceed "
        f"the maximum posterior's χ² with probability {chance:.2g}, if nothing had been fitted.",
    )


def _degeneracies(findings: Findings, probe: ForestProbe) -> Plot:
    z = probe.data[-1].z
    gas = (at(name, z) for name in (*THERMAL.values(), "tau0"))
    names = [*findings.free_names[:_MOST_SHOWN], *(x for x in gas if x not in findings.model.fixed)]
    return Plot(
        triangle(findings, names),
        f"As Figure 12 of Yuan et al.: the feature and the gas at z = {z}. The thermal state is "
        "confined to the convex hull of the simulations.",
    )


def _error_budget(findings: Findings, probe: ForestProbe) -> str:
    power, deviation = probe.flux_power(findings.draws(_SHOWN_SAMPLES))
    error = np.sqrt(np.mean(probe.emulator_error(power, deviation) ** 2, axis=0))
    ratio = error / probe.data.error_kms
    return (
        f"The emulator was trained on {probe.emulator.provenance['simulations']} simulations, and "
        "its error bars were calibrated by cross-validation. Over this posterior they are "
        f"{np.median(ratio):.2f} of the data's error in the median bin, and {ratio.max():.2f} in "
        "the worst. They are part of the likelihood."
    )


def _latent_space(findings: Findings, probe: ForestProbe) -> Plot:
    part, process = probe.data[-1], probe.processes[-1]
    lengths = np.exp(process.kernel["log_length"])
    training = process.training_positions / lengths
    shown = np.argsort(-training.std(axis=0))[:2]
    posterior = process.latent(probe.emulator_inputs(findings.draws(_SHOWN_SAMPLES), -1)) / lengths
    figure = Figure(figsize=(7, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(*posterior.T[shown], ".", ms=2, color=COLORS[4], alpha=0.5, label="posterior")
    axes.plot(*training.T[shown], ".", ms=3, color=COLORS[0], label="training spectra")
    inducing = process.kernel["inducing"] / lengths
    axes.plot(*inducing.T[shown], "x", ms=4, color="k", alpha=0.6, label="inducing points")
    axes.set_xlabel(f"latent dimension {shown[0] + 1} [correlation lengths]")
    axes.set_ylabel(f"latent dimension {shown[1] + 1} [correlation lengths]")
    figure.legend(loc="outside upper center", ncols=3, frameon=False, markerscale=2)
    return Plot(
        figure,
        f"As Figure 8 of Yuan et al.: the latent space at z = {part.z}, in the two dimensions over "
        "which the training set spreads furthest.",
    )
