import numpy as np
import pytest
from scipy import stats

from undula import UndulaError
from undula.arrays import to_matrix
from undula.inference import ensemble, jumps
from undula.inference.ensemble import Ensemble
from undula.inference.mixture import Mixture
from undula.inference.target import Target
from undula.priors.distributions import InverseUniform, LogUniform, Normal, Uniform
from undula.priors.joint import Constrained, Independent

SQUARE = Independent({"f": Uniform(0, 1), "A": Uniform(0, 1)})
# As in the DAO posterior, the second parameter matters only where the first is large.
FUNNEL = Target(SQUARE, lambda p: -0.5 * (p["f"] * (0.2 + p["A"]) / 0.05) ** 2)


def funnel_means():
    grid = dict(zip("fA", np.meshgrid(*[(np.arange(1000) + 0.5) / 1000] * 2), strict=True))
    weights = np.exp(FUNNEL.log_likelihood(grid))
    return [np.average(grid[name], weights=weights) for name in "fA"]


def pulls(samples, means):
    draws = to_matrix(samples.points, samples.points)
    mean = np.average(draws, axis=0, weights=samples.weights)
    return (mean - means) / draws.std(axis=0) * np.sqrt(samples.effective_samples)


def test_funnel_agrees_with_quadrature(rng):
    samples = Ensemble(walkers=32).sample(FUNNEL, rng)
    assert np.abs(pulls(samples, funnel_means())).max() < 4
    assert samples.diagnostics["chain_in_autocorrelation_times"] >= 50


def test_that_check_sees_a_jump_without_its_hastings_factor(rng, monkeypatch):
    learn = jumps.learn_jumps

    def learn_and_spoil(*arguments):
        learned = learn(*arguments)
        monkeypatch.setattr(Mixture, "log_density", lambda self, x: np.zeros(len(x)))
        return learned

    monkeypatch.setattr(jumps, "learn_jumps", learn_and_spoil)
    samples = Ensemble(walkers=32).sample(FUNNEL, rng)
    assert np.abs(pulls(samples, funnel_means())).max() > 4


def test_correlated_gaussian_on_very_different_scales(rng):
    scales = np.array([1e-11, 1.0, 1e3, 0.1])
    covariance = 0.9 + 0.1 * np.eye(4)
    prior = Independent({f"x{i}": Normal(0, 5 * scale) for i, scale in enumerate(scales)})
    likelihood = stats.multivariate_normal(np.ones(4), covariance)
    target = Target(prior, lambda p: likelihood.logpdf(to_matrix(p, prior.bounds) / scales))
    samples = Ensemble(walkers=32).sample(target, rng)
    exact = np.linalg.inv(np.linalg.inv(covariance) + np.eye(4) / 25)
    mean = exact @ np.linalg.solve(covariance, np.ones(4))
    assert np.abs(pulls(samples, mean * scales)).max() < 4
    draws = to_matrix(samples.points, prior.bounds) / scales
    np.testing.assert_allclose(np.cov(draws.T, aweights=samples.weights), exact, rtol=0.06)


def test_priors_that_are_flat_on_other_scales_agree_with_quadrature(rng):
    shapes = {"m": InverseUniform(1, 100), "k": LogUniform(0.1, 50), "u": LogUniform(-1, -1e-3)}
    target = Target(Independent(shapes), lambda p: -sum(np.abs(x) for x in p.values()) / 5)
    grids = (each.quantile((np.arange(20_000) + 0.5) / 20_000) for each in shapes.values())
    means = [np.average(x, weights=np.exp(-np.abs(x) / 5)) for x in grids]
    assert np.abs(pulls(Ensemble(walkers=32).sample(target, rng), means)).max() < 4


def test_likelihood_is_never_asked_outside_a_constraint(rng):
    def flat(points):
        assert np.all(points["f"] < points["A"])
        return np.zeros(len(points["f"]))

    target = Target(Constrained(SQUARE, lambda p: p["f"] < p["A"]), flat)
    assert np.abs(pulls(Ensemble(walkers=32).sample(target, rng), [1 / 3, 2 / 3])).max() < 4


def test_global_random_state_is_neither_used_nor_changed():
    def first_draws(global_seed):
        np.random.seed(global_seed)  # noqa: NPY002
        samples = Ensemble(walkers=8).sample(FUNNEL, np.random.default_rng(1))
        assert np.random.rand() == np.random.RandomState(global_seed).rand()  # noqa: NPY002
        return samples.points["f"]

    np.testing.assert_array_equal(first_draws(1), first_draws(2))


def test_walkers_that_stay_apart_do_not_pass_as_converged(rng):
    mixed = rng.normal(size=(1000, 16, 1))
    assert ensemble.autocorrelation_times(mixed) < 2
    assert 50 * ensemble.autocorrelation_times(mixed + 3 * (np.arange(16) % 2)[:, None]) > 1000


@pytest.mark.parametrize(
    ("options", "target", "message"),
    [
        (
            {"max_steps": 100, "walkers": 8, "autocorrelation_times": 100},
            FUNNEL,
            "has not converged",
        ),
        ({"walkers": 10**7}, FUNNEL, "GB of memory"),
        ({}, Target(SQUARE, lambda p: np.full(len(p["f"]), np.nan)), "not a number"),
    ],
)
def test_refusals(options, target, message, rng):
    with pytest.raises(UndulaError, match=message):
        Ensemble(**options).sample(target, rng)
