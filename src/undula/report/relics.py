"""The report's sections on warm dark matter and axions, beside published bounds."""

import numpy as np

from undula.inference.marginals import upper_limits_by
from undula.report import feature, wording
from undula.report.sections import Findings, Section, Table

_RELIC_BOUNDS = [
    ["Iršič et al. 2024", "> 5.7", "uniform in 1/m"],
    ["Iršič et al. 2024, below 0.1 s/km", "> 4.1", "uniform in 1/m"],
    ["Villasenor et al. 2023", "> 3.1", "uniform in 1/m"],
]
_FRACTION_BOUNDS = {1: 0.16, 2: 0.35, 3: 0.50, 4: 0.67}
_CAPTION = (
    "95% bounds. The published ones are from the data of Boera et al. 2019, with other "
    "simulations and other priors on the gas."
)


def wdm_sections(findings: Findings) -> list[Section]:
    tables = []
    if findings.free_names == ["m_kev", "f"]:
        tables = [_fractions(findings)]
    elif findings.model.fixed.get("f") == 1 and findings.free_names:
        rows = [_ours(findings, "m_kev"), *_RELIC_BOUNDS]
        tables = [Table(["", "m [keV]", "prior"], rows, _CAPTION)]
    return [Section("Warm dark matter", [*tables, *feature.plots(findings)])]


def axion_sections(findings: Findings) -> list[Section]:
    rows = [_ours(findings, name) for name in findings.free_names]
    rows.append(["Rogers & Peiris 2021", "> -19.7", "-22 to -19"])
    table = Table(["", "log₁₀ m [eV]", "prior"], rows, _CAPTION)
    return [Section("Axions", [table, *feature.plots(findings)])]


def _ours(findings: Findings, name: str) -> list[str]:
    marginal, model = findings.summary["parameters"][name], findings.model
    prior = wording.prior(model.distributions[name], model.prior().bounds[name], marginal["std"])
    return ["this analysis", wording.interval(marginal), prior]


def _fractions(findings: Findings) -> Table:
    points, weights = findings.samples.points, findings.samples.weights
    rows = []
    for m_kev, published in _FRACTION_BOUNDS.items():
        edges = m_kev * np.array([0.85, 1.15])
        limits = upper_limits_by(points["f"], points["m_kev"], weights, edges)
        ours = f"< {limits[0, 2]:.2f}" if len(limits) else "too few samples"
        rows.append([f"{m_kev} ± 15%", ours, f"< {published:.2f}"])
    return Table(["m [keV]", "f", "Garcia-Gallego et al. 2025"], rows, _CAPTION)
