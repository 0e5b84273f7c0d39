"""Through Cobaya and CAMB, against undula's own χ²."""

import numpy as np
import pytest
from cobaya.log import LoggedError

import undula
from undula import UndulaError

pytestmark = pytest.mark.usefixtures("planck")

THEORY = "undula.plugins.Primordial"
DIP = {"tau_1": -801, "u_1": -0.06, "l": 0.03, "epsilon_1": 0.004, "epsilon_2": 0.026}
NO_DIP = DIP | {"u_1": -1e-12}
BUMP = {"feature": "bump", "probes": ["planck-lowl-ee"]}


def camb(**settings):
    return {"theory": {"camb": {"extra_args": settings}}}


def chi2(model, values):
    return -2 * model.loglike(values, return_derived=False)


def dent(k_mpc, depth):
    return -depth * np.exp(-(np.log(k_mpc / 0.05) ** 2))


def wave(k_mpc, frequency):
    return 0.05 * np.sin(frequency * k_mpc)


def function(model, **priors):
    feature = {"model": model, "returns": "primordial_change"}
    return BUMP | {"feature": feature, "priors": priors}


@pytest.fixture(scope="module")
def expected():
    return undula.evaluate("sound-speed-full", DIP)


@pytest.fixture(scope="module")
def dips(converted):
    return converted("sound-speed-full")


def test_a_fast_dip_has_undulas_chi2(dips, sampled, expected):
    log_likelihoods, derived = dips.loglikes(sampled(dips, DIP), as_dict=True)
    with_dip, without = -2 * sum(log_likelihoods.values()), chi2(dips, sampled(dips, NO_DIP))
    assert with_dip == pytest.approx(expected["chi2"], abs=0.2)
    assert with_dip - without == pytest.approx(expected["delta_chi2"], abs=0.05)
    assert {name: derived[name] for name in expected["derived"]} == pytest.approx(
        expected["derived"]
    )
    _, results = dips.provider.get_CAMB_transfers()
    assert results.Params.WantTensors
    checked = dips.theory[THEORY]._sampling.k_mpc
    used = results.get_cmb_transfer_data().q
    assert used[used < 0.3] == pytest.approx(checked[checked < 0.3], rel=1e-3)


def test_meaningless_profiles_have_zero_posterior(dips, sampled):
    assert chi2(dips, sampled(dips, DIP | {"u_1": -1})) == np.inf


def test_cambs_default_accuracy_would_get_that_dip_wrong(dips, sampled, expected, monkeypatch):
    code = dips.theory["camb"]
    usual = {key: x for key, x in code.extra_args.items() if not key.startswith("Accuracy.")}
    monkeypatch.setattr(code, "extra_args", usual)
    monkeypatch.setattr(code, "_base_params", None)
    with_dip, without = (
        -2 * dips.loglike(sampled(dips, each), return_derived=False, cached=False)
        for each in (DIP, NO_DIP)
    )
    for component in dips.components:
        component.set_cache_size(3)
    assert abs(with_dip - without - expected["delta_chi2"]) > 2


def test_another_boost_does_not_reset_the_multipoles(converted):
    code = converted(BUMP, camb(AccuracyBoost=1.4)).theory["camb"]
    for _ in range(2):  # Cobaya sets the first point in another way.
        accuracy = code.set({"H0": 67, "ombh2": 0.022, "omch2": 0.12}, {}).Accuracy
        assert (accuracy.lSampleBoost, accuracy.AccurateBB) == (50, True)
        assert (accuracy.AccuracyBoost, accuracy.IntkAccuracyBoost) == (1.4, 1)


def test_a_faster_feature_gets_a_finer_grid(converted):
    model = converted(function(wave, frequency={"fixed": 30_000}))
    assert model.theory["camb"].extra_args["Accuracy.IntkAccuracyBoost"] > 1.4
    with pytest.raises(LoggedError, match="too fast"):
        model.theory[THEORY].calculate({}, frequency=300_000, As=2e-9, ns=0.96)


def test_a_function_is_tabulated_finely_and_negative_power_is_rejected(converted):
    from scipy.interpolate import CubicSpline

    def both(k_mpc, depth):
        return dent(k_mpc, depth) + wave(k_mpc, 10_000)

    model = converted(function(both, depth={"uniform": [0, 2]}), {"params": {"nrun": 0.01}})
    theory, state, k = model.theory[THEORY], {}, np.geomspace(1e-5, 0.3, 999)
    assert theory.calculate(state, depth=0.5, As=2e-9, ns=0.96, nrun=0.01)
    power = 2e-9 * (k / 0.05) ** (-0.04 + 0.005 * np.log(k / 0.05)) * (1 + both(k, 0.5))
    spline = CubicSpline(state["scalar"]["k"], state["scalar"]["Pk"])
    assert spline(k) / power == pytest.approx(1, abs=1e-5)
    assert "nrun" in theory.input_params
    assert model.logpost({"depth": 1.5, "ns": 0.96}) == -np.inf


@pytest.mark.parametrize(
    ("config", "changes", "message"),
    [
        (BUMP, camb(lSampleBoost=2), "lSampleBoost is 2, and bump needs 50"),
        (BUMP, camb(AccuracyBoost=0.5), "AccuracyBoost is 0.5"),
        (BUMP, camb(**{"Accuracy.AccurateBB": False}), "AccurateBB is False"),
        (BUMP, camb(**{"Accuracy.IntkAccuracyBoost": 1}), "IntkAccuracyBoost is 1, .* 1.4"),
        (BUMP, {"theory": {"camb": {"external_primordial_pk": False}}}, "would not reach"),
        (BUMP, {"params": {"r": 0.1}} | camb(WantTensors=False), "tensor modes"),
        (BUMP | {"feature": "sound-speed"}, {"params": {"ns": 0.96}}, "sound-speed sets ns"),
        (BUMP | {"feature": "sound-speed"}, {"params": {"log10_tau_1": 4}}, "joint prior"),
        (function(wave, frequency={"fixed": 2000}), {"params": {"sigma8": None}}, "matter power"),
        (function(dent, depth={"fixed": 2}), {}, "power is negative"),
        (function(lambda k_mpc, w=-1: 0 * k_mpc), {}, "w would be a parameter of both"),
    ],
)
def test_what_would_lose_the_feature_is_refused_at_the_start(converted, config, changes, message):
    with pytest.raises(UndulaError, match=message):
        converted(config, changes)
