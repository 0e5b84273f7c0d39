import numpy as np
import pytest
from scipy import stats

from undula.inference.marginals import describe

GRID = (np.arange(100_000) + 0.5) / 100_000


@pytest.mark.parametrize(
    ("weights", "limits"),
    [
        (stats.norm.pdf(GRID, 0.5, 0.1), (0.304, 0.696)),
        (stats.norm.pdf(GRID, 0, 0.1), (None, 0.196)),
        (stats.norm.pdf(GRID, 1, 0.1), (0.804, None)),
        (GRID, (0.05**0.5, None)),
        (2 - GRID, (None, 2 - 1.15**0.5)),
        (1 + 0.1 * GRID, (None, None)),
    ],
)
def test_limits_of_known_shapes(weights, limits):
    marginal = describe(GRID, weights, (0, 1))
    assert (marginal["lower95"], marginal["upper95"]) == pytest.approx(limits, abs=1e-3)


@pytest.mark.parametrize(
    ("mean", "open_end", "limits"),
    [
        (0.4, "lower", (None, 0.564)),
        (0.6, "upper", (0.436, None)),
        (0.4, None, (0.204, 0.596)),
        (1, "lower", (None, None)),
    ],
)
def test_an_open_end_has_no_limit(mean, open_end, limits):
    marginal = describe(GRID, stats.norm.pdf(GRID, mean, 0.1), (0, 1), open_end=open_end)
    assert (marginal["lower95"], marginal["upper95"]) == pytest.approx(limits, abs=1e-3)


def test_sharp_edge_that_is_not_the_priors_gives_two_limits():
    marginal = describe(GRID, np.ones_like(GRID), (-5, 5))
    assert (marginal["lower95"], marginal["upper95"]) == pytest.approx((0.025, 0.975), abs=1e-3)
    assert (marginal["mean"], marginal["std"]) == pytest.approx((0.5, 12**-0.5))
