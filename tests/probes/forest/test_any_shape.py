"""The packaged any-shape emulator, through the likelihood."""

from itertools import product

import numpy as np
import pytest

import undula
from undula import UndulaError
from undula.arrays import from_matrix
from undula.emulator.flux_emulator import ANY_SHAPE_EMULATOR, FluxEmulator
from undula.emulator.training_set import TrainingSet
from undula.features.registry import FEATURES, parse_feature

FOREST = {"probes": "boera2019"}


def power(feature, at, **options):
    result = undula.evaluate({"feature": feature, "probes": {"boera2019": options}}, at)
    return np.concatenate([part["p1d_kms"] for part in result["flux_power"]])


def own(function, returns="power_ratio"):
    return {"model": function, "returns": returns}


def test_it_was_trained_on_the_whole_packaged_suite():
    emulator, suite = FluxEmulator.load(ANY_SHAPE_EMULATOR), TrainingSet.load()
    assert emulator.provenance["training_set"] == suite.checksum
    assert emulator.provenance["simulations"] == len(suite.family)


def test_a_ratio_of_one_is_exactly_lcdm(boera):
    plain = undula.evaluate(FOREST | {"feature": own(lambda k_hmpc: 1.0)})
    assert plain["delta_chi2"] == 0
    np.testing.assert_array_equal(
        power(own(lambda k_hmpc: 1.0), {}), power("wdm", {"m_kev": 2, "f": 0})
    )


def test_one_shape_gives_one_answer_however_it_is_given(boera, tmp_path):
    def relic(k_hmpc):
        return (1 + (0.02 * k_hmpc) ** 2.24) ** -4.464

    k = np.geomspace(0.01, 200, 300)
    np.savetxt(tmp_path / "ratio.txt", np.transpose([k, relic(k) ** 2]))
    table = {"model": "table", "file": tmp_path / "ratio.txt", "k_units": "h/Mpc"}
    expected = power("alpha-beta-gamma", {"alpha": 0.02, "beta": 2.24, "gamma": -4.464, "f": 1})
    np.testing.assert_allclose(power(own(relic, "transfer"), {}), expected, rtol=1e-9)
    np.testing.assert_allclose(power(table, {}), expected, rtol=1e-3)


@pytest.mark.parametrize("at", [(0, 9, 1), (0.15, 5, 0.5), (0.3, 30, 1.2)])
def test_it_agrees_with_the_dao_emulator_within_half_the_datas_error(boera, at):
    point = dict(zip(("f", "k_peak", "A"), at, strict=True))
    change = power("dao", point, emulator="any-shape") / power("dao", point) - 1
    assert np.all(np.abs(change) < boera.error_kms / boera.p1d_kms / 2)


def test_for_a_strong_dao_the_two_agree_within_their_error_bars(boera):
    def prediction(emulator):
        options = {"probes.boera2019.emulator": emulator}
        parts = undula.evaluate("dao", {"f": 1, "k_peak": 20, "A": 1}, set=options)["flux_power"]
        return [np.concatenate([part[key] for part in parts]) for key in ("p1d_kms", "error_kms")]

    (one, error), (other, other_error) = prediction(None), prediction("any-shape")
    assert np.all(np.abs(one - other) < 2 * np.hypot(error, other_error))
    assert np.median(error / one) < 0.1


def test_lighter_relics_remove_more_power_and_an_enhancement_adds_some(boera):
    at_4_6 = [power("wdm", {"m_kev": m, "f": 1})[28] for m in (1, 2, 4, 8, 100)]
    at_4_6.append(power("step", {"A": 1, "k_c": 8, "width": 0.5})[28])
    assert np.all(np.diff(at_4_6) > 0)


@pytest.mark.parametrize(
    "model",
    sorted(FEATURES.keys() - {"table", "sound-speed"}),
)
def test_every_default_prior_is_within_what_it_has_learned(model, rng):
    feature, emulator = parse_feature({"model": model}), FluxEmulator.load(ANY_SHAPE_EMULATOR)
    bounds = feature.prior().bounds
    corners = from_matrix(np.array(list(product(*bounds.values())), float), bounds)
    draws = feature.prior().sample(rng, 3000)
    for points in (corners, draws):
        assert np.isfinite(emulator.feature_inputs(feature, points)["bands"]).all()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            lambda k_hmpc: 1 + (k_hmpc / 20) ** 8,
            r"learned, from \d\d\.\d to 160 h/Mpc.*campaign run",
        ),
        (lambda k_hmpc: 1 + 50 * (k_hmpc < 0.3), r"learned, from 0.1 to 0.42 h/Mpc"),
        (lambda k_hmpc: 1 + 0.9 * np.cos(339.8 * np.log(k_hmpc)), "too fast to be averaged"),
    ],
)
def test_what_it_has_not_learned_is_refused(boera, function, message):
    with pytest.raises(UndulaError, match=message):
        undula.evaluate(FOREST | {"feature": own(function)})
