"""The forest's figures in the manual: `python validation/suite/figures.py BOUNDS SUITE VALIDATION`.

The folders are those of bounds.py, of the campaign, and of `undula emulator validate`.
"""

import re
import sys
from base64 import b64decode
from pathlib import Path

import numpy as np
from getdist import loadMCSamples, plots

import undula
from undula.inference.marginals import upper_limits_by
from undula.report.dao import K_PEAK_EDGES, limit_figure
from undula.report.palette import COLORS

FIGURES = Path(__file__).parents[2] / "docs" / "figures"
BOUNDS, SUITE, VALIDATION = map(Path, sys.argv[1:])


def from_report(folder, number):
    page = (folder / "report.html").read_text(encoding="utf-8")
    image = re.search(rf'alt="As Figure {number}\D[^"]*" src="[^,]*,([^"]*)"', page)[1]
    (FIGURES / f"dao-{number}.png").write_bytes(b64decode(image))


def chain(name):
    return loadMCSamples(str(BOUNDS / name / "chains" / "chain"), no_cache=True)


def beside_the_default(number, case, label, names):
    plotter = plots.get_subplot_plotter(width_inch=1.5 + 1.2 * len(names))
    plotter.triangle_plot(
        [chain("dao"), chain(case)],
        names,
        filled=[True, False],
        contour_colors=list(COLORS[:2]),
        legend_labels=["default", label],
    )
    plotter.export(str(FIGURES / f"dao-{number}.png"), dpi=90)


def limits(case, edges):
    samples = chain(case)
    return upper_limits_by(samples["f"], samples["k_peak"], samples.weights, edges)


for folder, numbers in ((BOUNDS / "dao", (1, 2, 12)), (SUITE, (9,)), (VALIDATION, (10, 11))):
    for number in numbers:
        from_report(folder, number)
gas = [f"{name}_z4.2" for name in ("T0", "gamma", "u0")]
beside_the_default(13, "dao-patchy", "patchy", ["k_peak", "A", "f", *gas])
beside_the_default(14, "dao-noise", "noise", ["k_peak", "A", "f"])

# The default posterior has few samples at small k_peak.
rows = np.vstack(
    [
        limits("dao-large-scales", K_PEAK_EDGES[K_PEAK_EDGES <= 30]),
        limits("dao-log-k", K_PEAK_EDGES[K_PEAK_EDGES >= 30]),
    ]
)
cut = limits("dao-below-0.1-log-k", K_PEAK_EDGES)
figure = limit_figure(rows)
figure.axes[0].hlines(cut[:, 2], *cut.T[:2], COLORS[2], "dashed", label="below 0.1 s/km")
figure.axes[0].legend(frameon=False)
figure.savefig(FIGURES / "dao-limits.png", dpi=110)
print("k_peak from, to, and the limit on f:", rows.round(3), cut.round(3), sep="\n")

found = undula.profile("dao", "f", np.arange(0, 0.36, 0.05))
print("f, −2Δ ln L and χ²:", np.round([found[x] for x in ("values", "delta", "chi2")], 2), sep="\n")
