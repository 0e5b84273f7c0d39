"""Other surveys, a user's table, and mock data."""

import sys
from types import SimpleNamespace
from typing import Annotated

import numpy as np
import pytest

import undula
from undula import UndulaError
from undula.files import public_data as files
from undula.probes.forest import surveys
from undula.probes.forest.own_data import as_tables, read_measurement
from undula.probes.forest.patchy import patchy_ratio
from undula.workflows.analysis import Analysis

RELIC = {"m_kev": 4, "f": 1}


def fit(probes, at=RELIC):
    return undula.evaluate({"feature": "wdm", "probes": probes}, at)


@pytest.fixture
def table(tmp_path):
    def table(text, **options):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
        return {"forest-table": {"file": tmp_path / "data.csv", **options}}

    return table


def rows(*redshifts):
    return "".join(f"{z},{k},{0.5 / k},{0.05 / k}\n" for z in redshifts for k in (0.02, 0.03, 0.04))


def test_boeras_data_as_a_users_table_give_the_same_likelihood(boera, table, tmp_path, rng):
    order = rng.permutation(len(boera.z))
    text, covariance = as_tables(boera.rows(order))
    (tmp_path / "covariance").write_text(covariance)
    mine = fit(table(text, covariance=tmp_path / "covariance"))
    assert mine["log_likelihood"] == pytest.approx(fit("boera2019")["log_likelihood"], abs=1e-5)


def test_bins_reach_halfway_in_k_or_in_its_logarithm(table):
    def edges(*k):
        text = "z k P sigma\n" + "".join(f"4.2 {each} 1 1\n" for each in k)
        return read_measurement(table(text)["forest-table"]["file"], None, None).k_edges_skm

    assert edges(0.03, 0.01, 0.02)[0] == pytest.approx([0.005, 0.015])
    assert edges(0.01, 0.04, 0.16)[1] == pytest.approx([0.02, 0.08])


def test_a_redshift_between_the_simulations_lies_between_their_predictions(table):
    def power(z):
        gas = {f"{name}_z{z}": x for name, x in {"T0": 9000, "gamma": 1.3, "u0": 7}.items()}
        result = fit(table("z,k,p,error\n" + rows(z)), RELIC | gas)
        return np.log(result["flux_power"][0]["p1d_kms"])

    assert power(4.25) == pytest.approx(0.75 * power(4.2) + 0.25 * power(4.4), abs=1e-9)
    assert np.all(power(4.4) > power(4.2) + 0.1)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (rows(4.2), {}, "no headings: name them in order"),
        (rows(4.2), {"columns": ["z", "k", "p", "eror"]}, "has 'eror': take z, .* or skip"),
        (rows(4.2), {"columns": ["z", "k", "p", "skip"]}, "needs a column error_kms"),
        ("z,k,p,error\n" + rows(4.2, 4.2), {}, "the same row twice"),
        ("z,k,p,e,mean_z\n4.2,.02,9,1,4.1\n4.2,.03,8,1,4.3\n", {}, "must have one mean_z"),
        ("z,k,P [kP/pi],error\n" + rows(4.2), {}, "must be in s/km"),
        ("z,k,P,error (relative)\n" + rows(4.2), {}, "must be in s/km"),
        ("z,k,p,power\n" + rows(4.2), {}, "needs one column p1d_kms"),
        ("z,k,p,note\n" + rows(4.2), {}, "needs a column error_kms"),
        ("z,k [h/Mpc],p,err\n" + rows(4.2), {}, "must be in s/km"),
        ("z,k,p,err\n" + rows(3.0, 4.2), {}, "z = 3, .* z_min and z_max"),
        ("z,k,p,err\n4.2,0.2,1,1\n4.2,0.4,1,1\n", {}, "k_min_skm and k_max_skm"),
        ("z,k,p,err\n4.2,-2,1,1\n4.2,-1,1,1\n", {}, "k_skm must be positive"),
        ("z,k,p,err\n4.2,.02,9,1\n4.2,.02,8,1\n", {}, "each with its own k"),
        ("z,k,p,err\n" + rows(4.2), {"z_min": 5}, "leave none"),
        ("z,k,p,err\n" + rows(4.2), {"noise": True}, "only for boera2019"),
        ("z,k,p,err\n" + rows(4.0), {"patchy": True}, "patchy is known from"),
    ],
)
def test_an_unclear_table_is_refused(table, text, options, message):
    with pytest.raises(UndulaError, match=message):
        fit(table(text, **options))


@pytest.mark.parametrize(
    ("matrix", "message"),
    [(np.eye(2), "is 2 by 2"), (np.ones((3, 3)), "positive definite"), (np.eye(3), "diagonal")],
)
def test_a_covariance_must_belong_to_its_table(table, tmp_path, matrix, message):
    np.savetxt(tmp_path / "covariance", matrix)
    with pytest.raises(UndulaError, match=message):
        fit(table("z,k,p,err\n" + rows(4.2), covariance=tmp_path / "covariance"))


def test_published_surveys_keep_their_errors_and_are_cut_to_the_box(public_data):
    public_data("karacayli2022", "irsic2017")
    published = np.loadtxt(files.path("irsic2017/pk_xs_final.txt"))[-1]
    last = surveys.irsic2017()[0]
    assert last.error_kms[-1] == pytest.approx(np.hypot(*published[3:5]), rel=1e-3)
    assert last.k_edges_skm[-1] == pytest.approx([0.0555, 0.0585])
    kept = Analysis.read({"feature": "wdm", "probes": "karacayli2022"}).model().probes[0].data
    assert [part.z for part in kept] == [4.6, 4.4, 4.2, 4.0]
    assert kept.error_kms[-1] / kept.p1d_kms[-1] == pytest.approx(0.06, abs=0.005)
    assert [fit(name)["data_points"] for name in ("karacayli2022", "irsic2017")] == [48, 34]
    with pytest.raises(UndulaError, match="share quasars"):
        fit(["karacayli2022", "irsic2017"])


def test_mock_data_are_fitted_by_their_truth_and_scale_with_their_errors(boera, tmp_path):
    def chi2(folder, at, **options):
        config = undula.mock("wdm", tmp_path / folder, {"m_kev": 2.5}, **options)
        return undula.evaluate(config, at)["chi2"]

    assert chi2("a", {"m_kev": 2.5}) < 1e-9
    assert chi2("b", {"m_kev": 50}, error_scale=0.5) > 1.3 * chi2("a", {"m_kev": 50}) > 10
    noisy = [chi2(f"c{seed}", {"m_kev": 2.5}, seed=seed) for seed in range(6)]
    assert 30 < np.mean(noisy) < 55
    with pytest.raises(UndulaError, match="another configuration"):
        chi2("a", {"m_kev": 2.5}, seed=1)


def test_a_forecast_finds_a_function_of_this_program_and_says_what_it_is(
    boera, tmp_path, monkeypatch
):
    def cut_off(k_hmpc, k_cut: Annotated[float, "h/Mpc"]):
        return 1 / (1 + (k_hmpc / k_cut) ** 2)

    cut_off.__module__ = "a_notebook"
    monkeypatch.setitem(sys.modules, "a_notebook", SimpleNamespace(cut_off=cut_off))
    config = {"feature": {"model": cut_off, "returns": "transfer"}, "probes": "boera2019"}
    path = undula.mock(config, tmp_path, {"k_cut": 60}, error_scale=0.5)
    assert undula.evaluate(path, {"k_cut": 60})["chi2"] < 1e-9
    model = Analysis.read(path).model()
    assert model.parameters[0].unit == "h/Mpc"
    assert "forecast, from mock data at k_cut = 60, with 0.5 times" in model.probes[0].caveats()[0]
    del sys.modules["a_notebook"].cut_off
    with pytest.raises(UndulaError, match="a_notebook has no function cut_off"):
        Analysis.read(path)


def test_a_dao_mock_is_fitted_with_the_emulator_that_made_it(boera, tmp_path):
    truth = {"f": 0.5, "k_peak": 20, "A": 1}
    assert undula.evaluate(undula.mock("dao", tmp_path, truth), truth)["chi2"] < 1e-9


def test_patchy_reionization_follows_molaro_et_al(boera):
    """Entries of their table 2, at (log₁₀ k, effective z)."""
    z_end = np.array([2.31 / 0.39])
    for log_k, z, published in ((-2.2, 5.0, 1.05417), (-1.5, 4.2, 1.00384), (-1.0, 4.6, 0.9186)):
        ratio = patchy_ratio(np.array([10**log_k]), np.array([z]), z_end)
        assert ratio[0, 0] == pytest.approx(published, rel=0.015)
    plain, patchy = (
        np.concatenate([part["p1d_kms"] for part in fit({"boera2019": options})["flux_power"]])
        for options in ({}, {"patchy": True})
    )
    assert patchy / plain == pytest.approx(patchy_ratio(boera.k_skm, boera.z, np.array([5.8]))[0])
