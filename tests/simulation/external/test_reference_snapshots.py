"""Against MP-Gadget's and GIZMO's own output, and fake_spectra's spectra of it."""

from dataclasses import replace

import numpy as np
import pytest

import undula
from undula.simulation.external.snapshot import ParticleSnapshot, Reading
from undula.spectra.particle_sightlines import Sightlines

# fake_spectra takes the hydrogen atom's mass in atomic units for its mass in proton masses.
PEER_ATOM_MASS = 1.00794


@pytest.fixture(scope="module")
def flux_error(peer_run):
    snapshot = ParticleSnapshot(peer_run / "snap_003.hdf5")
    (gas,) = snapshot.chunks()
    # The stored sightlines are an 8 × 8 lattice, 1/128 of the box from ours.
    gas = replace(gas, position=gas.position - np.array([0, 1, 1]) / 128)
    stored = np.load(peer_run / "tau_64_sightlines.npz")

    def error(variant, atom_mass=1.0):
        box = {"box_kms": snapshot.box_kms, "box_cm": snapshot.box_cm}
        ours = Sightlines(side=8, axis=0, pixels=321, shape="cubic", **box)
        density, temperature = gas.hydrogen_cm3 / atom_mass, gas.temperature_k / atom_mass
        ours.add(replace(gas, hydrogen_cm3=density, temperature_k=temperature))
        return np.abs(np.exp(-ours.depth) - np.exp(-stored[f"tau_{variant}_z4.2"]))

    return error


def test_flux_is_that_of_the_full_kernel_and_not_of_half_of_it(flux_error):
    assert np.sqrt(np.mean(flux_error("fullkernel") ** 2)) < 0.0025
    assert np.percentile(flux_error("fullkernel"), 99.9) < 0.01
    assert flux_error("fullkernel", PEER_ATOM_MASS).max() < 0.002
    assert np.sqrt(np.mean(flux_error("stock") ** 2)) > 0.05


def test_flux_power_and_thermal_state_are_the_reference_s(peer_run, tmp_path):
    result = undula.flux_power(peer_run / "snap_003.hdf5", tmp_path, set={"sightlines": 4096})
    (ours,) = result["snapshots"]
    k, _, full_kernel, _ = np.loadtxt(peer_run / "p1d_z4.2.txt")[:10].T
    assert ours["k_skm"][:10] == pytest.approx(k, rel=1e-5)
    assert ours["p1d_kms"][:10] == pytest.approx(full_kernel, rel=0.01)
    summary = np.loadtxt(peer_run / "summary.txt")[-1]
    assert ours["raw_mean_flux"] == pytest.approx(summary[8], rel=0.01)
    assert (ours["T0"], ours["gamma"]) == pytest.approx(summary[10:12], rel=2e-3)


def test_gizmo_and_mp_gadget_agree_on_the_same_problem(peer_run, tmp_path):
    gizmo, gadget = (
        undula.flux_power(peer_run / "small16" / name, tmp_path / name, set={"sightlines": 256})
        for name in ("gizmo_native_z4.2.hdf5", "mpgadget_z4.2.hdf5")
    )
    gizmo, gadget = gizmo["snapshots"][0], gadget["snapshots"][0]
    assert gizmo["k_skm"] == pytest.approx(gadget["k_skm"], rel=1e-3)
    # GIZMO's gas is 7% hotter. A lost h would change the optical depth by a third or more.
    for key in ("T0", "optical_depth_scale"):
        assert gizmo[key] == pytest.approx(gadget[key], rel=0.1)


def test_equilibrium_gives_mp_gadget_s_own_neutral_fractions(peer_run, public_data):
    public_data("uvb")
    own, ours, other = (
        next(ParticleSnapshot(peer_run / "snap_003.hdf5", reading).chunks()).neutral_fraction
        for reading in (Reading(ionization=x, chunk=30000) for x in ("snapshot", "fg20", "hm12"))
    )
    assert np.abs(ours / own - 1).max() < 0.01
    assert np.median(np.abs(other / own - 1)) > 0.05
