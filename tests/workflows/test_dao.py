"""The forest's whole chain, on the real data."""

from dataclasses import replace

import pytest

import undula
from undula.arrays import batch_of_one
from undula.inference.maxima import maximize
from undula.workflows.analysis import Analysis


def test_the_data_bound_the_fraction_and_the_report_is_whole(public_data, tmp_path, caplog):
    public_data("boera2019")
    summary = undula.run("dao", tmp_path, set={"sampler.walkers": 48})
    assert len(summary["parameters"]) == 18
    assert summary["sampler"]["chain_in_autocorrelation_times"] >= 50
    # The prior alone would give f < 0.95.
    assert summary["parameters"]["f"]["upper95"] < 0.6
    best, likeliest = summary["modes"][0], summary["maximum_posterior"]
    assert best["log_likelihood"] >= likeliest["log_likelihood"]
    assert best["log_likelihood"] >= summary["featureless"]["log_likelihood"] - 0.01
    again = undula.evaluate("dao", best["parameters"])
    assert again["chi2"] == pytest.approx(best["chi2"])
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(f"As Figure {number}" in page for number in ("1.", "2:", "8 ", "12 "))
    assert page.index("a bound with noise") < page.index("As Figure 2")
    assert all(name in page for name in ("ApJ 872, 101", "Faucher")) and "Molaro" not in page
    assert not caplog.records


def test_a_strong_dao_in_mock_data_is_found(public_data, rng):
    public_data("boera2019")
    model = Analysis.read("dao").model()
    (probe,) = model.probes
    truth = undula.evaluate("dao", {"f": 0.7, "k_peak": 15, "A": 0.3})["parameters"]
    data = replace(probe.data, p1d_kms=probe.flux_power(batch_of_one(truth))[0][0])
    model = replace(model, probes=[replace(probe, data=data)])
    draws = model.prior().sample(rng, 4000)
    found = maximize(model.target(), draws, rng, posterior=True)
    assert found["f"][0] > 0.4 and found["k_peak"][0] < 30
    assert model.chi2(found)[0] < 6
