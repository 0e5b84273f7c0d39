import numpy as np
import pytest

import undula
from undula import UndulaError
from undula.cosmology.cmb import BASELINE
from undula.features.registry import parse_feature
from undula.workflows.analysis import Analysis

BOTH = ["plik-lite", "boera2019"]


@pytest.fixture(autouse=True)
def data(public_data):
    public_data("planck2018_plik_lite", "boera2019")


def evaluate(probes, **at):
    return undula.evaluate({"feature": "bump", "probes": probes}, {"A": 0.4, "width": 0.4} | at)


def test_the_probes_add_up_with_one_spectrum_and_each_sees_its_own_scales():
    shared = {"n_s": 0.97, "A_s": BASELINE.A_s}
    for k_c, seen_by_cmb in ((0.03, True), (8, False)):
        cmb, forest = evaluate(BOTH[:1], k_c=k_c, n_s=0.97), evaluate(BOTH[1:], k_c=k_c, **shared)
        assert evaluate(BOTH, k_c=k_c, n_s=0.97)["chi2"] == pytest.approx(
            cmb["chi2"] + forest["chi2"]
        )
        blind, seeing = (forest, cmb) if seen_by_cmb else (cmb, forest)
        assert abs(blind["delta_chi2"]) < 0.05 and abs(seeing["delta_chi2"]) > 1


@pytest.mark.parametrize("feature", ["bump", "sound-speed"])
def test_beside_the_cmb_the_forest_has_no_planck_priors(feature, rng):
    model = Analysis.read({"feature": feature, "probes": BOTH}).model()
    draws = model.prior().sample(rng, 1000)
    assert not {"A_s", "xi"} & draws.keys()
    n_s = model.probes[1].shared_inputs(draws)["n_s"]
    assert n_s.std() > 0.01 and 0.9449 <= n_s.min() <= n_s.max() <= 0.9849
    assert np.isfinite(model.log_likelihood(draws)).all()


def test_the_cmb_refuses_a_late_feature():
    with pytest.raises(UndulaError, match="plik-lite cannot test wdm"):
        undula.evaluate({"feature": "wdm", "probes": BOTH}, {"m_kev": 3, "f": 1})


@pytest.mark.parametrize("feature", ["bump", "step", "log-oscillation", "linear-oscillation"])
def test_a_templates_quick_likelihood_is_the_integrated_one(feature, rng):
    model = Analysis.read({"feature": feature, "probes": "plik-lite"}).model()
    points = model.prior().sample(rng, 200)
    points |= {"n_s": rng.normal(0.965, 0.01, 200), "width": rng.uniform(0.1, 0.5, 200)}
    exact = model.chi2(points) - model.chi2(points, featureless=True)
    quick = 2 * (model.log_likelihood(points, featureless=True) - model.log_likelihood(points))
    assert quick == pytest.approx(exact, rel=2e-3, abs=0.02)
    assert exact.max() > 1000


@pytest.mark.parametrize("free_background", [False, True])
@pytest.mark.parametrize("feature", ["log-oscillation", "linear-oscillation"])
def test_an_oscillations_expansion_gives_its_spectrum(feature, free_background, rng):
    feature, stretch = parse_feature({"model": feature}), 1 + 0.003 * free_background
    points = feature.prior().sample(rng, 50)
    points["omega"][:3] = 0, points["omega"].max(), 5000
    k_mpc = np.geomspace(1e-4, 0.3, 300)
    basis = np.vstack(feature.expansion().basis(k_mpc))
    runs, values, covered = feature.expansion().coefficients(points, stretch)
    found = np.array([values[i : i + n] @ basis[row : row + n] for row, n, i in runs[:, 0]])
    assert np.flatnonzero(~covered).tolist() == [2]
    assert np.abs(found - feature.power_change(k_mpc * stretch, points))[covered].max() < 2e-5
