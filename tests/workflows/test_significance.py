import numpy as np
import pytest
from scipy.stats import chi2, kstest

import undula
from undula.arrays import batch_of_one
from undula.probes.cmb.template_search import TemplateSearch
from undula.workflows import significance
from undula.workflows.analysis import Analysis

pytestmark = pytest.mark.usefixtures("planck")


def broad_bump(k_mpc, A):
    """Wide enough that a change of tilt mimics much of it."""
    return A * np.exp(-0.5 * np.log(k_mpc / 0.15) ** 2)


def test_one_shape_of_free_amplitude_gains_a_chi2_of_one_degree(tmp_path, monkeypatch):
    monkeypatch.setattr(significance, "_TEMPLATES", 50)
    config = {
        "feature": {"model": broad_bump, "returns": "primordial_change"},
        "probes": "plik-lite",
        "priors": {"A": {"uniform": [-0.2, 0.2]}},
    }
    result = undula.significance(config, tmp_path, mocks=1500)
    gains = -np.array(result["mock_delta_chi2"])
    assert kstest(gains, chi2(1).cdf).pvalue > 0.01 > kstest(gains, chi2(2).cdf).pvalue
    assert result["p_value"] == pytest.approx(chi2(1).sf(-result["delta_chi2"]), abs=0.04)
    assert "With broad_bump the search finds" in (tmp_path / "report.html").read_text("utf-8")


def test_an_injected_oscillation_is_found_with_its_own_delta_chi2(rng):
    model = Analysis.read({"feature": "log-oscillation", "probes": "planck"}).model()
    (probe,), plain = model.probes, batch_of_one({"n_s": 0.966, "A": 0, "omega": 1, "phase": 0})
    truth = plain | batch_of_one({"A": 0.06, "omega": 30, "phase": 1})
    sky = probe.mock(truth, rng)
    omega, phase = (x.ravel() for x in np.meshgrid(np.arange(20, 40.0), np.arange(6.0)))
    bank = {"A": np.full(len(omega), 0.1), "omega": omega, "phase": phase}
    (found,), (row,), (scale,) = TemplateSearch(probe, bank, plain, {}).best(sky)
    assert (omega[row], phase[row]) == (30, 1) and 0.1 * scale == pytest.approx(0.06, abs=0.015)
    best = truth | {"A": np.array([0.1 * scale])}
    assert found == pytest.approx(sky.chi2(best)[0] - sky.chi2(best, featureless=True)[0], abs=0.1)
    assert found < -30


def test_the_forest_is_refused(tmp_path, public_data):
    public_data("boera2019")
    with pytest.raises(undula.UndulaError, match="CMB probes only"):
        undula.significance("step", tmp_path / "out")
    assert not (tmp_path / "out").exists()
