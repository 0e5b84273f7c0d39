"""The report of an analysis: the sections that all share, around those of its parts."""

from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from undula.files.atomic import to_json
from undula.files.output import versions
from undula.report import wording
from undula.report.credits import credits_section
from undula.report.page import CONTRIBUTORS, render
from undula.report.palette import COLORS
from undula.report.sections import Findings, Plot, Section, Table


def analysis_page(
    findings: Findings, configuration: Mapping[str, Any], notes: Sequence[Section] = ()
) -> str:
    """`notes` qualify the result, and follow it at once."""
    model = findings.model
    own = model.feature.model if model.feature.model in CONTRIBUTORS else "any feature"
    parts = dict.fromkeys([own, *(probe.family for probe in model.probes)])
    contributed = [
        section
        for part in parts
        if part in CONTRIBUTORS
        for section in resolve_name(CONTRIBUTORS[part])(findings)
    ]
    shared = [_parameters(findings), _convergence(findings), credits_section(configuration)]
    return render(
        f"{model.feature.name} against {', '.join(configuration['probes'])}",
        [_result(findings), *notes, *contributed, *shared],
        colophon=to_json({"configuration": configuration, "versions": versions()}),
    )


def _result(findings: Findings) -> Section:
    marginals = findings.summary["parameters"]
    names = findings.free_names
    rows = [[wording.heading(n, marginals[n]), wording.interval(marginals[n])] for n in names]
    table = [Table(["parameter", "95% credible"], rows)] if rows else []
    fixed = ", ".join(f"{name} = {value:g}" for name, value in findings.model.fixed.items())
    verdict = wording.verdict(findings.summary) + (f" Held fixed: {fixed}." if fixed else "")
    return Section(
        "Result", [findings.summary["conclusion"], *table, verdict, *findings.summary["caveats"]]
    )


def _parameters(findings: Findings) -> Section:
    summary, bounds = findings.summary, findings.model.prior().bounds
    maxima = [
        fit["parameters"] | fit["derived"]
        for fit in (summary["modes"][0], summary["maximum_posterior"])
    ]
    rows = [
        [
            wording.heading(name, marginal),
            wording.interval(marginal),
            wording.mean(marginal),
            *(wording.number(point[name], marginal["std"]) for point in maxima),
            wording.prior(findings.model.distributions.get(name), bounds[name], marginal["std"])
            if name in bounds
            else "derived",
        ]
        for name, marginal in summary["parameters"].items()
    ]
    header = ["parameter", "95% credible", "mean", "max. likelihood", "max. posterior", "prior"]
    caption = "Marginal limits. One is one-sided where the posterior runs into an end of the prior."
    return Section("All parameters", [Table(header, rows, caption)])


def _convergence(findings: Findings) -> Section:
    diagnostics = findings.summary["sampler"]
    rows = [
        [key.replace("_", " "), f"{value:.4g}" if isinstance(value, float) else str(value)]
        for key, value in diagnostics.items()
        if isinstance(value, str | int | float)
    ]
    rows.append(["effective samples", f"{findings.samples.effective_samples:.0f}"])
    blocks: list[str | Plot | Table] = [Table(["sampler", ""], rows)]
    if "autocorrelation_steps" in diagnostics:
        blocks.append(_chain_lengths(findings))
    return Section("Convergence", blocks)


def _chain_lengths(findings: Findings) -> Plot:
    diagnostics = findings.summary["sampler"]
    times = diagnostics["autocorrelation_steps"]
    figure = Figure(figsize=(7, 2.9), layout="constrained")
    axes = figure.subplots()
    axes.bar(list(times), diagnostics["steps"] / np.array(list(times.values())), color=COLORS[0])
    axes.axhline(50, color=COLORS[1], linestyle="--")
    axes.set_ylabel("chain length over\nautocorrelation time")
    axes.tick_params(axis="x", rotation=90)
    return Plot(figure, "Each walker's chain, after burn-in, is longer than the 50 times required.")
