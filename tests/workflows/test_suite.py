import numpy as np
import pytest

import undula
from undula.emulator.training_set import TrainingSet
from undula.files import configuration
from undula.workflows.suite.corrections import BOX_CORRECTION
from undula.workflows.suite.plan import DESIGN_BOX, Plan

TINY = {"points": 3, "weak_points": 1, "lcdm_points": 1, "anchors": 2}


def test_the_first_points_are_a_latin_hypercube():
    design = Plan().design
    for name, (lower, upper) in DESIGN_BOX.items():
        strata = (design[name][:68] - lower) / (upper - lower) * 68
        assert sorted(strata.astype(int)) == list(range(68))
        assert lower <= design[name].min() <= design[name].max() <= upper
    assert np.count_nonzero(design["f"] == 0) == 12


def true_power(k, settings):
    return settings.heating.H_A / k


class Model:
    """In place of the simulator: a known power, with known errors of resolution and of seed."""

    def __init__(self, stop_after=None):
        self.ran, self.stop_after = [], stop_after

    def __call__(self, settings, checkpoint):
        if len(self.ran) == self.stop_after:
            raise KeyboardInterrupt
        self.ran.append(settings.key)
        k = np.arange(1, int(6.4 * settings.box_hmpc)) * 0.047 / settings.box_hmpc
        blur = np.exp(-settings.heating.H_A * k * max(settings.cell_hmpc - 2.5 / 128, 0) * 20)
        power = true_power(k, settings) * blur * (1.1 if settings.seed == 0 else 1)
        rescalings = {"tau_eff": np.arange(10), "p1d_kms": [power] * 10}
        each = {"k_skm": k, "T0": 1, "gamma": 1, "u0": 1, "rescalings": rescalings}
        return {"format_version": 1, "snapshots": [each | {"z": z} for z in settings.redshifts]}


def test_a_stopped_suite_repeats_nothing_and_its_corrections_recover_the_truth(
    tmp_path, monkeypatch
):
    first, second = Model(stop_after=7), Model()
    monkeypatch.setattr("undula.workflows.records.run_box", first)
    with pytest.raises(KeyboardInterrupt):
        undula.run_suite(TINY, tmp_path)
    monkeypatch.setattr("undula.workflows.records.run_box", second)
    suite, plan = TrainingSet.load(undula.run_suite(TINY, tmp_path)), Plan(**TINY)
    assert first.ran + second.ran == [run.key for run in plan.all_runs()]

    box = np.array(list(BOX_CORRECTION.values()))[:, None]
    for run, power in zip(plan.main_runs, suite.p1d_kms, strict=True):
        assert power[:, 0] == pytest.approx(true_power(suite.k_skm, run) * box, rel=0.025)
    # The model has no box error, so the correction for one is what remains.
    error = np.sqrt(np.einsum("zkzk->zk", suite.residual_covariance))
    assert error[2, 20:] == pytest.approx(-np.log(0.940), rel=0.05)


def test_the_shipped_suite_is_the_plan_of_its_example():
    plan, suite = Plan.parse(configuration.read("dao-pilot")), TrainingSet.load()
    assert suite.p1d_kms.shape[:3] == (len(plan.main_runs), 3, 10)
    assert suite.bounds == DESIGN_BOX
    for name, (lower, upper) in DESIGN_BOX.items():
        strata = (suite.design[name][:68] - lower) / (upper - lower) * 68
        assert sorted(strata.astype(int)) == list(range(68))
