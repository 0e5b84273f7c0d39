import json
import tracemalloc

import h5py
import numpy as np
import pytest

import undula
from undula.cli import main
from undula.simulation.external import bigfile
from undula.simulation.external.snapshot import ParticleSnapshot, Reading

FEW = {"sightlines": 64}


def measured(path, out, **options):
    return undula.flux_power(path, out, set=FEW | options)["snapshots"][0]


@pytest.mark.parametrize(
    "code",
    [
        "gadget_in_parts",
        "gadget_2",
        "gadget_4",
        "gizmo",
        "swift",
        "mp_gadget",
        "mp_gadget_peculiar",
    ],
)
def test_the_same_gas_gives_the_same_result_in_every_convention(box, tmp_path, code):
    plain = measured(box.gadget(tmp_path / "plain.hdf5"), tmp_path / "a")
    other = measured(getattr(box, code)(tmp_path / "other [1]"), tmp_path / "b", chunk=500)
    assert other["source"]["box_hmpc"] == pytest.approx(2, rel=1e-6)
    assert (other["z"], other["u0"]) == (4.2, None)
    assert (other["T0"], other["gamma"]) == pytest.approx((9000, 1.5), rel=1e-3)
    assert other["k_skm"][0] == pytest.approx(2 * np.pi * 5.2 / box.hubble_kms_per_hkpc / 2000)
    assert other["raw_mean_flux"] == pytest.approx(plain["raw_mean_flux"], rel=1e-4)
    assert other["p1d_kms"][:4] == pytest.approx(plain["p1d_kms"][:4], rel=1e-3)


def test_a_lost_square_root_of_a_would_be_seen(box, tmp_path):
    plain = measured(box.gadget(tmp_path / "plain.hdf5"), tmp_path / "a")
    box.gas["Velocities"] = box.peculiar_kms
    wrong = measured(box.gadget(tmp_path / "wrong.hdf5"), tmp_path / "b")
    assert wrong["p1d_kms"][0] != pytest.approx(plain["p1d_kms"][0], rel=0.05)


def test_swift_s_label_on_an_array_outranks_the_usual_unit(box, tmp_path):
    path = box.swift(tmp_path / "swift.hdf5")
    with h5py.File(path, "r+") as file:
        label = "Conversion factor to physical CGS (including cosmological corrections)"
        file["PartType0/Velocities"].attrs[label] = [2e5]
    (gas,) = ParticleSnapshot(path).chunks()
    assert gas.velocity_kms == pytest.approx(2 * box.peculiar_kms, rel=1e-6)


@pytest.mark.parametrize(
    ("code", "group", "attributes", "kernel"),
    [
        ("gizmo", "Header", {"Kernel_Function_ID": 5}, "quintic"),
        ("gadget", "Header", {"DensityKernel": 4}, "quartic"),
        ("gadget_4", "Config", {"WENDLAND_C6_KERNEL": ""}, "wendland-c6"),
        ("swift", "HydroScheme", {"Kernel function": "Wendland C2"}, "wendland-c2"),
    ],
)
def test_the_kernel_is_the_header_s(box, tmp_path, code, group, attributes, kernel):
    path = getattr(box, code)(tmp_path / "snapshot.hdf5")
    with h5py.File(path, "r+") as file:
        file[group].attrs.update(attributes)
    assert ParticleSnapshot(path).kernel == kernel
    assert ParticleSnapshot(path, Reading(kernel="cubic")).kernel == "cubic"


def refusal(capsys, path, *options):
    out = path.parent / "out"
    assert main(["flux-power", str(path), "--out", str(out), "--set=sightlines=16", *options]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert not (out / "result.json").exists()
    return line


@pytest.mark.parametrize(
    "name",
    [
        *("Coordinates", "Velocities", "Masses", "Density", "SmoothingLength", "InternalEnergy"),
        *("ElectronAbundance", "NeutralHydrogenAbundance"),
    ],
)
def test_a_field_that_is_missing_short_or_not_finite_is_named(box, tmp_path, capsys, name):
    values = box.gas.pop(name)
    assert f"has no {name}" in refusal(capsys, box.gadget(tmp_path / "a.hdf5"))
    box.gas[name] = values[:-1]
    assert f"{name} has the wrong shape" in refusal(capsys, box.gadget(tmp_path / "a.hdf5"))
    values[-1], box.gas[name] = np.nan, values
    assert f"{name} holds" in refusal(capsys, box.gadget(tmp_path / "a.hdf5"))


@pytest.mark.parametrize(
    ("part", "change", "cause"),
    [
        ("units", {"UnitLength_in_cm": None}, "unknown unit convention"),
        ("units", {"UnitMass_in_g": None}, "no UnitMass_in_g"),
        ("units", {"UnitLength_in_cm": 3.085678e24}, "Ω_b = 5e-11"),
        (
            "units",
            {"UnitLength_in_cm": 3.085678e21 / 0.7, "UnitMass_in_g": 2.84e43},
            "Ω_b = 0.0245",
        ),
        ("cosmology", {"Omega0": None}, "no Omega0"),
        ("cosmology", {"HubbleParam": "0.7"}, "HubbleParam must be a number"),
        ("header", {"ComovingIntegrationOn": 0}, "not from a cosmological run"),
        ("header", {"Time": 0.5}, "not the scale factor"),
        ("header", {"Time": 0.01, "Redshift": 99}, "z = 99"),
        ("header", {"BoxSize": [1, 2, 2]}, "not a cube"),
        ("header", {"Kernel_Function_ID": 8}, "Kernel_Function_ID = 8"),
        ("header", {"NumPart_Total": [2000, 0]}, "header counts 2000"),
        ("header", {"NumFilesPerSnapshot": 2}, "one of 2 parts"),
    ],
)
def test_a_header_that_cannot_be_trusted_is_refused(box, tmp_path, capsys, part, change, cause):
    setattr(box, part, {k: x for k, x in (getattr(box, part) | change).items() if x is not None})
    assert cause in refusal(capsys, box.gadget(tmp_path / "a.hdf5"))


@pytest.mark.parametrize(("factor", "cause"), [(0.5, "unit convention"), (1.5, "set kernel")])
def test_a_doubtful_kernel_is_not_guessed(box, tmp_path, capsys, factor, cause):
    box.gas["SmoothingLength"] *= factor
    assert cause in refusal(capsys, box.gadget(tmp_path / "a.hdf5"))


def test_the_user_can_supply_the_units(box, tmp_path):
    plain = measured(box.gadget(tmp_path / "plain.hdf5"), tmp_path / "a")
    units, box.units = box.units, {}
    supplied = measured(box.gadget(tmp_path / "bare.hdf5"), tmp_path / "b", header=units)
    assert supplied["p1d_kms"] == plain["p1d_kms"]


def test_missing_and_damaged_files_are_named(box, tmp_path, capsys):
    assert "no snapshot" in refusal(capsys, tmp_path / "nothing")
    parts = box.gadget_in_parts(tmp_path / "parts")
    last = parts / "snap.v2_007.2.hdf5"
    last.write_bytes(last.read_bytes()[:20000])
    assert f"{last} is damaged" in refusal(capsys, parts)
    last.unlink()
    assert f"{last} is missing" in refusal(capsys, parts / "snap.v2_007.1.hdf5")
    folder = box.mp_gadget(tmp_path / "PART_000")
    (folder / "0/Density/000000").write_bytes(bytes(100))
    assert "Density/000000 is cut short" in refusal(capsys, folder)
    box.gas = {}
    assert "no gas" in refusal(capsys, box.gadget(tmp_path / "dark.hdf5"))


def test_a_bigfile_array_is_read_across_its_files(tmp_path):
    values = np.arange(30, dtype="<f8").reshape(10, 3)
    layout = "000000: 4 : 0 : 0\n000001: 0 : 0 : 0\n000002: 6 : 0 : 0\n"
    (tmp_path / "header").write_text(f"DTYPE: <f8\nNMEMB: 3\nNFILE: 3\n{layout}")
    values[:4].tofile(tmp_path / "000000")
    values[4:].tofile(tmp_path / "000002")
    for rows in (slice(None), slice(3, 5), slice(5, 99), slice(0)):
        assert np.array_equal(bigfile.Block(tmp_path)[rows], values[rows])


def test_memory_follows_the_chunk_and_not_the_snapshot(box, tmp_path):
    path, peaks = box.gadget(tmp_path / "a.hdf5"), []
    for chunk in (64, 2000):
        snapshot = ParticleSnapshot(path, Reading(chunk=chunk))
        tracemalloc.start()
        assert sum(len(gas.radius) for gas in snapshot.chunks()) == 12**3
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[0] < peaks[1] / 3


def test_a_job_beyond_the_memory_is_refused(box, tmp_path, capsys):
    box.header["NumPart_Total_HighWord"] = [100, 0, 0, 0, 0, 0]
    assert "GB of memory" in refusal(
        capsys, box.gadget(tmp_path / "a.hdf5"), f"--set=chunk={10**12}"
    )


def test_several_snapshots_make_one_result_that_compare_reads(box, tmp_path, public_data, capsys):
    public_data("boera2019")
    late = box.gadget(tmp_path / "late.hdf5")
    box.header |= {"Time": 1 / 6.00001, "Redshift": 5.00001}
    early = box.gadget(tmp_path / "early.hdf5")
    command = ["flux-power", str(late), str(early), "--set=sightlines=60", "--out"]
    assert main([*command, str(tmp_path / "cool")]) == 0
    result = json.loads((tmp_path / "cool/result.json").read_text())
    assert [(each["z"], each["sightlines"]) for each in result["snapshots"]] == [(5, 64), (4.2, 64)]
    assert result["steps"] is None
    assert undula.flux_power([early, late], tmp_path / "cool", set=["sightlines=60"]) == result

    box.gas["InternalEnergy"] *= 3
    box.gadget(early)
    assert main([*command, str(tmp_path / "cool")]) == 1
    assert "another configuration" in capsys.readouterr().err
    assert main([*command, str(tmp_path / "hot")]) == 0
    changed, same = undula.compare(tmp_path / "hot", tmp_path / "cool")["redshifts"][::-1]
    assert {changed["z"]: changed["chi2"] > 1, same["z"]: same["chi2"] > 1} == {5: True, 4.2: False}
    with pytest.raises(undula.UndulaError, match=r"both at z = 5"):
        undula.flux_power([early, box.gizmo(tmp_path / "twin.hdf5")], tmp_path / "twins")
