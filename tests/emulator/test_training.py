from copy import copy

import jax
import numpy as np
import pytest

from undula import UndulaError
from undula.emulator import training
from undula.emulator.fitting import Recipe, fit_process

QUICK = Recipe(folds=3, inducing_points=32)


@pytest.fixture(scope="module")
def emulator(synthetic_suite):
    return training.train(synthetic_suite, QUICK)


def fresh_points(emulator, rng):
    domain = emulator.domains[0]
    points = {name: rng.uniform(*ends, 1500) for name, ends in domain.box.items()}
    return {name: values[domain.in_hull(points)] for name, values in points.items()}


def test_new_points_are_predicted_within_the_error_bars(emulator, synthetic_suite, rng):
    points = fresh_points(emulator, rng)
    power, error = emulator.predict(5.0, points)
    truth = np.exp(synthetic_suite.truth(points, emulator.k_skm[0]))
    assert np.std(power / truth) < 0.1 * np.log(truth).std(axis=0).mean()
    # Three folds train on two thirds of a small suite, so their calibration errs on the safe side.
    assert 0.3 < np.std((power - truth) / error) < 1.2


def test_held_out_simulations_leave_no_trace(synthetic_suite):
    points, used = training.spectra_inputs(synthetic_suite, 0), np.arange(40) > 4
    log_power = np.log(synthetic_suite.p1d_kms[:, 0])

    def prediction(spoiled_run):
        spoiled = log_power + (np.arange(40) == spoiled_run)[:, None, None]
        return fit_process(points, spoiled, used, QUICK).predict(points)[0]

    np.testing.assert_array_equal(prediction(0), prediction(None))
    assert np.abs(prediction(5) - prediction(None)).max() > 0.01


def test_noise_in_the_suite_shows_in_the_error_bars(emulator, synthetic_suite, rng):
    noisy = copy(synthetic_suite)
    noisy.p1d_kms = noisy.p1d_kms * np.exp(rng.normal(0, 0.1, (40, 3, 1, 1)))
    points = fresh_points(emulator, rng)
    power, error = training.train(noisy, QUICK).predict(5.0, points)
    assert 0.08 < np.median(error / power) < 0.2


def test_tuning_leaves_the_network_alone(synthetic_suite):
    data = training.spectra_inputs(synthetic_suite, 0), np.log(synthetic_suite.p1d_kms[:, 0])
    short, long = (
        fit_process(*data, np.ones(40, bool), QUICK.model_copy(update={"tuning_epochs": epochs}))
        for epochs in (1, 30)
    )
    np.testing.assert_equal(short.network, long.network)
    assert not np.allclose(short.kernel["log_length"], long.kernel["log_length"])


def test_training_leaves_jax_in_single_precision(emulator):
    assert emulator.processes[0].coefficients.dtype == np.float64
    assert jax.numpy.ones(1).dtype == np.float32


@pytest.mark.parametrize(
    ("recipe", "message"),
    [(Recipe(folds=41), "cannot fill 41 folds"), (Recipe(inducing_points=500), "too few")],
)
def test_suite_too_small_for_the_recipe(synthetic_suite, recipe, message):
    with pytest.raises(UndulaError, match=message):
        training.train(synthetic_suite, recipe)
