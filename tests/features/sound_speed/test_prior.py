import numpy as np
import pytest
from scipy import stats

from undula.errors import UndulaError
from undula.features.sound_speed import SoundSpeed
from undula.features.sound_speed.prior import SLOW_ROLL, slow_roll_floor, strength

MODELS = [SoundSpeed(nodes=nodes) for nodes in (1, 2, 3, 4)] + [
    SoundSpeed(nodes=3, parameterization="linear"),
    SoundSpeed(wide_prior=True),
]
BETA = stats.beta(5, 5)
every_model = pytest.mark.parametrize(
    "feature", MODELS, ids=lambda f: f"{f.nodes}-{f.node_layout.name}"
)


def beta_variable(feature, points):
    return strength(feature.node_layout.profiles(points)) / slow_roll_floor(points)


def weighted_base_draws(feature, rng, size=100_000):
    layout = feature.node_layout
    profiles = layout.from_unit(rng.random((size, 2 * layout.count + 1)))
    points = layout.points(profiles) | SLOW_ROLL.sample(rng, size)
    proposal = layout.log_density(profiles) + SLOW_ROLL.log_density(points)
    return points, np.exp(feature.prior().log_density(points) - proposal)


@every_model
def test_density_and_draws_follow_the_beta_law_and_agree(feature, rng):
    points, weights = weighted_base_draws(feature, rng)
    assert weights.mean() == pytest.approx(1, abs=0.025)

    levels, fraction = BETA.ppf([0.1, 0.3, 0.5, 0.7, 0.9]), beta_variable(feature, points)
    below = fraction < levels[:, None]
    np.testing.assert_allclose(below @ weights / weights.sum(), BETA.cdf(levels), atol=0.012)
    assert np.abs(below[:, weights > 0].mean(axis=1) - BETA.cdf(levels)).max() > 0.1

    draws = feature.prior().sample(rng, 4000)
    assert np.isfinite(feature.prior().log_density(draws)).all()
    assert stats.kstest(beta_variable(feature, draws), BETA.cdf).pvalue > 0.001
    for name, values in draws.items():
        share = weights @ (points[name] < np.median(values)) / weights.sum()
        assert share == pytest.approx(0.5, abs=0.035), name


def test_too_many_nodes_are_refused(rng):
    with pytest.raises(UndulaError, match="use fewer"):
        SoundSpeed(nodes=20).prior().sample(rng, 10)


def test_base_density_is_normalised_over_sorted_nodes(rng):
    layout = SoundSpeed(nodes=3).node_layout
    ends = np.log(np.abs(list(layout.bounds.values())))
    sizes = np.exp(ends[:, 0] + np.diff(ends).T * rng.random((100_000, 7)))
    profiles = layout.profiles(
        dict(zip(layout.bounds, sizes.T * np.c_[[-1] * 6 + [1]], strict=True))
    )
    in_order = np.all(np.diff(profiles.times) > 0, axis=1)
    density = np.exp(layout.log_density(profiles)) * sizes.prod(axis=1) * in_order
    assert density.mean() * np.abs(np.diff(ends)).prod() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    "arguments",
    [
        ([-200, -100], [-0.02, -0.02], 0.06),
        ([-100], [-0.02], 0.005),
        ([-100], [-0.005], 0.2),
        ([-30], [-0.02], 0.06),
    ],
    ids=["unsorted", "too fast", "weaker than slow roll", "too late"],
)
def test_zero_outside_the_support(dips, arguments):
    feature, point = dips(*arguments)
    assert feature.prior().log_density(point) == -np.inf
