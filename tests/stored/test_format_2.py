"""Training sets and emulators with any shape, as they were first written."""

import json
from pathlib import Path

import numpy as np
import pytest

from undula.arrays import batch_of_one
from undula.emulator.flux_emulator import FluxEmulator
from undula.emulator.training_set import TrainingSet
from undula.features.dao import DarkAcousticOscillations

STORED = Path(__file__).parent / "2"


def test_an_any_shape_emulator_predicts_what_it_did():
    then = json.loads((STORED / "prediction.json").read_bytes())
    emulator, point = FluxEmulator.load(STORED / "emulator.h5"), batch_of_one(then["point"])
    power, error = emulator.predict(5.0, point, DarkAcousticOscillations())
    assert power[0] == pytest.approx(then["p1d_kms"], rel=1e-9)
    assert error[0] == pytest.approx(then["error_kms"], rel=1e-6)


def test_a_training_set_holds_what_the_one_of_format_1_did():
    now, then = (TrainingSet.load(x / "training_set.h5") for x in (STORED, STORED.with_name("1")))
    assert now.features == then.features
    np.testing.assert_allclose(now.p1d_kms, then.p1d_kms, rtol=1.3e-4)
    np.testing.assert_allclose(now.linear_ratio, then.linear_ratio, rtol=1e-3, atol=1e-6)
