import numpy as np
import pytest
from scipy.integrate import simpson, solve_ivp

from undula.errors import UndulaError
from undula.features.sound_speed import SoundSpeed, power

K_MPC = np.geomspace(1e-4, 0.4, 40)


def quadrature(profile, k_mpc):
    start, end, _ = profile.support()[0]
    t = np.linspace(np.exp(start) if profile.logarithmic else 1e-9, np.exp(end), 100_001)
    return -k_mpc * simpson(profile.u(-t) * np.sin(2 * np.outer(k_mpc, t)), x=t)


@pytest.mark.parametrize("nodes", [1, 4])
@pytest.mark.parametrize("parameterization", ["log", "linear"])
def test_transform_matches_quadrature_across_the_prior(nodes, parameterization, rng):
    feature = SoundSpeed(nodes=nodes, parameterization=parameterization)
    points = feature.prior().sample(rng, 6)
    for row, change in enumerate(feature.power_change(K_MPC, points)):
        expected = quadrature(feature.profiles(points)[row : row + 1], K_MPC)
        np.testing.assert_allclose(change, expected, atol=3e-5 * np.abs(expected).max())


@pytest.mark.parametrize(
    "arguments",
    [
        ([-63], [-0.01], 0.005),
        ([-2000], [-0.01], 0.005),
        ([-100, -104, -108], [-1e-4, -0.05, -1e-4], 0.1),
        ([-63], [-0.1], 100, "linear"),
    ],
)
def test_transform_of_extreme_profiles(dips, arguments):
    feature, point = dips(*arguments)
    expected = quadrature(feature.profiles(point), K_MPC)
    change = feature.power_change(K_MPC, point)[0]
    np.testing.assert_allclose(change, expected, atol=3e-5 * np.abs(expected).max())


def test_coarse_sampling_would_fail_that_check(dips, monkeypatch):
    feature, point = dips([-2000], [-0.01], 0.005)
    monkeypatch.setattr(power, "_SAMPLES_PER_SCALE", 0.5)
    expected = quadrature(feature.profiles(point), K_MPC)
    error = np.abs(feature.power_change(K_MPC, point)[0] - expected).max()
    assert error > 0.01 * np.abs(expected).max()


@pytest.mark.parametrize(
    "arguments, expected, s_max",
    [
        (([-102], [-0.022], 0.086), [0.00207, -0.00758, -0.01242], 0.0766),
        (([-801], [-0.06], 0.03), [0.01732, 0.02769, -0.01012], 0.5854),
        (([-102, -200], [-0.02, -0.02], 0.06), [0.00402, 0.00566, 0.00432], 0.0999),
    ],
)
def test_values_of_an_independent_implementation(dips, arguments, expected, s_max):
    feature, point = dips(*arguments)
    change = feature.power_change(np.array([0.005, 0.02, 0.05]), point)[0]
    np.testing.assert_allclose(change, expected, atol=6e-6)
    assert feature.derived(point)["s_max"] == pytest.approx(s_max, abs=6e-5)


def mode_equation(profile, k):
    """ΔP/P in de Sitter space: (z² R′)′ + c_s² k² z² R = 0, with z = 1/(|τ| c_s)."""

    def derivatives(tau, state):
        inverse_cs2 = 1 - profile.u(np.array([tau]))[0, 0]
        return [state[1] * tau**2 / inverse_cs2, -(k**2) * state[0] / tau**2]

    start, end = -200.0, -50.0
    wave = np.exp(-1j * k * start)
    state = [(1 + 1j * k * start) * wave, k**2 * wave / start]
    solution = solve_ivp(derivatives, (start, end), state, "DOP853", rtol=1e-10, atol=1e-16)
    curvature, momentum = solution.y[:, -1]
    # After the dip R is a sum of the two free modes, whose values at τ = 0 are both 1.
    free, free_momentum = np.exp(-1j * k * end) * np.array([1 + 1j * k * end, k**2 / end])
    modes = [[free, np.conj(free)], [free_momentum, np.conj(free_momentum)]]
    return abs(np.linalg.solve(modes, [curvature, momentum]).sum()) ** 2 - 1


def test_error_against_the_mode_equation_is_second_order(dips):
    k_mpc, errors = np.array([0.01, 0.025, 0.04, 0.07]), []
    for u in (-0.002, -0.02):
        feature, point = dips([-100], [u], 0.09)
        exact = np.array([mode_equation(feature.profiles(point), k) for k in k_mpc])
        error = np.abs(feature.power_change(k_mpc, point)[0] - exact).max()
        errors.append(error / np.abs(exact).max())
    assert errors[0] < 0.004
    assert errors[1] / errors[0] == pytest.approx(10, rel=0.1)


def test_feature_vanishes_far_outside_the_cmb(dips):
    feature, point = dips([-100], [-0.02], 0.09)
    assert np.abs(feature.power_change(np.array([1e-9, 3.0, 1e4]), point)).max() < 1e-8


def test_widest_dip_matches_the_integral_along_imaginary_time(dips):
    feature, point = dips([-100], [-0.02], 3.2)
    y = np.linspace(-40, 5, 5000)
    x = y - np.log(200 * K_MPC)[:, None] + 0.5j * np.pi
    expected = 0.01 * simpson(np.exp(y - np.exp(y) - (x / 3.2) ** 2 / 2).real, x=y)
    np.testing.assert_allclose(feature.power_change(K_MPC, point)[0], expected, atol=1e-9)


@pytest.mark.parametrize("l, cause", [(1e-7, "too fast"), (10, "not in Mpc")])
def test_absurd_width_is_refused(dips, l, cause):
    feature, point = dips([-100], [-0.02], l)
    with pytest.raises(UndulaError, match=cause):
        feature.power_change(K_MPC, point)


def slopes(feature, point, k, step=1e-4):
    below, f, above = feature.power_change(
        np.outer(np.exp([-step, 0, step]), k).ravel(), point
    ).reshape(3, -1)
    return f, (above - below) / (2 * step), (above - 2 * f + below) / step**2


def test_squeezed_bispectrum_obeys_the_consistency_relation(dips):
    """B → −(d ln P/d ln k) P(k_long) P(k), with P = 2π² P₀/k³, so S → −f′ k/(4 k_long)."""
    feature, point = dips([-100, -200], [-0.02, -0.03], 0.08)
    k = np.array([0.01, 0.023, 0.05])
    shape = feature.bispectrum(np.column_stack([k, k, 1e-5 * k]), point)[0]
    np.testing.assert_allclose(1e-5 * shape, -slopes(feature, point, k)[1] / 4, rtol=2e-3)


def test_equilateral_bispectrum(dips):
    feature, point = dips([-400], [-0.03], 0.03)
    k = np.array([0.004, 0.013, 0.03])
    f, first, second = slopes(feature, point, 1.5 * k)
    shape = feature.bispectrum(np.column_stack([k, k, k]), point)[0]
    np.testing.assert_allclose(shape, (-7 * f - 3 * first + second) / 12, rtol=1e-3)
    with pytest.raises(UndulaError, match="triangle"):
        feature.bispectrum([0.01, 0.01, 0.05], point)
