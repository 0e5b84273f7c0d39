"""The sound-speed commands, end to end on Planck's data, with few particles and mocks."""

import json

import numpy as np
import pytest
from scipy.special import logsumexp

import undula
from undula.arrays import select
from undula.cli import sound_speed
from undula.errors import UndulaError
from undula.probes.cmb.dip_search import DipSearch
from undula.workflows.analysis import Analysis

QUICK = {"sampler.particles": 2000, "sampler.effective_samples": 300}


@pytest.fixture(scope="module", autouse=True)
def planck(public_data):
    public_data("planck2018_plik_lite", "planck2018_spectra")


@pytest.fixture(scope="module")
def reconstruction(tmp_path_factory):
    out = tmp_path_factory.mktemp("reconstruction")
    return out, undula.reconstruct("sound-speed", out, max_nodes=2, mocks=100, set=QUICK)


def test_the_papers_dips_are_recovered(reconstruction):
    none, one, two = reconstruction[1]["models"]
    times = np.array([mode["parameters"]["tau_1"] for mode in one["modes"]])
    for expected in (-102, -200, -378, -801, -996):
        assert np.abs(times / expected - 1).min() < 0.015
    pairs = np.array([[mode["parameters"][f"tau_{i}"] for i in (1, 2)] for mode in two["modes"]])
    for expected in ((-102, -200), (-200, -378), (-102, -801)):
        assert np.abs(pairs / expected - 1).max(axis=1).min() < 0.03
    assert one["delta_chi2"] == pytest.approx(-12.35, abs=0.2)
    assert two["delta_chi2"] == pytest.approx(two["chi2"] - none["chi2"], abs=0.02)
    assert two["delta_aic"] == pytest.approx(two["delta_chi2"] + 10)
    assert [model["modes"][0]["shape"] for model in (one, two)] == ["single dip", "separate dips"]
    assert 0.02 < one["p_value"] < 0.25


def test_search_of_the_mocks_reaches_the_same_maxima(reconstruction):
    out, result = reconstruction
    for model in result["models"][1:]:
        test = json.loads((out / f"nodes-{model['nodes']}/mocks/significance.json").read_text())
        assert test["delta_chi2"] == pytest.approx(model["delta_chi2"], abs=0.2)
        assert len(test["mock_delta_chi2"]) == 100


def test_resumes_to_the_same_result_and_refuses_another_job(reconstruction):
    out, result = reconstruction
    page = (out / "report.html").read_text()
    assert page.count("<img") == 7
    (out / "reconstruction.json").unlink()
    again = undula.reconstruct("sound-speed", out, max_nodes=2, mocks=100, set=QUICK)
    assert again["models"] == result["models"]
    with pytest.raises(UndulaError, match="max_nodes was 2"):
        undula.reconstruct("sound-speed", out, max_nodes=3, mocks=100, set=QUICK)


@pytest.mark.parametrize("method", ["smc", "nested"])
def test_samplers_match_brute_force_for_one_node(method, rng):
    """Importance sampling from the base prior on the node, and from a box around ε's posterior."""
    analysis = Analysis.read("sound-speed", QUICK | {"sampler.method": method})
    model, layout, size = analysis.model(), analysis.feature.node_layout, 400_000
    profiles = layout.from_unit(rng.random((size, 3)))
    epsilon_1, n_s = rng.uniform(1e-4, 0.015, size), rng.uniform(0.954, 0.977, size)
    points = layout.points(profiles) | {
        "epsilon_1": epsilon_1,
        "epsilon_2": 1 - n_s - 2 * epsilon_1,
    }
    log_weights = sum(model.target().log_densities(points)) - layout.log_density(profiles)
    log_evidence = logsumexp(log_weights) + np.log(0.0149 * 0.023 / size)
    late = np.exp(logsumexp(log_weights[points["tau_1"] > -150]) - logsumexp(log_weights))

    samples = analysis.sampler.sample(model.target(), rng)
    assert samples.log_evidence == pytest.approx(log_evidence, abs=0.2)
    assert samples.weights @ (samples.points["tau_1"] > -150) == pytest.approx(late, abs=0.07)


def test_injected_dips_are_found_by_the_search(rng):
    model = Analysis.read("sound-speed").model()
    smooth = {"epsilon_1": np.array([0.002]), "epsilon_2": np.array([0.03])}
    dips = {"tau_1": np.array([-80.0, -450, -1200]), "u_1": np.array([-0.04, -0.1, -0.3])}
    truths = dips | {"l": np.array([0.1, 0.04, 0.1])} | select(smooth, [0] * 3)
    skies, each = model.probes[0].mock(truths, rng), truths | {"sky": np.arange(3)}
    at_truth = skies.chi2(each) - skies.chi2(each, featureless=True)
    found = DipSearch(skies, model.prior(), smooth, rng).delta_chi2(np.arange(3))
    np.testing.assert_allclose(found, at_truth - 3, atol=7)
    assert np.all(found[:2] < -30)


@pytest.mark.parametrize(
    "command, options, cause",
    [
        ("significance", {"mocks": 0}, "number of mocks"),
        ("significance", {"set": {"feature.nodes": 0}}, "no dip"),
        ("reconstruct", {"mocks": -1}, "number of mocks"),
        ("reconstruct", {"max_nodes": 0}, "at least one node"),
        ("reconstruct", {"max_nodes": 25}, "use fewer"),
    ],
)
def test_bad_requests_leave_nothing_behind(tmp_path, command, options, cause):
    with pytest.raises(UndulaError, match=cause):
        getattr(undula, command)("sound-speed", tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_commands_print_their_results(reconstruction, tmp_path, capsys):
    quick = tuple(f"{key}={value}" for key, value in QUICK.items())
    sound_speed.reconstruct("sound-speed", out=reconstruction[0], max_nodes=2, mocks=100, set=quick)
    sound_speed.significance("sound-speed", out=tmp_path, mocks=10)
    printed = capsys.readouterr().out
    assert "separate dips" in printed
    assert "global p-value" in printed
