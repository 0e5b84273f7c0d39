"""The samplers and the mode finder on Planck's likelihood. About 12 CPU minutes.

python validation/cmb_sampling.py [evidence] [modes] [seeds]

`modes` needs Py-BOBYQA.
"""

import sys

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.special import logsumexp, softmax
from scipy.stats.qmc import Sobol

from undula.arrays import select
from undula.inference.coordinates import Coordinates
from undula.workflows.analysis import Analysis

RANGES_OF_TAU = [-2000, -900, -700, -300, -150, -63]


def sampled(seed, **settings):
    analysis = Analysis.read("sound-speed", settings)
    model, rng = analysis.model(), np.random.default_rng(seed)
    return analysis.sampler, model, analysis.sampler.sample(model.target(), rng)


def shares(tau, weights):
    return np.histogram(tau, RANGES_OF_TAU, weights=weights)[0].round(3)


def brute_force(model, seed):
    """A Sobol sum over the base prior, and over a box that holds ε₁ and n_s's posterior."""
    layout, unit = model.feature.node_layout, Sobol(5, rng=seed).random(2**21)
    profiles = layout.from_unit(unit[:, :3])
    epsilon_1, n_s = 1e-4 + 0.02 * unit[:, 3], 0.95 + 0.03 * unit[:, 4]
    points = layout.points(profiles) | {
        "epsilon_1": epsilon_1,
        "epsilon_2": 1 - n_s - 2 * epsilon_1,
    }
    log_weights = sum(model.target().log_densities(points)) - layout.log_density(profiles)
    log_evidence = logsumexp(log_weights) + np.log(0.02 * 0.03 / len(unit))
    return log_evidence, shares(points["tau_1"], softmax(log_weights))


def evidence():
    print("one node: ln Z, and the posterior's share between τ =", RANGES_OF_TAU)
    for method in ("smc", "nested"):
        runs = [sampled(seed, sampler=method)[2] for seed in range(5)]
        values = [run.log_evidence for run in runs]
        quoted = np.mean([run.log_evidence_error for run in runs])
        mean_shares = np.mean([shares(run.points["tau_1"], run.weights) for run in runs], axis=0)
        print(
            f"{method}: {np.mean(values):.3f},",
            f"scatter {np.std(values, ddof=1):.3f}, quoted {quoted:.3f}",
            mean_shares.round(3),
        )
    for seed in range(2):
        print(
            "brute force: {:.3f} {}".format(
                *brute_force(Analysis.read("sound-speed").model(), seed)
            )
        )


def modes():
    import pybobyqa

    sampler, model, samples = sampled(0)
    target, rng = model.target(), np.random.default_rng(0)
    found = sampler.modes(target, samples, rng)
    reference = model.log_likelihood(found, featureless=True).max()
    delta_chi2 = -2 * (model.log_likelihood(found) - reference)
    found = select(found, delta_chi2 < -3)
    print(
        "modes:",
        dict(zip(found["tau_1"].round().tolist(), delta_chi2.round(2).tolist(), strict=False)),
    )

    # Depths are scanned as shares of the greatest that |u| < 1 and |s| < 1 allow.
    axes = (
        -np.geomspace(63.1, 1995, 2000),
        np.geomspace(0.00502, 0.316, 40),
        np.geomspace(0.03, 0.99, 30),
    )
    tau, l, share = (each.ravel() for each in np.meshgrid(*axes, indexing="ij"))
    grid = {"tau_1": tau, "u_1": -share * np.minimum(3.29 * l, 1), "l": l}
    grid |= select({name: found[name] for name in ("epsilon_1", "epsilon_2")}, np.full(len(l), 2))
    values = 2 * (target.log_densities(grid)[1] - reference).reshape(2000, 40, 30).max(axis=2)
    peaks = np.nonzero((values == maximum_filter(values, 5)) & (values > 3))
    for row, column in zip(*peaks, strict=True):
        nearest = found["tau_1"][np.abs(found["tau_1"] - axes[0][row]).argmin()]
        print(
            f"scan: τ = {axes[0][row]:.0f}, l = {axes[1][column]:.3f}, "
            f"Δχ² = {-values[row, column]:.2f}; nearest mode {nearest:.0f}"
        )

    coordinates = Coordinates.around(target, target.prior.sample(rng, 1000))
    gains = []
    for start in coordinates.of(found):

        def chi2(x):
            return min(-2 * (coordinates.log_likelihood(x[None])[0] - reference), 100)

        result = pybobyqa.solve(
            chi2,
            start.clip(*coordinates.box),
            bounds=tuple(coordinates.box),
            rhobeg=1e-3,
            rhoend=1e-7,
            maxfun=400,
        )
        gains.append(chi2(start) - result.f)
    print(f"Py-BOBYQA lowers the modes' χ² by at most {max(gains):.3f}")


def seeds():
    for method, count in (("smc", 5), ("nested", 1)):
        for seed in range(count):
            *_, run = sampled(seed, sampler=method, **{"feature.nodes": 4})
            print(
                f"four nodes, {method}, seed {seed}: ln Z = {run.log_evidence:.3f} ± "
                f"{run.log_evidence_error:.3f}, {run.effective_samples:.0f} effective samples, "
                f"{run.diagnostics['likelihood_calls']} calls"
            )


if __name__ == "__main__":
    checks = {check.__name__: check for check in (evidence, modes, seeds)}
    for name in sys.argv[1:] or checks:
        checks[name]()
