import pytest

from undula.arrays import point_at
from undula.inference.maxima import maximize
from undula.inference.target import Target
from undula.priors.distributions import Normal, Uniform
from undula.priors.joint import Constrained, Independent


def bowl(points):
    return -50 * ((points["x"] - 1) ** 2 + (points["y"] - 1) ** 2)


@pytest.mark.parametrize(("posterior", "x"), [(False, 1), (True, 0.8)])
def test_prior_moves_only_the_posterior_maximum(posterior, x, rng):
    prior = Independent({"x": Normal(0, 0.2), "y": Uniform(0, 3)})
    best = maximize(Target(prior, bowl), prior.sample(rng, 500), rng, posterior=posterior)
    assert point_at(best, 0) == pytest.approx({"x": x, "y": 1}, abs=0.005)


def test_maximum_on_a_slanted_edge(rng):
    square = Independent({"x": Uniform(0, 3), "y": Uniform(0, 3)})
    prior = Constrained(square, lambda p: p["x"] + p["y"] <= 1)
    best = maximize(Target(prior, bowl), prior.sample(rng, 500), rng)
    assert point_at(best, 0) == pytest.approx({"x": 0.5, "y": 0.5}, abs=0.005)
