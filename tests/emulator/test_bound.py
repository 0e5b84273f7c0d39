"""The collapsed variational GP against an exact one, written out with dense matrices."""

import jax
import numpy as np
import pytest
from scipy import stats
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist

from undula.arrays import select
from undula.emulator import bound, fitting
from undula.emulator.inputs import Encoding
from undula.emulator.network import initial_weights, latent
from undula.emulator.process import Process
from undula.emulator.training import spectra_inputs

RUNS, ROWS = 8, 80


@pytest.fixture(scope="module")
def case(synthetic_suite):
    rng = np.random.default_rng(0)
    points = select(spectra_inputs(synthetic_suite, 0), slice(ROWS + 20))
    encoding, training = Encoding.of(synthetic_suite.feature, points), select(points, slice(ROWS))
    sizes, groups = encoding.trend_prior(training)
    moments = fitting.moments(training, np.ones(RUNS, bool))
    seen = bound.Observations(encoding(training), moments, groups)
    network = initial_weights(rng, 3, 7)
    positions = latent(network, seen.inputs)
    kernel = fitting.initial_kernel(positions, sizes, fitting.Recipe(inducing_points=ROWS), rng)
    kernel["inducing"] = positions
    targets = np.log(synthetic_suite.p1d_kms[:RUNS, 0, :, 10]).reshape(-1, 1) - 3

    inputs = encoding(points)
    scaled = latent(network, inputs) / np.exp(kernel["log_length"])
    amplitude, scatter = (
        np.sqrt(sum((np.exp(x) * inputs.strength**n) ** 2 for n, x in enumerate(kernel[name])))
        for name in ("log_amplitude", "log_scatter")
    )
    trend = inputs.trend * np.exp(kernel["log_trend"][seen.trend_group])
    prior = np.outer(amplitude, amplitude) * np.exp(-cdist(scaled, scaled, "sqeuclidean") / 2)
    prior += trend @ trend.T
    observe = block_diag(*seen.moments)
    noise = np.outer(scatter[:ROWS:10], np.exp([0, *kernel["log_moment_scatter"]])).ravel()
    covariance = observe @ prior[:ROWS, :ROWS] @ observe.T + np.diag(noise**2)
    y = observe @ targets[:, 0]
    scale = y @ np.linalg.solve(covariance, y) / len(y)
    cross = prior[ROWS:, :ROWS] @ observe.T
    gain = np.linalg.solve(covariance, cross.T).T
    exact = {
        "evidence": stats.multivariate_normal(cov=scale * covariance).logpdf(y)
        + len(y) / 2 * np.log(2 * np.pi * np.e),
        "mean": gain @ y,
        "covariance": prior[ROWS:, ROWS:] - gain @ cross.T,
        "variance": np.diag(prior)[ROWS:] + scatter[ROWS:] ** 2 - (gain * cross).sum(axis=1),
    }
    return (
        network,
        kernel,
        seen,
        targets,
        (encoding, select(points, slice(ROWS, None))),
        exact,
    )


@jax.jit
def evaluate(network, kernel, seen, targets):
    factors = bound.factorize(network, kernel, seen)
    return bound.lower_bound(factors, targets), bound.collapse(
        factors, targets, len(seen.trend_group)
    )


def test_inducing_points_on_the_data_give_the_exact_process(case):
    network, kernel, seen, targets, (encoding, new), exact = case
    with jax.enable_x64(True):
        value, collapsed = jax.tree.map(np.asarray, evaluate(network, kernel, seen, targets))
    assert value == pytest.approx(exact["evidence"], abs=0.01)
    process = Process(encoding, network, kernel, 0, *collapsed, None)
    mean, deviation = process.predict(new)
    np.testing.assert_allclose(process.covariance(new, new), exact["covariance"], atol=1e-5)
    np.testing.assert_allclose(mean[:, 0], exact["mean"], atol=2e-4)
    np.testing.assert_allclose(deviation**2, exact["variance"], rtol=1e-3)


def test_misplaced_inducing_points_lower_the_bound(case):
    network, kernel, seen, targets, _, exact = case
    with jax.enable_x64(True):
        value = evaluate(network, kernel | {"inducing": kernel["inducing"] + 2}, seen, targets)[0]
        assert value < exact["evidence"] - 1
