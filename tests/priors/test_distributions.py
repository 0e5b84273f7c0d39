import numpy as np
import pytest
from scipy import stats

from undula import UndulaError
from undula.priors.distributions import InverseUniform, LogUniform, Normal, Uniform

PAIRS = [
    (Uniform(-1, 3), stats.uniform(-1, 4)),
    (LogUniform(0.2, 50), stats.loguniform(0.2, 50)),
    (LogUniform(0.2, 50).truncated(1, 80), stats.loguniform(1, 50)),
    (Normal(1, 2), stats.norm(1, 2)),
    (Normal(1, 2).truncated(0, 2), stats.truncnorm(-0.5, 0.5, 1, 2)),
    (Normal(0, 1, lower=9), stats.truncnorm(9, np.inf)),
]


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_density_and_draws_match_scipy(ours, theirs, rng):
    x = np.linspace(-5, 60, 301)
    np.testing.assert_allclose(ours.log_density(x), theirs.logpdf(x))
    draws = ours.sample(rng, 4000)
    assert stats.kstest(draws, theirs.cdf).pvalue > 0.001
    assert stats.kstest(draws + 0.3 * draws.std(), theirs.cdf).pvalue < 0.001


def test_inverse_uniform_is_flat_in_the_inverse(rng):
    prior, x = InverseUniform(2, 50), np.linspace(2, 50, 5001)
    assert stats.kstest(1 / prior.sample(rng, 4000), stats.uniform(0.02, 0.48).cdf).pvalue > 0.001
    below_4 = np.trapezoid(np.exp(prior.log_density(x)) * (x <= 4), x)
    assert prior.quantile(np.array(below_4)) == pytest.approx(4, rel=0.01)


def test_negative_log_uniform_mirrors_the_positive(rng):
    x = np.linspace(-2, 12, 15)
    np.testing.assert_allclose(
        LogUniform(-10, -1).log_density(-x), LogUniform(1, 10).log_density(x)
    )
    assert np.median(LogUniform(-100, -1).sample(rng, 10_000)) == pytest.approx(-10, rel=0.1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Uniform(1, 1),
        lambda: LogUniform(0, 1),
        lambda: Normal(0, 0),
        lambda: Normal(0, 1, 100, 101),
        lambda: Uniform(0, 1).truncated(2, 3),
    ],
)
def test_empty_prior_is_refused(make):
    with pytest.raises(UndulaError):
        make()
