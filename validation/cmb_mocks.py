"""Injected dips, and the depth of the search on mock skies. About 10 CPU minutes.

python validation/cmb_mocks.py [coverage] [depth]
"""

import sys

import numpy as np
from scipy import stats

from undula.arrays import batch_of_one, point_at, select
from undula.errors import UndulaError
from undula.inference.maxima import maximize
from undula.inference.modes import find_modes
from undula.inference.target import Target
from undula.probes.cmb.dip_search import DipSearch
from undula.probes.cmb.probe import SKY
from undula.workflows.analysis import Analysis

INJECTIONS = 200


def on_sky(skies, prior, sky, featureless=False):
    def log_likelihood(points):
        chosen = {SKY: np.full(len(points["l"]), sky)}
        return skies.log_likelihood(points | chosen, featureless=featureless)

    return Target(prior, log_likelihood)


def coverage(rng):
    """With truths from the prior, each truth's rank in its posterior must be uniform."""
    analysis = Analysis.read(
        "sound-speed", {"sampler.particles": 2000, "sampler.effective_samples": 100}
    )
    model = analysis.model()
    prior, probe = model.prior(), model.probes[0]
    truths = prior.sample(rng, INJECTIONS)
    skies, ranks, repeats = probe.mock(truths, rng), [], 0
    for sky in range(INJECTIONS):
        for particles in (2000, 8000, 32_000):
            sampler = analysis.sampler.model_copy(update={"particles": particles})
            try:
                samples = sampler.sample(on_sky(skies, prior, sky), rng)
                break
            except UndulaError:
                repeats += 1
        else:
            raise SystemExit(f"no convergence for {point_at(truths, sky)}")
        ranks.append([samples.weights @ (samples.points[n] < truths[n][sky]) for n in truths])
    strong = probe.signal_chi2(truths) > 25
    print(f"{INJECTIONS} injections, {strong.sum()} above 5σ; {repeats} runs needed more particles")
    for name, rank in zip(truths, np.transpose(ranks), strict=True):
        inside = [np.abs(rank - 0.5) < level / 2 for level in (0.68, 0.95)]
        print(
            f"{name}: in 68% {inside[0].mean():.3f}, in 95% {inside[1].mean():.3f} "
            f"(above 5σ: {inside[0][strong].mean():.2f}, {inside[1][strong].mean():.2f}), "
            f"KS p = {stats.kstest(rank, 'uniform').pvalue:.2f}"
        )


def depth(rng):
    """How far the mocks' quick search falls short of the full one."""
    smooth = batch_of_one({"epsilon_1": 1e-4, "epsilon_2": 0.035})
    for nodes, count in ((1, 30), (4, 8)):
        model = Analysis.read("sound-speed", {"feature.nodes": nodes}).model()
        prior = model.prior()
        skies = model.probes[0].mock(select(smooth, [0] * count), rng, featureless=True)
        quick, full = DipSearch(skies, prior, smooth, rng).delta_chi2(np.arange(count)), []
        for sky in range(count):
            target, plain = (on_sky(skies, prior, sky, each) for each in (False, True))
            draws = prior.sample(rng, 4000)
            best = target.log_likelihood(find_modes(target, draws, rng)).max()
            full.append(-2 * (best - plain.log_likelihood(maximize(plain, draws, rng))[0]))
        shortfall = quick - full
        print(
            f"{nodes} nodes, {count} skies: quick minus full Δχ²: mean {shortfall.mean():.2f},",
            f"median {np.median(shortfall):.2f},",
            f"range {shortfall.min():.2f} to {shortfall.max():.2f}",
        )


if __name__ == "__main__":
    checks = {check.__name__: check for check in (coverage, depth)}
    for name in sys.argv[1:] or checks:
        checks[name](np.random.default_rng(0))
