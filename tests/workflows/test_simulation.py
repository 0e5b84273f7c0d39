import json

import h5py
import numpy as np
import pytest

import undula
from undula.cli import main
from undula.simulation import checkpoint
from undula.simulation.constants import MEGAPARSEC

SMALL = {"cells": 32, "box_hmpc": 2.5, "sightlines": 256}


@pytest.fixture(scope="module")
def finished(public_data, tmp_path_factory):
    public_data("uvb", "boera2019")
    folder = tmp_path_factory.mktemp("a box")
    return folder, undula.simulate("box", folder, set=SMALL | {"save_snapshots": True})


def test_the_result_has_the_promised_content(finished):
    folder, result = finished
    assert result == json.loads((folder / "result.json").read_text())
    assert result["cpu_seconds"] > result["evolve_cpu_seconds"] > 0
    assert [each["z"] for each in result["snapshots"]] == [5.0, 4.6, 4.2]
    for each in result["snapshots"]:
        assert 7000 < each["T0"] < 8500
        assert np.all(np.diff(each["p1d_kms"]) < 0)
        rescaled = np.array(each["rescalings"]["p1d_kms"])
        assert rescaled.shape == (10, len(each["k_skm"]))
        assert np.all((rescaled[4] < each["p1d_kms"]) & (each["p1d_kms"] < rescaled[5]))
    assert (folder / "overview.png").read_bytes().startswith(b"\x89PNG")


def test_a_snapshot_holds_the_baryons_of_the_box_in_cgs(finished):
    with h5py.File(finished[0] / "snapshots" / "z4.2.h5") as file:
        density = file["data/grid_0000000000/density"]
        assert density.attrs["units"] == "g/cm**3"
        assert density[...].mean(dtype=float) / (0.02237 * 1.8783e-29 * 5.2**3) == pytest.approx(
            1, rel=1e-3
        )
        side = file["simulation_parameters"].attrs["domain_right_edge"]
        assert side / MEGAPARSEC == pytest.approx([2.5 / 0.6736 / 5.2] * 3)


def stop_after_step(monkeypatch, folder, step):
    save = checkpoint.save

    def save_and_stop(path, state, notes):
        if state.steps == step:
            save(path, state, notes)
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint, "save", save_and_stop)
        undula.simulate("box", folder, set=SMALL | {"checkpoint_seconds": 0})


@pytest.mark.parametrize("steps_left", [2, 0])
def test_a_stopped_run_resumes_to_the_same_result(finished, tmp_path, monkeypatch, steps_left):
    stop_after_step(monkeypatch, tmp_path, finished[1]["steps"] - steps_left)
    monkeypatch.setattr("undula.workflows.box.initial_state", None)
    resumed = undula.simulate("box", tmp_path, set=SMALL)
    assert resumed["snapshots"] == finished[1]["snapshots"]
    assert resumed["steps"] == finished[1]["steps"]
    assert not (tmp_path / "checkpoint.h5").exists()


def test_a_damaged_checkpoint_is_not_used(finished, tmp_path, monkeypatch):
    stop_after_step(monkeypatch, tmp_path, 3)
    content = bytearray((tmp_path / "checkpoint.h5").read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "checkpoint.h5").write_bytes(content)
    with pytest.raises(undula.UndulaError, match="damaged"):
        undula.simulate("box", tmp_path, set=SMALL)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("cell=64", "cells"),
        ("cells=100", "multiple of 16"),
        ("cells=2048", "would fit"),
        ("heating.H_A=-1", "heating.H_A"),
        ("feature={model: dao, f: 2, k_peak: 1, A: 1}", "f = 2"),
        ("feature={model: dao, f: 1}", "k_peak, A"),
        ("seed=1", "another configuration"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(finished, capsys, change, cause):
    folder, result = finished
    changes = ["--set=box_hmpc=2.5", f"--set={change}"]
    out = folder if change == "seed=1" else folder / "new"
    assert main(["simulate", "box", "--out", str(out), *changes]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert json.loads((folder / "result.json").read_text()) == result
    assert not (folder / "new").exists()


def test_compare_sees_a_cut_off_and_no_difference_from_itself(finished, tmp_path):
    cut = {"feature": {"model": "dao", "f": 1, "k_peak": 20, "A": 0}}
    undula.simulate("box", tmp_path, set=SMALL | cut)
    for each in undula.compare(tmp_path, finished[0], figure=tmp_path / "ratio.png")["redshifts"]:
        assert each["ratio"][-1] < 0.5
        assert each["chi2"] > 20
    assert (tmp_path / "ratio.png").exists()
    assert [each["chi2"] for each in undula.compare(tmp_path, tmp_path)["redshifts"]] == [0, 0, 0]
    with pytest.raises(undula.UndulaError, match="not the result"):
        undula.compare(tmp_path / "manifest.json", tmp_path)
