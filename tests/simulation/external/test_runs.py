"""Whole runs, with a stand-in for the code."""

import errno
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import undula
from undula.cli import main
from undula.simulation.external import launch
from undula.simulation.settings import Settings
from undula.simulation.thermal.history import ThermalHistory
from undula.workflows.box import memory_bytes, run_box

SMALL = {"cells": 16, "box_hmpc": 0.625, "sightlines": 16}


@pytest.fixture
def configure(public_data, tmp_path):
    """The program's name would not survive a shell."""
    public_data("uvb")

    def configuration(name, fault="none", **keys):
        stand_in, program = Path(__file__).with_name("stand_in.py"), tmp_path / f"$(a b); {fault}"
        program.write_text(
            f"import runpy, sys\nsys.argv.insert(1, {fault!r})\nrunpy.run_path({str(stand_in)!r})\n"
        )
        program.chmod(0o755)
        code = {"name": name, "executable": str(program), "launcher": [sys.executable, "-X", 8]}
        return SMALL | {"code": code} | keys

    return configuration


def launches(out):
    return (out / "checkpoint.run" / "launches.txt").read_text().splitlines()


@pytest.mark.parametrize("name", ["gizmo", "mp-gadget"])
def test_a_result_has_the_built_in_simulator_s_form(configure, tmp_path, name):
    settings, checkpoint = Settings.parse(configure(name)), tmp_path / "checkpoint.h5"
    result = run_box(settings, checkpoint)
    assert result["cpu_seconds"] > result["evolve_cpu_seconds"] > 0
    assert result["steps"] == 3
    assert Settings.parse(result["settings"]) == settings
    history = ThermalHistory(settings.cosmology, settings.heating)
    for z, each in zip((5.0, 4.6, 4.2), result["snapshots"], strict=True):
        assert (each["z"], each["u0"], each["sightlines"]) == (z, history.cumulative_heat(z), 16)
        assert (each["T0"], each["gamma"]) == pytest.approx((8000, 1.5), rel=2e-3)
        side_kms = 0.625 * settings.cosmology.kms_per_hmpc(z)
        assert each["k_skm"][0] * side_kms == pytest.approx(6.283185307179586, rel=1e-12)
        assert len(each["rescalings"]["p1d_kms"]) == 10
    assert not {"initial", "output"} & {path.name for path in tmp_path.glob("checkpoint.run/*")}
    assert run_box(settings, checkpoint) == result
    assert len(launches(tmp_path)) == 1
    for _ in ("its checkpoint", "its folder"):
        with pytest.raises(undula.UndulaError, match="another simulation"):
            run_box(settings.with_(seed=1), checkpoint)
        checkpoint.unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("name", "fault", "cause"),
    [
        ("gizmo", "parameter", "did not reach z = 4.2: ERROR. I miss a required value"),
        ("gizmo", "limit", "did not reach z = 4.2: reaching time-limit"),
        ("gizmo", "table", "read 0 of the 240 rows"),
        ("gizmo", "COOLING", "built without COOLING"),
        ("gizmo", "GALSF_EFFECTIVE_EQS", "self-shielding would undo z_rei"),
        ("gizmo", "skip", "no snapshot at z = 4.6"),
        ("mp-gadget", "abort", "exited with 1: Task 0: Not enough memory"),
        ("mp-gadget", "cold", "T0 is 5 K"),
        ("mp-gadget", "box", "another box or cosmology"),
    ],
)
def test_a_failure_is_one_line_with_its_cause(configure, tmp_path, capsys, name, fault, cause):
    (tmp_path / "box.yaml").write_text(json.dumps(configure(name, fault)))
    assert main(["simulate", str(tmp_path / "box.yaml"), "--out", str(tmp_path / "out")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert "log.txt" in line
    assert not (tmp_path / "out" / "result.json").exists()


def test_a_wrong_build_does_not_cost_what_an_earlier_one_wrote(configure, tmp_path):
    for fault, message in (("killed", "signal 9"), ("COOLING", "earlier output is kept")):
        with pytest.raises(undula.UndulaError, match=message):
            undula.simulate(configure("gizmo", fault), tmp_path / "out")
    assert any(tmp_path.glob("out/checkpoint.run/output*.rejected/restartfiles/*"))
    assert len(undula.simulate(configure("gizmo"), tmp_path / "out")["snapshots"]) == 3


def test_a_killed_run_resumes_from_its_restart_files_with_another_executable(configure, tmp_path):
    with pytest.raises(undula.UndulaError, match="killed by signal 9"):
        undula.simulate(configure("gizmo", "killed", save_snapshots=True), tmp_path / "out")
    undula.simulate(configure("gizmo", save_snapshots=True), tmp_path / "out")
    assert launches(tmp_path / "out") == ["-", "- 1"]
    assert len(list(tmp_path.glob("out/checkpoint.run/output/*"))) == 3


def test_a_finished_run_is_not_repeated_when_its_measurement_was_stopped(
    configure, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr("undula.workflows.external_box.measure_particles", None)
        undula.simulate(configure("mp-gadget"), tmp_path / "out")
    assert undula.simulate(configure("mp-gadget"), tmp_path / "out")["evolve_cpu_seconds"] > 0
    assert launches(tmp_path / "out") == ["0"]


@pytest.mark.parametrize(
    ("z_rei", "last", "slopes"),
    [(7.5, 4.2, ["0", "-0.5 1"]), (None, 4.2, ["-0.5"]), (6, 5.0, ["0"])],
)
def test_mp_gadget_s_slope_of_heating_starts_after_reionization(
    configure, tmp_path, z_rei, last, slopes
):
    keys = {"heating": {"H_S": -0.5, "z_rei": z_rei, "T_rei": 1e4}, "redshifts": [last]}
    undula.simulate(configure("mp-gadget", **keys), tmp_path / "out")
    assert launches(tmp_path / "out") == slopes
    lines = (tmp_path / "out/checkpoint.run/parameters.txt").read_text().splitlines()
    given = dict(line.split(" = ") for line in lines)
    at_mean_density = float(given["HeliumHeatAmp"]) * (1 / 0.76) ** float(given["HeliumHeatExp"])
    assert at_mean_density == pytest.approx(1)


def test_a_program_that_outlives_undula_is_waited_for(tmp_path):
    with launch.claimed_log(tmp_path / "log.txt") as log:
        orphan = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=log)
    seen = []

    def next_command():
        with launch.claimed_log(tmp_path / "log.txt"):
            seen.append((tmp_path / "log.txt").read_text())

    thread = threading.Thread(target=next_command)
    thread.start()
    thread.join(0.2)
    orphan.communicate(b"finished")
    thread.join()
    assert seen == ["finished"]


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("gizmo", "heating.H_S=0.1", "cannot honour heating.H_S"),
        ("gizmo", "star_formation=false", "cannot honour star_formation"),
        ("gizmo", "cells=1296", "at most 1280"),
        ("mp-gadget", "courant=0.5", "cannot honour courant"),
        ("mp-gadget", "cells=2048", "GB of memory"),
        ("mp-gadget", "code.resources.Omega0=1", "unknown resource 'Omega0'"),
        ("gizmo", "code.executable=nowhere/GIZMO", "code.executable: nowhere/GIZMO is missing"),
        ("gizmo", "code.launcher=[mpirun -n 8]", "code.launcher: mpirun -n 8 is missing"),
        ("gizmo", "code.name=swift", "code.name"),
    ],
)
def test_what_cannot_be_done_is_refused_at_once(configure, tmp_path, name, change, cause):
    with pytest.raises(undula.UndulaError, match=cause):
        undula.simulate(configure(name), tmp_path / "out", set=[change])
    assert not (tmp_path / "out").exists()


def test_the_key_depends_on_the_code_s_name_alone():
    def with_code(**code):
        return Settings(cells=512, code={"name": "gizmo", "executable": "a"} | code)

    spread = with_code(executable="b", launcher=["srun"], machines=8, resources={"BufferSize": 200})
    assert spread.key == with_code().key
    assert len({spread.code, with_code().code, with_code().code}) == 2
    assert len({spread.key, with_code(name="mp-gadget").key, Settings(cells=512).key}) == 3
    assert memory_bytes(spread) < memory_bytes(with_code()) / 7
    # Stored runs of the built-in simulator are found by this.
    assert Settings().key == "c306407c6f4554ae"


def test_a_full_disk_is_named_and_the_next_command_starts_afresh(configure, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "write failed")

    with monkeypatch.context() as patch, pytest.raises(undula.UndulaError, match="No space left"):
        patch.setattr("undula.simulation.external.run.write_treecool", full)
        undula.simulate(configure("mp-gadget"), tmp_path / "out")
    assert undula.simulate(configure("mp-gadget"), tmp_path / "out")["steps"] == 3
