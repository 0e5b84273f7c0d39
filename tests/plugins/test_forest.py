"""Against undula's own likelihood, whichever emulator is packaged."""

import numpy as np
import pytest
from cobaya.log import LoggedError

import undula
from undula import UndulaError
from undula.arrays import point_at
from undula.cosmology.background import Cosmology
from undula.plugins.linear_power import camb_arguments
from undula.workflows.analysis import Analysis

pytestmark = pytest.mark.usefixtures("boera")

FOREST, THEORY = "undula.plugins.Forest", "undula.plugins.Primordial"
RUNNING = 0.02
PLAIN = {"theory": {"camb": None}, "params": camb_arguments(Cosmology())}
FREE = {"prior": {"min": -1, "max": 1}}


def running(k_mpc):
    return np.expm1(RUNNING / 2 * np.log(k_mpc / 0.05) ** 2)


def shelf(k_hmpc, height):
    return 1 + (height - 1) * k_hmpc**2 / (9 + k_hmpc**2)


def config(feature, **priors):
    return {"feature": feature, "probes": ["boera2019"], "priors": priors}


def forest(**options):
    return {"likelihood": {FOREST: options}}


def own(configuration, values):
    return undula.evaluate(configuration, values)["log_likelihood"]


@pytest.fixture(scope="module")
def gas():
    probe = Analysis.read(config("bump")).model().probes[0]
    point = point_at(probe.prior().sample(np.random.default_rng(0), 1), 0)
    return {name: x for name, x in point.items() if "_z" in name}


def own_plain(values):
    return own(config("bump"), {"A": 0, "k_c": 1, "width": 1} | values)


@pytest.mark.parametrize(
    "configuration",
    [
        config("dao"),
        config("wdm", m_kev={"inverse_uniform": [5, 100]}, f={"fixed": 1}),
        config({"model": "sound-speed", "nodes": 0}),
    ],
    ids=["dao", "wdm", "slow roll"],
)
def test_a_converted_analysis_has_the_same_likelihood(converted, sampled, configuration, rng):
    model, analysis = converted(configuration), Analysis.read(configuration).model()
    points = analysis.prior().sample(rng, 3)
    theirs = [model.loglike(sampled(model, point_at(points, i)))[0] for i in range(3)]
    assert theirs == pytest.approx(analysis.log_likelihood(points), abs=1e-6)


def test_the_runs_tilt_and_amplitude_come_without_plancks_priors(build, sampled, gas):
    params = {"ns": FREE, "As": 2.15e-9}
    model = build(forest(linear_power=False), {"params": params})
    low, high, far = (sampled(model, gas | {"n_s": n_s}) for n_s in (0.95, 0.965, 0.5))
    assert model.logprior(low) == model.logprior(high)
    assert model.loglike(low)[0] == pytest.approx(own_plain(gas | {"n_s": 0.95, "A_s": 2.15e-9}))
    assert model.logpost(far) == -np.inf


class TestLinearPower:
    @pytest.fixture(scope="class")
    def log_likelihood(self, build, gas):
        start = PLAIN["params"] | {"nrun": 0}
        model = build(PLAIN, forest(), {"params": dict.fromkeys(start, FREE)})
        return lambda **changes: model.loglike(
            {name: (sampled_gas(gas) | start | changes)[name] for name in model.prior.params}
        )[0]

    def test_in_the_emulators_cosmology_it_is_undulas(self, log_likelihood, gas):
        expected = own_plain(gas | {"n_s": 0.955, "A_s": 2.2e-9})
        assert log_likelihood(ns=0.955, As=2.2e-9) == pytest.approx(expected, abs=0.01)

    def test_a_running_is_the_same_as_the_feature_of_that_shape(self, log_likelihood, gas):
        feature = {"model": running, "returns": "primordial_change"}
        expected, plain = own(config(feature), gas), own_plain(gas)
        # The emulator takes the two through different inputs, so they agree only as it is right.
        assert log_likelihood(nrun=RUNNING) == pytest.approx(
            expected, abs=abs(expected - plain) / 2
        )

    def test_a_cosmology_beyond_the_emulator_has_zero_posterior(self, log_likelihood):
        assert log_likelihood(As=1e-7) == -np.inf


def sampled_gas(gas):
    return {name.replace(".", "p"): x for name, x in gas.items()}


def test_a_feature_in_camb_is_counted_once(build, sampled, gas):
    values = {"A": 0.2, "omega": 1234, "phase": 1}
    options = {
        "feature": "linear-oscillation",
        "priors": {n: {"fixed": x} for n, x in values.items()},
    }
    theory = {"theory": {THEORY: options, "camb": {"external_primordial_pk": True}}}
    model = build(PLAIN, theory, forest(**options))
    expected = own(config("linear-oscillation"), gas | values)
    assert model.loglike(sampled(model, gas))[0] == pytest.approx(expected, abs=0.01)


def test_a_meaningless_feature_is_rejected_but_an_unlearned_one_stops_the_run(build, sampled, gas):
    feature = {"model": shelf, "returns": "power_ratio"}
    params = {"ns": 0.965, "As": 2.1e-9, "height": {"prior": {"min": 0.9, "max": 1.1}}}
    model = build(forest(feature=feature, linear_power=False), {"params": params})
    assert model.loglike(sampled(model, gas | {"height": -1}))[0] == -np.inf
    with pytest.raises(LoggedError, match="outside the shapes"):
        model.loglike(sampled(model, gas | {"height": 1e6}))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (forest(linear_power=False) | {"params": {"mnu": FREE}}, "varies mnu"),
        (forest(feature="bump"), "camb must see it too"),
        (
            forest()
            | {"theory": {THEORY: {"feature": "bump"}, "camb": {"external_primordial_pk": True}}},
            "the same `feature`",
        ),
    ],
)
def test_a_run_that_the_forest_would_misread_is_refused(build, changes, message):
    with pytest.raises(UndulaError, match=message):
        build(PLAIN, changes)
