from dataclasses import replace

import jax
import numpy as np
import pytest

from undula import UndulaError
from undula.emulator import training
from undula.emulator.baselines import plain_network, plain_process
from undula.emulator.fitting import Recipe, fit_process

QUICK = Recipe(folds=3, inducing_points=32)


@pytest.fixture(scope="module")
def emulator(synthetic_suite):
    return training.train(synthetic_suite, QUICK)


def fresh_points(emulator, rng):
    domain = emulator.domains[0]
    points = {name: rng.uniform(*ends, 1500) for name, ends in domain.box.items()}
    return {name: values[domain.in_hull(points)] for name, values in points.items()}


def test_new_points_are_predicted_within_the_error_bars(emulator, truth, rng):
    points = fresh_points(emulator, rng)
    power, error = emulator.predict(5.0, points)
    exact = np.exp(truth(points, emulator.k_skm[0]))
    assert np.std(power / exact) < 0.1 * np.log(exact).std(axis=0).mean()
    # Three folds train on two thirds of a small suite, so their calibration errs on the safe side.
    assert 0.3 < np.std((power - exact) / error) < 1.2


def test_held_out_simulations_leave_no_trace(synthetic_suite):
    points, used = training.spectra_inputs(synthetic_suite, 0), np.arange(40) > 4
    log_power = np.log(synthetic_suite.p1d_kms[:, 0])

    def prediction(spoiled_run):
        spoiled = log_power + (np.arange(40) == spoiled_run)[:, None, None]
        return fit_process(synthetic_suite.feature, points, spoiled, used, QUICK).predict(points)[0]

    np.testing.assert_array_equal(prediction(0), prediction(None))
    assert np.abs(prediction(5) - prediction(None)).max() > 0.01


def test_noise_in_the_suite_shows_in_the_error_bars(emulator, synthetic_suite, rng):
    noise = np.exp(rng.normal(0, 0.1, (40, 3, 1, 1)))
    noisy = replace(synthetic_suite, p1d_kms=synthetic_suite.p1d_kms * noise)
    points = fresh_points(emulator, rng)
    power, error = training.train(noisy, QUICK).predict(5.0, points)
    assert 0.08 < np.median(error / power) < 0.2


def test_a_cheap_fidelity_lends_its_points_and_not_its_bias(synthetic_suite, truth, emulator, rng):
    points, cheap = training.spectra_inputs(synthetic_suite, 0), np.arange(40) >= 10
    bias = cheap * (0.3 + synthetic_suite.T0[:, 0] / 40_000)
    log_power = np.log(synthetic_suite.p1d_kms[:, 0]) - bias[:, None, None]
    fresh = fresh_points(emulator, rng)

    def error(fidelity, used):
        labelled = points | {"fidelity": np.repeat(fidelity, 10)}
        process = fit_process(synthetic_suite.feature, labelled, log_power, used, QUICK)
        exact = truth(fresh, emulator.k_skm[0])
        return np.sqrt(np.mean((process.predict(fresh)[0] - exact) ** 2))

    both = error(cheap * 1, cheap | True)
    assert both < 0.75 * error(cheap * 0, ~cheap)
    assert both < 0.3 * error(cheap * 0, cheap | True)


@pytest.mark.parametrize("fit", [plain_process, plain_network])
def test_the_baselines_are_fair_rivals(fit, synthetic_suite):
    points, used = training.spectra_inputs(synthetic_suite, 0), np.arange(40) > 7
    log_power = np.log(synthetic_suite.p1d_kms[:, 0])
    spoiled = log_power + 9 * ~used[:, None, None]
    predicted = fit(synthetic_suite.feature, points, spoiled, used, QUICK).predict(points)[0]
    error = predicted.reshape(log_power.shape) - log_power
    assert np.sqrt(np.mean(error[~used] ** 2)) < 0.3 * log_power.std(axis=(0, 1)).mean()


def test_every_fold_has_its_share_of_each_fidelity():
    fidelity = np.arange(60) % 5 == 0
    folds = training.deal(fidelity * 1, Recipe(folds=4))
    assert np.bincount(folds[fidelity]).tolist() == [3] * 4


def test_tuning_leaves_the_network_alone(synthetic_suite):
    data = training.spectra_inputs(synthetic_suite, 0), np.log(synthetic_suite.p1d_kms[:, 0])
    short, long = (
        fit_process(
            synthetic_suite.feature,
            *data,
            np.ones(40, bool),
            QUICK.model_copy(update={"tuning_epochs": epochs}),
        )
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
