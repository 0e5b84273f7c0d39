import numpy as np
import pytest

from undula.emulator.training import HeldOut
from undula.probes.forest.accuracy import measure_accuracy


def overall(suite, boera, errors, deviation):
    held_out = HeldOut(
        fold=np.arange(40) % 4,
        log_power=np.log(suite.p1d_kms) + errors[..., None],
        deviation=np.broadcast_to(deviation, errors.shape),
    )
    return measure_accuracy(suite, held_out, boera).summary()["groups"][0]


def test_gaussian_errors_are_covered_whatever_the_raw_scale(synthetic_suite, boera, rng):
    sizes = rng.uniform(0.5, 2, (40, 1, 1))
    result = overall(synthetic_suite, boera, sizes * rng.normal(0, 0.02, (40, 3, 10)), 7 * sizes)
    assert result["rms_error"] == pytest.approx(0.02 * np.sqrt(np.mean(sizes**2)), rel=0.06)
    assert (result["coverage68"], result["coverage95"]) == pytest.approx((0.683, 0.95), abs=0.03)


def test_a_fold_cannot_calibrate_its_own_error_bars(synthetic_suite, boera, rng):
    sizes = np.where(np.arange(40) % 4, 1, 10)[:, None, None]
    result = overall(synthetic_suite, boera, sizes * rng.normal(0, 0.002, (40, 3, 10)), 1.0)
    assert result["rms_over_predicted_error"] > 4 and result["coverage95"] < 0.85


def test_an_outlier_does_not_widen_the_bars_of_the_rest(synthetic_suite, boera, rng):
    sizes = np.where(np.arange(40) == 0, 50, 1)[:, None, None]
    result = overall(synthetic_suite, boera, sizes * rng.normal(0, 0.002, (40, 3, 10)), 1.0)
    assert result["coverage68"] == pytest.approx(0.683, abs=0.06)
