"""Output folders of format 1, without their pictures, and with only a chain's first rows."""

import json
import shutil
from pathlib import Path

import getdist
import numpy as np
import pytest

import undula
from undula.files import hdf5
from undula.workflows.campaign.ledger import Ledger

STORED = Path(__file__).parent / "1"


def restored(name, tmp_path):
    """The folder, and the configuration in its manifest."""
    folder = shutil.copytree(STORED / name, tmp_path / "copy")
    (folder / "report.html").touch()
    return folder, json.loads((folder / "manifest.json").read_bytes())["configuration"]


def stored(name):
    return json.loads((STORED / name).read_bytes())


def test_an_analysis_is_returned_and_its_chain_loads(planck, tmp_path):
    folder, config = restored("reconstruction/nodes-1", tmp_path)
    assert undula.run(config, folder) == (summary := stored("reconstruction/nodes-1/summary.json"))
    chain = getdist.loadMCSamples(str(folder / "chains/chain"), no_cache=True)
    assert chain.getParamNames().list() == list(summary["parameters"])


def test_a_significance_is_returned(planck, tmp_path):
    folder, config = restored("reconstruction/nodes-1/mocks", tmp_path)
    found = undula.significance(config, folder, mocks=config.pop("mocks"))
    assert found == stored("reconstruction/nodes-1/mocks/significance.json")


def test_a_reconstruction_is_returned(planck, tmp_path):
    folder, config = restored("reconstruction", tmp_path)
    options = {name: config.pop(name) for name in ("max_nodes", "mocks")}
    found = undula.reconstruct(config, folder, **options)
    assert found == stored("reconstruction/reconstruction.json")


def test_a_validation_is_returned(tmp_path):
    folder, recipe = restored("validation", tmp_path)
    found = undula.validate_emulator(folder, suite=STORED / "training_set.h5", set=recipe)
    assert found == stored("validation/validation.json")


def test_a_simulation_is_returned_with_its_snapshot(tmp_path):
    folder, config = restored("simulation", tmp_path)
    assert undula.simulate(config, folder) == stored("simulation/result.json")
    with hdf5.reading(folder / "snapshots/z5.0.h5", "snapshot", 1) as file:
        assert 3e3 < np.median(file["data/grid_0000000000/temperature"]) < 1e4


def test_a_checkpoint_goes_on_to_what_its_release_found(public_data, tmp_path, monkeypatch):
    public_data("uvb")
    folder, config = restored("stopped", tmp_path)
    monkeypatch.setattr("undula.workflows.box.initial_state", None)
    (now,), (then,) = (
        each["snapshots"]
        for each in (undula.simulate(config, folder), stored("simulation/result.json"))
    )
    assert now["p1d_kms"] == pytest.approx(then["p1d_kms"], rel=0.01)


def test_a_campaigns_rounds_are_read():
    ledger = Ledger(STORED / "campaign")
    assert [point["fidelity"] for point in ledger.points()] == [0, 0]
    assert len(ledger.posteriors()[0]["landmarks"]["f"]) == 6
