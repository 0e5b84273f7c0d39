import numpy as np
import pytest

from undula.emulator.shapes import K_IN_BOX_HMPC
from undula.emulator.training_set import TrainingSet
from undula.simulation.settings import Settings
from undula.workflows.campaign.corrections import BOX_CORRECTION, Corrections
from undula.workflows.campaign.options import Campaign
from undula.workflows.campaign.regression import Regression


def test_corrections_recover_the_truth(simulator):
    plan = Campaign.read("tiny-campaign")
    points = plan.first_points()

    def snapshots(run):
        return simulator(run, None)["snapshots"]

    corrections = Corrections(plan, plan.anchor_runs(points), [], snapshots)
    suite = corrections.training_set(points)
    assert set(simulator.ran) == {run.key for task in plan.tasks(points) for run in task}
    for point, power in zip(points, suite.p1d_kms, strict=True):
        run = plan.main_run(point)
        truth = 0.72 * BOX_CORRECTION[4.2] * simulator.truth(run, 4.2, suite.k_skm[2])
        assert power[2, 0] == pytest.approx(truth, rel=0.025)
        raw = snapshots(run)[2]["rescalings"]["p1d_kms"][0]
        assert np.all(raw[: len(truth)] < 0.95 * truth)
    assert np.abs(corrections.residuals()["convergence"]).max() < 1e-9
    box_error = corrections.residuals()["box"][0, 2, 20]
    assert suite.residual_covariance[2, 20, 2, 20] == pytest.approx(box_error**2, rel=0.01)


def test_doubled_points_learn_what_the_small_box_misses(simulator):
    """Here the loss in the whole box depends on the gas, as that from bulk flows does."""

    def snapshots(run):
        result = simulator(run, None)["snapshots"]
        smeared = run.box_hmpc * max(run.cell_hmpc - 2.5 / 32, 0) * run.heating.H_A / 4
        for each in result:
            each["rescalings"]["p1d_kms"] *= np.exp(-smeared)
        return result

    def error(doubled_every):
        plan = Campaign.read("tiny-campaign", {"doubled_every": doubled_every})
        points = plan.first_points()
        runs = plan.anchor_runs(points), plan.doubled_runs(points)
        corrections = Corrections(plan, *runs, snapshots)
        suite = corrections.training_set(points)
        assert set(simulator.ran) >= {run.key for task in plan.tasks(points) for run in task}
        truth = [simulator.truth(plan.main_run(each), 4.2, suite.k_skm[2]) for each in points]
        actual = np.std(np.log(suite.p1d_kms[:, 2, 0] / truth))
        return actual, np.std(corrections.residuals().get("regression", 0))

    (plain, _), (learned, admitted) = error(None), error(2)
    assert learned < 0.25 * plain
    assert 0.5 * learned < admitted < 3 * learned


def test_regression_finds_a_slope_and_ignores_noise(rng):
    x, new, noise = rng.normal(size=(40, 6)), np.full(6, 0.5), np.ones(40)
    y = rng.normal(0, 0.1, (40, 30))
    assert np.abs(Regression.fit(x, y, noise).slopes).max() < 0.005
    line = Regression.fit(x, y + 2 * x[:, :1] + 1, noise)
    assert line(new) == pytest.approx(2, abs=0.1)
    assert line.left_out.std() == pytest.approx(0.11, rel=0.15)


def test_the_shipped_suite_is_the_plan_of_its_example():
    plan, suite = Campaign.read("dao-suite"), TrainingSet.load()
    assert suite.redshifts.tolist() == [5.4, 5.2, 5.0, 4.8, 4.6, 4.4, 4.2, 4.0]
    assert suite.bounds == plan.box
    assert set(suite.families) == {"dao", *(entry.family for entry in plan.shapes)}
    for name, (lower, upper) in plan.box.items():
        strata = (suite.design[name][:68] - lower) / (upper - lower) * 68
        assert sorted(strata.astype(int)) == list(range(68))
    for feature, ratio in zip(suite.features[::7], suite.linear_ratio[::7], strict=True):
        today = Settings.parse({"feature": feature}).amplitude_ratio(K_IN_BOX_HMPC) ** 2
        np.testing.assert_allclose(ratio, today, rtol=3e-4, atol=1e-20)
