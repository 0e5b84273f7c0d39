import errno
import json
import shutil
from itertools import product

import numpy as np
import pytest

import undula
from undula import UndulaError
from undula.cli import main
from undula.emulator.bands import band_powers
from undula.emulator.flux_emulator import FluxEmulator
from undula.emulator.training_set import TrainingSet
from undula.files.output import output_folder
from undula.inference.target import Samples
from undula.workflows.campaign.choice import predicted_states
from undula.workflows.campaign.ledger import Ledger
from undula.workflows.campaign.options import Campaign

QUICK = {"feature": "alpha-beta-gamma", "emulator.joint_epochs": 10, "emulator.tuning_epochs": 1}


def importance_sample(analysis, model, rng):
    points = model.prior().sample(rng, 3000)
    log_prior, log_likelihood = model.target().log_densities(points)
    weights = np.exp((log_likelihood - log_likelihood.max()) / 4)
    return Samples(points, weights, log_likelihood, log_prior, 1.0)


@pytest.fixture
def run(simulator, in_process, monkeypatch, tmp_path):
    """The real loop, emulator and choice of points, with a rough posterior and no report."""
    monkeypatch.setattr("undula.workflows.run.sample", importance_sample)
    monkeypatch.setattr("undula.workflows.summary.fits", lambda *_: {"delta_chi2_with_priors": 0})
    monkeypatch.setattr("undula.workflows.run.analysis_page", lambda *arguments: "")

    def run(out=tmp_path, retry=False, **changes):
        options = {"set": QUICK | changes, "executor": in_process, "retry": retry}
        try:
            return undula.run_campaign("tiny-campaign", out, **options)["campaign"]
        finally:
            in_process.submit(list).result()  # The task in hand at an interruption ends first.

    return run


def records(folder):
    return {path.name: path.read_bytes() for path in (folder / "runs").glob("*.json")}


def test_a_stopped_campaign_repeats_nothing_and_follows_the_posterior(run, simulator, tmp_path):
    for simulator.stop_after in (7, 100):
        with pytest.raises(KeyboardInterrupt):
            run()
        status = undula.campaign_status(None, tmp_path)
        assert len(status["finished"]) == simulator.stop_after < status["planned"]
        assert status["seconds_to_budget"] >= status["seconds_left"] > 0
    simulator.stop_after = None
    outcome = run()
    assert (outcome["stopped"], outcome["rounds"], outcome["points"]) == ("budget", 2, 32)
    status = undula.campaign_status("tiny-campaign", tmp_path)
    assert [each["id"] for each in status["finished"]] != [] == status["failures"]
    assert sorted(each["id"] for each in status["finished"]) == sorted(simulator.ran)
    assert status["seconds_to_budget"] == 0

    suite = TrainingSet.load(tmp_path / "training_set.h5")
    lost = -band_powers(suite.feature, suite.design).mean(axis=1)
    assert lost[27:].mean() < 0.5 * lost[:18].mean()
    assert np.abs(suite.T0[27:] - 9000).mean() < np.abs(suite.T0[:27] - 9000).mean()
    assert predicted_states(suite, suite.design)[..., 0] == pytest.approx(suite.T0, rel=1e-6)
    assert FluxEmulator.load(tmp_path / "emulator.h5").provenance["training_set"] == suite.checksum

    mine = {"boera2019": {"emulator": tmp_path / "emulator.h5"}}
    at = {"alpha": 0.05, "beta": 2, "gamma": -4, "f": 1}
    for name, z in product(("T0", "gamma", "u0"), suite.redshifts):
        at[f"{name}_z{z}"] = getattr(suite, name).mean()
    assert undula.evaluate({"feature": "alpha-beta-gamma", "probes": mine}, at)["delta_chi2"] > 9

    summary = (tmp_path / "summary.json").read_bytes()
    assert run() == outcome and (tmp_path / "summary.json").read_bytes() == summary
    with pytest.raises(UndulaError, match="cells was 64, now 128"):
        run(cells=128)
    with (
        output_folder(tmp_path / "busy", command="campaign run", configuration={}, products=()),
        pytest.raises(UndulaError, match="another command is writing"),
    ):
        run(tmp_path / "busy")


def test_it_stops_once_settled_and_can_be_extended(run, tmp_path):
    assert run(budget=27)["stopped"] == "budget"
    before = records(tmp_path)
    outcome = run(budget=99, batch=5, tolerance=50)
    assert (outcome["stopped"], outcome["points"]) == ("settled", 37)
    assert before.items() < records(tmp_path).items()


def test_a_failed_run_keeps_its_cause_while_the_rest_go_on(run, simulator, tmp_path, capsys):
    lcdm = []

    def refuses(settings):
        if not lcdm and settings.feature and settings.feature["f"] == 0:
            lcdm.append(settings.key)
        return settings.key in lcdm

    simulator.refuses = refuses
    for _ in range(2):
        assert run(budget=28, points=19)["failed_points"] == 1
    assert simulator.ran.count(*lcdm) == 1
    assert main(["campaign", "status", "tiny-campaign", "--out", str(tmp_path), "--json"]) == 0
    status = json.loads(capsys.readouterr().out)
    assert status["failures"] == [{"id": lcdm[0], "cause": "the gas is not finite"}]
    assert status["planned"] == status["failed"] + len(status["finished"])
    simulator.refuses = lambda settings: False
    assert run(budget=28, points=19, retry=True)["failed_points"] == 0


def test_no_result_comes_without_the_runs_that_measure_its_error(run, simulator, tmp_path):
    simulator.refuses = lambda settings: settings.box_hmpc == 20
    with pytest.raises(UndulaError, match=r"the gas is not finite.*--retry"):
        run()
    assert not (tmp_path / "summary.json").exists()


def test_no_result_comes_without_the_runs_that_teach_the_correction(run, simulator, tmp_path):
    plan = Campaign.read("tiny-campaign", QUICK | (doubled := {"doubled_every": 6}))
    last = plan.doubled(plan.doubled_runs(plan.first_points())[-1])
    simulator.refuses = lambda settings: settings == last
    with pytest.raises(UndulaError, match=f"without simulation {last.key}"):
        run(**doubled)


def test_a_full_disk_stops_it_and_fails_no_run(run, simulator, tmp_path):
    def refuses(settings):
        if len(simulator.ran) > 5:
            raise OSError(errno.ENOSPC, "No space left on device")

    simulator.refuses = refuses
    with pytest.raises(OSError, match="No space"):
        run()
    status = undula.campaign_status(None, tmp_path)
    assert (len(status["finished"]), status["failed"]) == (5, 0)


def test_merged_campaigns_train_one_emulator(run, simulator, tmp_path):
    a, b, c = (tmp_path / name for name in "abc")
    run(a, budget=27)
    for folder, changes in ((b, {"seed": 1}), (c, {"phases": 1})):
        simulator.stop_after = len(simulator.ran) + 27
        with pytest.raises(KeyboardInterrupt):
            run(folder, **changes)
    simulator.stop_after, ran = None, len(simulator.ran)
    with pytest.raises(UndulaError, match="phases was 0, now 1"):
        undula.merge_campaigns(c, a)
    ledger = Ledger(b)
    count = len(ledger.finished_points(ledger.state()[0]))
    assert [undula.merge_campaigns(b, a) for _ in range(2)] == [count, 0] and count > 0
    shutil.rmtree(b)
    assert (
        run(a, budget=27)["points"] == 27 + count == len(TrainingSet.load(a / "training_set.h5").T0)
    )
    assert len(simulator.ran) == ran


def test_a_campaign_covers_a_users_model_that_the_packaged_emulator_refuses(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def spike(k_hmpc, height):\n    return 1 + height / (1 + (60 / k_hmpc) ** 8)\n"
    )
    feature = {"model": f"{tmp_path / 'mine.py'}:spike", "returns": "power_ratio"}
    config = {"feature": feature, "probes": "boera2019"}
    with pytest.raises(UndulaError, match=r"to 160 h/Mpc.*undula campaign run"):
        undula.evaluate(config, {"height": 900})
    others = [{"family": "relics", "feature": {"model": "wdm"}, "points": 3}]
    priors = {"height": {"uniform": [0, 1000]}}
    outcome = run(tmp_path / "out", feature=feature, priors=priors, shapes=others, budget=29)
    assert (outcome["points"], outcome["rounds"]) == (29, 3)
    suite = TrainingSet.load(tmp_path / "out" / "training_set.h5")
    assert np.bincount(suite.family.astype(int)).tolist() == [29, 3]
    assert suite.features.count(None) == 3
    mine = {"probes.boera2019.emulator": tmp_path / "out" / "emulator.h5"}
    gas = product(("T0", "gamma", "u0"), suite.redshifts)
    at = {f"{name}_z{z}": getattr(suite, name).mean() for name, z in gas} | {"height": 900}
    assert np.isfinite(undula.evaluate(config, at, set=mine)["chi2"])
