import json
import shutil
import sys

import getdist
import pytest

import undula
from undula import UndulaError

NOTE = {"feature.note": "<script>alert(1)</script>"}


@pytest.fixture(scope="module")
def finished(toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder with spaces")
    return folder, undula.run(toy, folder, seed=3, set=NOTE)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_limits_are_those_of_the_exact_posterior(finished):
    height, offset, double = finished[1]["parameters"].values()
    assert height["lower95"] is None
    assert height["upper95"] == pytest.approx(1.96, abs=0.08)
    assert (offset["lower95"], offset["upper95"]) == pytest.approx((2.02, 3.98), abs=0.05)
    assert double["derived"] and double["mean"] == pytest.approx(2 * height["mean"])


def test_summary_has_the_maxima_and_no_evidence_from_emcee(finished):
    summary = finished[1]
    assert summary["converged"] and summary["effective_samples"] > 32 * 50
    assert summary["modes"][0]["chi2"] == pytest.approx(0, abs=0.01)
    assert summary["maximum_posterior"]["parameters"]["offset_z4.2"] == pytest.approx(3, abs=0.05)
    assert summary["log_bayes_factor"] is None
    assert summary["conclusion"].startswith("No feature is detected")


def test_getdist_reads_the_chain(finished):
    folder, summary = finished
    chain = getdist.loadMCSamples(str(folder / "chains/chain"), no_cache=True)
    assert chain.getParamNames().list() == list(summary["parameters"])
    assert chain.mean("offset_z4.2") == pytest.approx(summary["parameters"]["offset_z4.2"]["mean"])
    assert chain.ranges.getUpper("height") == 10
    assert chain.getParamNames().parWithName("double_height").isDerived


def test_page_is_self_contained_and_keeps_text_as_text(finished):
    page = (finished[0] / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert "data:image/png" in page and "http:" not in page and "https:" not in page


def test_same_command_again_changes_nothing(toy, finished):
    folder, summary = finished
    before = contents(folder)
    assert undula.run(toy, folder, seed=3, set=NOTE) == summary
    assert contents(folder) == before


def test_a_chain_that_lost_rows_is_noticed_and_made_again(toy, finished, tmp_path):
    chain = shutil.copytree(finished[0], tmp_path / "copy") / "chains/chain.txt"
    whole = chain.read_text()
    chain.write_text("".join(whole.splitlines(keepends=True)[:-50]))
    with pytest.raises(UndulaError, match=r"chain\.txt is damaged"):
        undula.run(toy, tmp_path / "copy", seed=3, set=NOTE)
    chain.unlink()
    undula.run(toy, tmp_path / "copy", seed=3, set=NOTE)
    assert chain.read_text() == whole


def test_normal_priors_count_in_a_delta_chi2_of_their_own(toy, finished, tmp_path, monkeypatch):
    def only_the_sum(self, points, *, featureless=False):
        return (points["offset_z4.2"] + (0 if featureless else points["height"]) - 4) ** 2

    monkeypatch.setattr(sys.modules["toy"].Ruler, "chi2", only_the_sum)
    summary = undula.run(toy | {"priors": {"offset_z4.2": {"normal": [0, 1]}}}, tmp_path)
    assert summary["modes"][0]["delta_chi2"] == pytest.approx(0, abs=0.01)
    assert summary["delta_chi2_with_priors"] == pytest.approx(-(4**2) / 2, abs=0.02)
    assert finished[1]["delta_chi2_with_priors"] is None


def test_interrupted_run_finishes_from_its_manifest_with_the_same_result(finished, tmp_path):
    folder = shutil.copytree(finished[0], tmp_path / "copy")
    (folder / "summary.json").unlink()
    resolved = json.loads((folder / "manifest.json").read_text())["configuration"]
    again = undula.run(resolved, folder)
    assert again | {"wall_seconds": 0} == finished[1] | {"wall_seconds": 0}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 4}, "seed was 3, now 4"),
        ({"probes.ruler.measured": 1}, "probes.ruler.measured was 0"),
        ({"sampler.walker": 64}, "did you mean 'walkers'"),
    ],
)
def test_refusal_leaves_earlier_results_whole(toy, finished, change, message):
    before = contents(finished[0])
    with pytest.raises(UndulaError, match=message):
        undula.run(toy, finished[0], set={"seed": 3, **NOTE, **change})
    assert contents(finished[0]) == before


def test_detection_after_an_unconverged_run_in_the_same_folder(toy, tmp_path):
    with pytest.raises(UndulaError, match="has not converged"):
        undula.run(toy, tmp_path, set=["sampler.max_steps=100"])
    assert not (tmp_path / "summary.json").exists()
    summary = undula.run(toy, tmp_path, set=["probes.ruler.measured=5"])
    assert summary["modes"][0]["delta_chi2"] == pytest.approx(-25, abs=0.02)
    assert summary["parameters"]["height"]["lower95"] == pytest.approx(3.04, abs=0.1)
    assert summary["conclusion"].startswith("The feature fits notably better")


def test_a_fixed_parameter_is_not_sampled_and_is_its_own_baseline(toy, tmp_path):
    config = toy | {"priors": {"offset_z4.2": {"fixed": 4}}}
    summary = undula.run(config, tmp_path)
    assert "offset_z4.2" not in summary["parameters"] and summary["fixed"] == {"offset_z4.2": 4}
    assert summary["modes"][0]["chi2"] == pytest.approx(4, abs=0.01)
    assert undula.evaluate(config, {"height": 0})["chi2"] == 4


def test_a_limit_is_one_sided_where_the_prior_is_flat(toy, tmp_path):
    config = toy | {"priors": {"height": {"log_uniform": [1e-3, 10]}}}
    height = undula.run(config, tmp_path)["parameters"]["height"]
    assert height["lower95"] is None and height["upper95"] == pytest.approx(0.9, abs=0.15)


def test_a_profile_counts_a_normal_prior_and_no_other(toy):
    priors = {"height": {"log_uniform": [0.1, 10]}, "offset_z4.2": {"normal": [5, 0.5]}}
    config = toy | {"probes": {"ruler": {"measured": 2}}, "priors": priors}
    by_height = undula.profile(config, "height", [1, 2, 4])
    assert by_height["delta"] == pytest.approx([1, 0, 4], abs=0.01)
    assert by_height["parameters"][0]["offset_z4.2"] == pytest.approx(4, abs=0.03)
    by_offset = undula.profile(config, "offset_z4.2", [3, 4, 5])
    assert by_offset["delta"] == pytest.approx([8, 0, 8], abs=0.01)
    assert by_offset["parameters"][0]["height"] == pytest.approx(2, abs=0.05)
