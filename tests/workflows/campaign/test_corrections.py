import numpy as np
import pytest

from undula.emulator.training_set import TrainingSet
from undula.workflows.campaign.corrections import BOX_CORRECTION, Corrections
from undula.workflows.campaign.options import Campaign


def test_corrections_recover_the_truth(simulator):
    plan = Campaign.read("tiny-campaign")
    points = plan.first_points()

    def snapshots(run):
        return simulator(run, None)["snapshots"]

    corrections = Corrections(plan, plan.anchor_runs(points), snapshots)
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


def test_the_shipped_suite_is_the_plan_of_its_example():
    plan, suite = Campaign.read("dao-pilot"), TrainingSet.load()
    assert suite.p1d_kms.shape[:3] == (plan.budget, 3, 10)
    assert suite.bounds == plan.box
    for name, (lower, upper) in plan.box.items():
        strata = (suite.design[name][:68] - lower) / (upper - lower) * 68
        assert sorted(strata.astype(int)) == list(range(68))
