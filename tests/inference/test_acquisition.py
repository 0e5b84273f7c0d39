import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from undula.inference.acquisition import Uncertainty, choose_batch, has_settled, landmarks, shifts

CANDIDATES = np.linspace(-5, 5, 101)


def covariance(a, b, simulated):
    def prior(x, y):
        return np.exp(-(np.subtract.outer(x, y) ** 2) / 0.5)

    gram = prior(simulated, simulated) + 0.01 * np.eye(len(simulated))
    return prior(a, b) - prior(a, simulated) @ np.linalg.solve(gram, prior(simulated, b))


def choose(posterior, simulated, size):
    with_posterior, among = (covariance(x, CANDIDATES, simulated) for x in (posterior, CANDIDATES))
    return CANDIDATES[choose_batch([Uncertainty(with_posterior, among, np.full(101, 0.01))], size)]


def test_a_batch_spreads_over_the_part_of_the_posterior_that_is_not_yet_known(rng):
    two_modes = np.append(rng.normal(-2, 0.4, 400), rng.normal(2, 0.4, 400))
    batch = np.sort(choose(two_modes, np.linspace(-3, -1, 7), 3))
    assert batch.min() > 1 and batch.max() < 3 and np.diff(batch).min() > 0.3


@given(st.integers(0, 2**32))
def test_each_choice_is_the_best_after_the_earlier_ones(seed):
    rng = np.random.default_rng(seed)
    posterior, simulated = rng.normal(0, 1, 30), rng.uniform(-5, 5, 5)
    first, second = choose(posterior, simulated, 2)

    def left(extra):
        return np.trace(covariance(posterior, posterior, np.r_[simulated, first, extra]))

    assert left(second) == pytest.approx(min(map(left, CANDIDATES[first != CANDIDATES])))


def test_shifts_are_in_standard_deviations(rng):
    x, weights = rng.normal(0, 2, 100_000), np.ones(100_000)
    history = [landmarks({"x": values}, weights) for values in (x, x + 1, 2 * x + 1)]
    assert shifts(history)[:, 0] == pytest.approx(np.array([[0.5] * 3, [0, 0.5, 0.98]]), abs=0.01)


@pytest.mark.parametrize(
    ("means", "sizes", "settled"),
    [
        ([0], [20], False),
        ([0, 0], [20, 40], False),
        ([1, 0, 0], [20, 40, 80], False),
        ([0, 0, 0], [20, 21, 22], False),
        ([0, 0.15, 0.3], [20, 40, 80], False),
        ([1, 0, 0.1, 0], [10, 20, 24, 28], True),
    ],
)
def test_settling_takes_two_quiet_rounds_and_real_growth(means, sizes, settled):
    assert has_settled([{"x": [1, *[mean] * 5]} for mean in means], sizes, 0.2) == settled
