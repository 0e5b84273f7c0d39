"""The report's section on dark acoustic oscillations."""

from undula.report.sections import Findings, Plot, Section
from undula.report.triangle import triangle


def sections(findings: Findings) -> list[Section]:
    introduction = (
        "A fraction f of the dark matter oscillates with amplitude A, and its transfer function "
        "first peaks at k_peak. At f = 0 the other two have no effect, so their limits depend on "
        "the prior on f. Figure numbers are those of Yuan et al. 2026 (arXiv:2606.28482)."
    )
    plot = Plot(
        triangle(findings, ["k_peak", "A", "f"]),
        "As Figure 2: the 68% (dark) and 95% (light) credible regions, marginalised over all else.",
    )
    return [Section("Dark acoustic oscillations", [introduction, plot])]
