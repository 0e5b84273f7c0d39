"""Files as the first release wrote them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import undula
from undula import UndulaError
from undula.arrays import batch_of_one
from undula.emulator.flux_emulator import FluxEmulator
from undula.emulator.shapes import K_HMPC
from undula.emulator.training_set import TrainingSet
from undula.files.output import output_folder
from undula.workflows.campaign.ledger import Ledger
from undula.workflows.campaign.options import Campaign

STORED = Path(__file__).parent / "1"


def test_an_emulator_predicts_what_it_did():
    then = json.loads((STORED / "prediction.json").read_bytes())
    power, error = FluxEmulator.load(STORED / "emulator.h5").predict(
        5.0, batch_of_one(then["point"])
    )
    assert power[0] == pytest.approx(then["p1d_kms"], rel=1e-9)
    assert error[0] == pytest.approx(then["error_kms"], rel=1e-6)


def test_a_training_set_gains_its_linear_ratios(tmp_path):
    suite = TrainingSet.load(STORED / "training_set.h5")
    assert suite.families == ("dao",) and suite.features[3]["f"] == suite.design["f"][3]
    plain = suite.design["f"] == 0
    assert np.all(suite.linear_ratio[plain] == 1) and suite.linear_ratio[~plain].min() < 0.5
    suite.save(tmp_path / "copy.h5")
    copy = TrainingSet.load(tmp_path / "copy.h5")
    assert copy.features == suite.features and copy.linear_ratio.shape == (32, len(K_HMPC))
    np.testing.assert_allclose(copy.p1d_kms, suite.p1d_kms, rtol=1.3e-4)


def test_a_campaigns_folder_takes_its_configuration_and_no_other(tmp_path):
    shutil.copy(STORED / "campaign_manifest.json", tmp_path / "manifest.json")
    shutil.copy(STORED / "campaign.json", tmp_path)
    assert undula.campaign_status(None, tmp_path)["points"] == 27

    def claim(**changes):
        identity = Campaign.read("tiny-campaign", changes).identity()
        return output_folder(tmp_path, command="campaign run", configuration=identity, products=())

    with claim():
        pass
    with pytest.raises(UndulaError, match="doubled_every was null, now 4"), claim(doubled_every=4):
        pass


def test_a_campaign_goes_on_with_other_resources_for_its_code(tmp_path):
    manifest = json.loads((STORED / "campaign_manifest.json").read_bytes())
    manifest["configuration"]["code"] = {"name": "mp-gadget", "machines": 2, "resources": {}}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    shutil.copy(STORED / "campaign.json", tmp_path)
    code = {"name": "mp-gadget", "executable": "x", "machines": 4, "resources": {"NumWriters": 8}}
    with Ledger(tmp_path).claimed(Campaign.read("tiny-campaign", {"code": code}), ()):
        pass
    with pytest.raises(UndulaError, match="code was"):
        Ledger(tmp_path).claimed(Campaign.read("tiny-campaign"), ()).__enter__()
