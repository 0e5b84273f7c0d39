"""Against undula's own likelihood, whichever emulator is packaged."""

import numpy as np
import pytest
from cobaya.log import LoggedError

import undula
from undula import UndulaError
from undula.arrays import batch_of_one, point_at
from undula.cosmology.background import Cosmology
from undula.cosmology.linear import camb_arguments
from undula.emulator.flux_emulator import ANY_SHAPE_EMULATOR, FluxEmulator
from undula.features.table import NEEDED_HMPC
from undula.features.wdm import WarmDarkMatter
from undula.plugins.linear_power import (
    FITTED_HMPC,
    InCosmology,
    linear_power,
    matched,
)
from undula.plugins.parameters import cobaya_name
from undula.workflows.analysis import Analysis

pytestmark = pytest.mark.usefixtures("boera")

FOREST, THEORY = "undula.plugins.Forest", "undula.plugins.Primordial"
RUNNING = 0.003
PLAIN = {"theory": {"camb": None}, "params": camb_arguments(Cosmology())}
FREE = {"prior": {"min": -1, "max": 1}}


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


@pytest.fixture(scope="module")
def in_camb(build, gas):
    """Call with changes to the emulator's cosmology, for the forest's ln L."""
    start = PLAIN["params"] | {"nrun": 0}
    model = build(PLAIN, forest(), {"params": dict.fromkeys(start, FREE)})
    start |= {cobaya_name(name): x for name, x in gas.items()}
    return lambda **changes: model.loglike([(start | changes)[p] for p in model.prior.params])[0]


def test_in_the_emulators_cosmology_the_linear_power_changes_nothing(in_camb, gas):
    expected = own_plain(gas | {"n_s": 0.955, "A_s": 2.2e-9})
    assert in_camb(ns=0.955, As=2.2e-9) == pytest.approx(expected, abs=0.01)


def test_a_running_is_a_tilt_an_amplitude_and_a_curved_remainder(in_camb, gas):
    start = Cosmology()
    x = np.log(np.geomspace(*FITTED_HMPC, 200) * start.h / 0.05)
    tilt, amplitude = np.polyfit(x, RUNNING / 2 * x**2, 1)

    def remainder(k_hmpc):
        x = np.log(np.clip(k_hmpc, *NEEDED_HMPC) * start.h / 0.05)
        return np.exp(RUNNING / 2 * x**2 - tilt * x - amplitude)

    values = gas | {"n_s": start.n_s + tilt, "A_s": start.A_s * np.exp(amplitude)}
    expected = own(config({"model": remainder, "returns": "power_ratio"}), values)
    assert in_camb(nrun=RUNNING) == pytest.approx(expected, abs=0.01)
    assert abs(expected - own_plain(gas)) > 0.03


def test_an_amplitude_beyond_the_emulators_own_enters_as_a_shape(in_camb, gas):
    highest = FluxEmulator.load(ANY_SHAPE_EMULATOR).domains[0].box["A_s"][1]
    flat = {"model": lambda k_hmpc: 1.05 + 0 * k_hmpc, "returns": "power_ratio"}
    expected = own(config(flat), gas | {"A_s": highest})
    assert in_camb(As=1.05 * highest) == pytest.approx(expected, abs=0.01)
    assert in_camb(As=1e-6) == -np.inf


def test_only_the_power_in_velocity_units_matters():
    k_mpc, power, hubble = linear_power(Cosmology())
    point = matched(1.1 * k_mpc, power / 1.1**3, 1.1 * hubble, {"n_s": (0, 2), "A_s": (0, 1)})
    assert point["A_s"] / Cosmology().A_s == pytest.approx(1)
    assert point["n_s"] == pytest.approx(Cosmology().n_s)
    feature, k_hmpc = WarmDarkMatter(), np.geomspace(1, 50, 9)
    point |= batch_of_one({"m_kev": 3, "f": 1})
    seen = InCosmology(feature=feature).mean_power_ratio(k_hmpc, point)
    assert seen == pytest.approx(feature.power_ratio(1.1 * k_hmpc, point))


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
