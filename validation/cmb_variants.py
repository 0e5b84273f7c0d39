"""The sound-speed paper's checks, each with one node. About 5 CPU minutes.

python validation/cmb_variants.py [NAME ...]
"""

import sys

import numpy as np

from undula.workflows.analysis import Analysis
from undula.workflows.run import analyse

VARIANTS = {
    "full": {},
    "linear": {"feature.parameterization": "linear"},
    "TT": {"probes.planck.spectra": "TT"},
    "TE": {"probes.planck": {"spectra": "TE", "low_multipoles": True}},
    "EE": {"probes.planck": {"spectra": "EE", "low_multipoles": True}},
    "wide": {"feature.wide_prior": True},
    "free": {"probes.planck.free_background": True},
    "wide-free": {"feature.wide_prior": True, "probes.planck.free_background": True},
    "cross": {"probes.planck.cross_correlations": True},
    "binned": {"probes": ["plik-lite", "planck-lowl-tt", "planck-lowl-ee", "planck-lensing"]},
}
DIP = ("tau_1", "u_1", "l")
BACKGROUND = ("omega_b", "omega_c", "theta_mc", "tau_reio", "log_A_s", "n_s", "A_planck")


def largest_correlation(samples, chosen):
    columns = [np.log(np.abs(samples.points[name])) for name in DIP]
    columns += [samples.points[name] for name in BACKGROUND]
    covariance = np.cov(columns, aweights=samples.weights * chosen)
    block = (covariance / np.sqrt(np.outer(*[np.diag(covariance)] * 2)))[: len(DIP), len(DIP) :]
    row, column = np.unravel_index(np.abs(block).argmax(), block.shape)
    return f"{block[row, column]:+.2f} ({DIP[row]}, {BACKGROUND[column]})"


def describe(name):
    findings = analyse(Analysis.read("sound-speed-full", VARIANTS[name]))
    summary, samples = findings.summary, findings.samples
    print(
        f"{name}: ln B = {summary['log_bayes_factor']:.2f} "
        f"± {summary['log_bayes_factor_error']:.2f}"
    )
    modes = (f"{m['parameters']['tau_1']:.0f}: {m['delta_chi2']:.1f}" for m in summary["modes"])
    print("  τ and Δχ²:", ", ".join(modes))
    if "omega_b" in samples.points:
        marginals = summary["parameters"]
        print(
            " ",
            ", ".join(
                f"{n} {marginals[n]['mean']:.6g} ± {marginals[n]['std']:.2g}" for n in BACKGROUND
            ),
        )
        print("  largest correlation of the dip with ΛCDM:", largest_correlation(samples, 1))
        for tau in (-102, -200, -800):
            near = np.abs(samples.points["tau_1"] / tau - 1) < 0.08
            print(f"    within the mode at {tau}:", largest_correlation(samples, near))


if __name__ == "__main__":
    for variant in sys.argv[1:] or VARIANTS:
        describe(variant)
