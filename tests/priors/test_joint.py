import numpy as np
import pytest

from undula import UndulaError
from undula.arrays import batch_of_one
from undula.priors.distributions import Uniform
from undula.priors.joint import Constrained, Independent, Product, with_distributions

SQUARE = Product([Independent({"x": Uniform(0, 2)}), Independent({"y": Uniform(0, 2)})])
TRIANGLE = Constrained(SQUARE, lambda points: points["x"] < points["y"])


def test_product_multiplies_densities_and_refuses_a_repeated_name():
    assert SQUARE.log_density(batch_of_one({"x": 1, "y": 2, "z": 9})) == pytest.approx(-np.log(4))
    with pytest.raises(UndulaError, match="x, y would have two priors"):
        Product([SQUARE, SQUARE])


def test_constraint_cuts_draws_and_density(rng):
    draws = TRIANGLE.sample(rng, 20_000)
    assert len(draws["x"]) == 20_000
    assert (draws["x"].mean(), draws["y"].mean()) == pytest.approx((2 / 3, 4 / 3), abs=0.01)
    assert TRIANGLE.log_density(batch_of_one({"x": 1.5, "y": 1})) == -np.inf


def test_replaced_distribution_keeps_the_constraint(rng):
    draws = with_distributions(TRIANGLE, {"x": Uniform(1, 2)}).sample(rng, 100)
    assert np.all((draws["x"] > 1) & (draws["x"] < draws["y"]))
    with pytest.raises(UndulaError, match="almost none"):
        with_distributions(TRIANGLE, {"x": Uniform(3, 4)}).sample(rng, 100)
