import numpy as np

from undula.inference.modes import find_modes
from undula.inference.polish import polish
from undula.inference.target import Target
from undula.priors.distributions import Uniform
from undula.priors.joint import Constrained, Independent

BOX = np.array([[0.0] * 3, [1.0] * 3])
SQUARE = Independent({"x": Uniform(0, 1), "y": Uniform(0, 1)})


def test_each_start_reaches_the_top_of_its_own_narrow_ridge(rng):
    tops = rng.uniform(0.2, 0.8, (20, 3))
    whitening = np.array([[300, 300, 0], [5, -5, 0], [0, 0, 1000]])

    def objective(x, start):
        return -np.sum(((x - tops[start]) @ whitening.T) ** 2, axis=1)

    x, values = polish(objective, tops + rng.normal(0, 0.02, tops.shape), BOX, rng)
    assert values.min() > -0.005
    np.testing.assert_allclose(x, tops, atol=0.01)


def test_maximum_on_the_box_and_on_a_wall(rng):
    def objective(x, start):
        return np.where(
            x[:, 0] + x[:, 1] < 1, -30 * np.sum((x - [0.7, 0.7, 1.2]) ** 2, axis=1), -np.inf
        )

    x, values = polish(objective, np.tile([0.3, 0.5, 0.8], (10, 1)), BOX, rng)
    np.testing.assert_allclose(x, np.tile([0.5, 0.5, 1], (10, 1)), atol=0.02)
    np.testing.assert_allclose(values, -3.6, atol=0.02)


def test_every_mode_is_found_once_even_one_hidden_in_both_profiles(rng):
    peaks = np.array([[0.5, 0.9], [0.9, 0.5], [0.2, 0.1], [0.45, 0.45]])
    widths = np.array([[0.3, 0.05], [0.05, 0.3], [0.004, 0.02], [0.004, 0.02]])

    def log_likelihood(points):
        z = (np.column_stack([points["x"], points["y"]])[:, None] - peaks) / widths
        return np.max(np.array([0, -1, -2, -3]) - np.sum(z**2, axis=2) / 2, axis=1)

    modes = find_modes(Target(SQUARE, log_likelihood), SQUARE.sample(rng, 100), rng)
    assert len(modes["x"]) == 4
    assert np.all(np.abs(np.column_stack([modes["x"], modes["y"]]) - peaks) < 0.1 * widths)


def test_modes_stay_within_the_priors_support(rng):
    prior = Constrained(SQUARE, lambda points: points["x"] + points["y"] < 1)
    target = Target(prior, lambda p: -50 * ((p["x"] - 0.8) ** 2 + (p["y"] - 0.6) ** 2))
    modes = find_modes(target, prior.sample(rng, 100), rng)
    np.testing.assert_allclose([modes["x"], modes["y"]], [[0.6], [0.4]], atol=0.01)
