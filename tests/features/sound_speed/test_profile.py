import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from undula.errors import UndulaError
from undula.features.sound_speed import SoundSpeed
from undula.features.sound_speed.shapes import classify


def by_matrices(taus, us, l, logarithmic, tau):
    """The process's mean as its equation reads, with none of the compiled loops."""
    place = (lambda t: np.log(-t)) if logarithmic else (lambda t: t)

    def kernel(t):
        return np.exp(-(np.subtract.outer(place(t), place(taus)) ** 2) / (2 * l**2))

    if not logarithmic:
        return kernel(tau) @ np.linalg.solve(kernel(taus), us)
    weights = np.linalg.solve(kernel(taus), np.log(us / (kernel(taus) @ us)))
    return (kernel(tau) @ us) * np.exp(kernel(tau) @ weights)


@given(st.integers(1, 7), st.sampled_from(["log", "linear"]), st.integers(0, 10**6))
def test_profile_is_the_process_through_its_nodes(dips, nodes, parameterization, seed):
    rng = np.random.default_rng(seed)
    taus = -100 * np.exp(np.cumsum(rng.uniform(0.1, 0.5, nodes)))
    us, l = -(10 ** rng.uniform(-3, -1, nodes)), 0.1 if parameterization == "log" else 12.0
    feature, point = dips(taus, us, l, parameterization)
    profiles, tau = feature.profiles(point), -np.geomspace(30, 5000, 300)
    np.testing.assert_allclose(profiles.u(taus)[0], us, rtol=1e-8)
    expected = by_matrices(taus, us, l, parameterization == "log", tau)
    np.testing.assert_allclose(profiles.u(tau)[0], expected, rtol=1e-8, atol=1e-14)


def test_order_of_the_nodes_does_not_matter(dips):
    tau = -np.geomspace(50, 400, 50)
    one, other = dips([-100, -120], [-0.01, -0.03], 0.1), dips([-120, -100], [-0.03, -0.01], 0.1)
    np.testing.assert_array_equal(*(each.profiles(point).u(tau) for each, point in (one, other)))


@pytest.mark.parametrize("parameterization, l", [("log", 0.15), ("linear", 15)])
def test_s_is_the_logarithmic_rate_of_the_sound_speed(dips, parameterization, l):
    feature, point = dips([-100, -130], [-0.2, -0.1], l, parameterization)
    profiles, tau, step = feature.profiles(point), -np.geomspace(60, 220, 40), 1e-5
    later, earlier = (np.log(profiles.sound_speed(tau * np.exp(x))) for x in (-step, step))
    np.testing.assert_allclose(profiles.s(tau), (later - earlier) / (2 * step), atol=1e-7)
    assert profiles.sound_speed(np.array([-100.0])) == pytest.approx(1.2**-0.5)


def test_maxima_of_one_shallow_dip(dips):
    feature, point = dips([-300], [-1e-3], 0.02)
    derived = feature.derived(point)
    assert derived["u_max"] == pytest.approx(1e-3, rel=1e-5)
    assert derived["s_max"] == pytest.approx(1e-3 / (2 * 0.02 * (np.e**0.5 + 1e-3)), rel=1e-4)
    assert derived["n_s"] == pytest.approx(0.966)
    assert derived["r"] == pytest.approx(0.032)


@pytest.mark.parametrize("parameterization", ["log", "linear"])
def test_maxima_match_a_dense_search(parameterization, rng):
    feature = SoundSpeed(nodes=4, parameterization=parameterization)
    profiles = feature.node_layout.from_unit(rng.random((300, 9)))
    profiles = profiles[profiles.extremes().perturbative]
    tau, extremes = -np.geomspace(0.1, 8000, 150_000), profiles[:40].extremes()
    np.testing.assert_allclose(extremes.u_max, -profiles[:40].u(tau).min(axis=1), rtol=2e-3)
    np.testing.assert_allclose(extremes.s_max, np.abs(profiles[:40].s(tau)).max(axis=1), rtol=3e-3)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (([-100, -100], [-0.01, -0.02], 0.1), "coincide"),
        (([-100, -100 - 1e-9], [-0.01, -0.01], 0.1), "coincide"),
        (([100], [-0.01], 0.1), "tau_1 must be negative"),
        (([np.nan], [-0.01], 0.1), "tau_1 must be negative"),
        (([-100], [0.0], 0.1), "u_1 must be negative"),
        (([-100], [-0.01], 0), "l must be positive"),
        (([-100, -100.5], [-1e-4, -0.1], 0.2), "overshoot"),
        (([-100, -110], [-1e-3, -0.1], 20, "linear"), "turns positive"),
    ],
)
def test_meaningless_profiles_are_refused(dips, arguments, cause):
    feature, point = dips(*arguments)
    with pytest.raises(UndulaError, match=cause):
        feature.check(point)
    assert feature.prior().log_density(point) == -np.inf


@pytest.mark.parametrize(
    "arguments, shape",
    [
        (([-100], [-0.02], 0.08), "single dip"),
        (([-100, -800], [-0.02, -1e-4], 0.08), "single dip"),
        (([-100, -200], [-0.02, -0.02], 0.06), "separate dips"),
        (([-100, -200], [-0.02, -0.02], 10, "linear"), "separate dips"),
        (([-700, -790], [-0.06, -0.1], 0.04), "substructure"),
        (([-100, -700, -745], [-0.02, -0.05, -0.1], 0.04), "substructure"),
    ],
)
def test_shapes(dips, arguments, shape):
    feature, point = dips(*arguments)
    assert classify(feature.profiles(point)) == [shape]
