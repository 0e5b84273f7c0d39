import subprocess
import sys

import numpy as np
import pytest
from cobaya import run
from cobaya.input import update_info
from cobaya.yaml import yaml_load

import undula
from undula import UndulaError
from undula.cli import main


def sampled_names(info):
    return [name for name, entry in update_info(info)["params"].items() if "prior" in entry]


def test_writing_an_input_does_not_import_cobaya():
    code = "import sys, undula; undula.cobaya_input; assert 'cobaya' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.usefixtures("planck")
def test_the_papers_set_up_samples_only_the_dip_and_slow_roll(capsys):
    assert main(["cobaya", "sound-speed-full", "--official"]) == 0
    info = yaml_load(capsys.readouterr().out)
    assert set(info["likelihood"]) == {
        "planck_2018_highl_plik.TTTEEE_unbinned",
        "planck_2018_lowl.TT",
        "planck_2018_lowl.EE",
        "planck_2018_lensing.native",
    }
    assert info["sampler"]["polychord"]["nlive"] == 1000
    assert sampled_names(info) == ["log10_tau_1", "log10_u_1", "log10_l", "epsilon_1", "epsilon_2"]
    theirs = update_info({"likelihood": info["likelihood"]})["params"]
    cosmology = {"ombh2", "omch2", "theta_MC_100", "cosmomc_theta", "tau", "logA", "As"}
    assert set(info["params"]) - set(theirs) == cosmology


@pytest.mark.usefixtures("planck", "boera")
def test_the_cmb_and_the_forest_share_a_free_cosmology(converted):
    config = {
        "feature": "bump",
        "probes": {"planck-lowl-ee": {"free_background": True}, "boera2019": None},
        "priors": {"A": {"uniform": [-0.1, 0.1]}, "omega_c": {"normal": [0.12, 0.001]}},
    }
    model = converted(config)
    assert model.likelihood["undula.plugins.Forest"].linear_power
    cosmology = {"ombh2", "omch2", "theta_MC_100", "tau", "logA", "ns", "A_planck"}
    assert cosmology < set(model.prior.params)
    assert model.prior.pdf[model.prior.params.index("omch2")].std() == pytest.approx(0.001)


@pytest.mark.usefixtures("planck")
def test_data_without_an_official_counterpart_are_refused():
    with pytest.raises(UndulaError, match="no official counterpart of planck with EE"):
        undula.cobaya_input("sound-speed", official=True, set=["probes.planck.spectra=EE"])


@pytest.mark.usefixtures("boera")
def test_a_chain_runs_from_the_printed_input_and_resumes(capsys, tmp_path):
    assert main(["cobaya", "dao"]) == 0
    info = yaml_load(capsys.readouterr().out) | {"output": str(tmp_path / "dao"), "debug": 50}
    info["sampler"]["mcmc"] |= {"max_samples": 10, "measure_speeds": False}
    _, first = run(info)
    info["sampler"]["mcmc"]["max_samples"] = 20
    _, second = run(info, resume=True)
    assert len(second.collection) > len(first.collection) > 0
    assert np.isfinite(second.collection["minuslogpost"]).all()
