"""Tempered SMC and nested sampling, on posteriors that are known exactly."""

from dataclasses import dataclass
from math import log

import anesthetic
import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from undula.errors import UndulaError
from undula.inference import population
from undula.inference.sampler import parse_sampler
from undula.inference.target import Target
from undula.priors.distributions import LogUniform, Normal, Uniform
from undula.priors.joint import Independent

both = pytest.mark.parametrize("method", ["smc", "nested"])
CENTRES, WIDTHS, SHARES = np.array([[0.1, 3.0, 40.0], [0.01, 0.1, 0.03], [0.2, 0.3, 0.5]])


def sampler(method, particles=2000, effective_samples=300):
    return parse_sampler(
        {"method": method, "particles": particles, "effective_samples": effective_samples}
    )


def three_modes(points):
    """Normalised in ln|a| and b. It has a narrow ridge in b and c."""
    bumps = stats.norm.logpdf(np.log(-points["a"])[:, None], np.log(CENTRES), WIDTHS)
    ridge = -((points["b"] - points["c"]) ** 2) / (2 * 0.05**2) - log(0.05 * np.sqrt(2 * np.pi))
    return logsumexp(bumps, b=SHARES, axis=1) + ridge


PRIOR = Independent({"a": LogUniform(-100, -0.01), "b": Uniform(-10, 10), "c": Normal(1, 1)})
TARGET, LOG_EVIDENCE = Target(PRIOR, three_modes), -log(log(1e4) * 20)


@both
def test_evidence_and_weights_of_separate_modes(method, rng):
    samples = sampler(method).sample(TARGET, rng)
    assert samples.log_evidence_error < 0.1
    assert abs(samples.log_evidence - LOG_EVIDENCE) < 3.5 * samples.log_evidence_error
    mode = np.digitize(-samples.points["a"], [1, 10])
    np.testing.assert_allclose(np.bincount(mode, samples.weights), SHARES, atol=0.05)
    assert samples.weights @ samples.points["b"] == pytest.approx(1, abs=0.1)
    assert np.cov(samples.points["b"], aweights=samples.weights) == pytest.approx(1, abs=0.15)
    np.testing.assert_allclose(samples.log_likelihood, three_modes(samples.points))


@both
def test_quoted_errors_match_the_scatter_between_seeds(method):
    runs = [
        sampler(method, 1000, 50).sample(TARGET, np.random.default_rng(seed)) for seed in range(16)
    ]
    evidence = [(run.log_evidence - LOG_EVIDENCE) / run.log_evidence_error for run in runs]
    means = [(run.weights @ run.points["c"] - 1) * run.effective_samples**0.5 for run in runs]
    assert 0.5 < np.std(evidence, mean=0) < 1.5
    assert np.std(means, mean=0) < 1.5


@both
def test_constant_likelihood_returns_the_prior(method, rng):
    samples = sampler(method).sample(Target(PRIOR, lambda p: np.zeros(len(p["a"]))), rng)
    assert samples.log_evidence == pytest.approx(0, abs=1e-3)
    assert stats.kstest(samples.points["c"][:2000], stats.norm(1).cdf).pvalue > 0.001


@both
def test_likelihood_that_is_zero_on_most_of_the_prior(method, rng):
    target = Target(PRIOR, lambda p: np.where(p["b"] > 6, -((p["c"] - 1) ** 2) / 2, -np.inf))
    samples = sampler(method).sample(target, rng)
    assert samples.log_evidence == pytest.approx(log(0.2 / 2**0.5), abs=0.15)


@dataclass(frozen=True)
class SortedPairs:
    """Two uniform pairs (x, y), with x_1 > x_2."""

    bounds = dict.fromkeys(["x_1", "x_2", "y_1", "y_2", "w"], (0.0, 1.0))
    sorted_groups = (("x_1", "y_1"), ("x_2", "y_2"))

    def sample(self, rng, size):
        values = rng.random((5, size))
        values[:2] = -np.sort(-values[:2], axis=0)
        return dict(zip(self.bounds, values, strict=True))

    def log_density(self, points):
        inside = np.all([(points[name] >= 0) & (points[name] <= 1) for name in self.bounds], axis=0)
        return np.where(inside & (points["x_1"] > points["x_2"]), log(2), -np.inf)


@both
def test_sorted_groups_keep_their_partners(method, rng):
    """Half of each pair's density is a spike at x = 0.3, where y follows w."""

    def log_likelihood(p):
        spikes = [
            stats.norm.pdf(p[f"x_{i}"], 0.3, 0.005)
            * stats.norm.pdf(p[f"y_{i}"], 0.3 + 0.4 * p["w"], 0.05)
            for i in (1, 2)
        ]
        return np.log((1 + np.array(spikes)) / 2).sum(axis=0)

    samples = sampler(method, 3000).sample(Target(SortedPairs(), log_likelihood), rng)
    assert abs(samples.log_evidence) < 3.5 * samples.log_evidence_error
    in_spike = [
        samples.weights @ (np.abs(samples.points[name] - 0.3) < 0.02) for name in ("x_1", "x_2")
    ]
    # The first is there if the other is too or lies below, and the second likewise.
    np.testing.assert_allclose(
        in_spike, [0.52 * (0.52 + 2 * 0.14), 0.52 * (0.52 + 2 * 0.34)], atol=0.04
    )


@both
def test_particles_that_cannot_move_are_refused(method, rng, monkeypatch):
    monkeypatch.setattr(population.Mover, "_step", lambda *arguments: None)
    with pytest.raises(UndulaError, match="has not converged"):
        sampler(method).sample(TARGET, rng)


@both
def test_too_few_effective_samples_are_refused(method, rng):
    with pytest.raises(UndulaError, match="effective samples"):
        sampler(method, 1000, 10**6).sample(TARGET, rng)


def test_more_particles_than_memory_are_refused_at_once(rng):
    with pytest.raises(UndulaError, match="memory"):
        sampler("smc", 10**12).sample(TARGET, rng)


def test_anesthetic_reads_a_nested_run(tmp_path, rng):
    samples = sampler("nested", 1000).sample(TARGET, rng)
    for name, text in samples.files.items():
        (tmp_path / name).write_text(text)
    run = anesthetic.read_chains(str(tmp_path / "nested"))
    assert run.nlive.max() == 1000
    assert run.logZ() == pytest.approx(samples.log_evidence, abs=0.02)
    assert run["b"].mean() == pytest.approx(samples.weights @ samples.points["b"], abs=0.02)
