"""What the codes are given, read back as they would read it."""

import configparser

import h5py
import numpy as np
import pytest
from scipy.integrate import quad

from undula.cli import main
from undula.cosmology.linear import linear_modes
from undula.simulation.external import bigfile
from undula.simulation.external.gizmo import Gizmo
from undula.simulation.external.initial_particles import InitialParticles
from undula.simulation.external.mp_gadget import MPGadget
from undula.simulation.external.treecool import write_treecool
from undula.simulation.initial_conditions import initial_state
from undula.simulation.settings import Settings
from undula.simulation.thermal.history import ThermalHistory

DAO = {"model": "dao", "f": 1, "k_peak": 20, "A": 1}
SETTINGS = Settings(cells=16, box_hmpc=5, seed=3, feature=DAO)


def test_dark_matter_is_the_built_in_simulator_s_and_the_gas_has_its_phases():
    particles, state = InitialParticles(SETTINGS), initial_state(SETTINGS)
    gap = particles.positions(1) / 5000 - state.positions.T / 2**32
    assert np.abs((gap + 0.5) % 1 - 0.5).max() < 1e-6
    to_kms = SETTINGS.velocity_unit_kms / 0.01
    assert particles.velocities(1) == pytest.approx(state.velocities.T * to_kms, abs=1e-4)

    def wave(field, places):
        return np.mean(field * np.exp(-2j * np.pi * places @ [1, 0, 2] / 5000))

    centres = (np.indices((16,) * 3).reshape(3, -1).T + 0.5) * 5000 / 16
    cell_window = np.sinc(1 / 16) * np.sinc(2 / 16)
    ours, grid = wave(1, particles.positions(0)), wave(state.gas[0].ravel(), centres) / cell_window
    # Half a cell's shift would turn the phase by 0.6.
    assert ours / grid == pytest.approx(1, abs=0.05)
    assert 0 <= particles.positions(0).min() < particles.positions(0).max() < 5000


def test_both_codes_get_the_same_particles_each_in_its_own_convention(tmp_path):
    particles = InitialParticles(SETTINGS)
    for adapter, name in ((Gizmo, "gizmo"), (MPGadget, "mp-gadget")):
        settings = SETTINGS.with_(code={"name": name, "executable": "-"})
        adapter(settings, None, tmp_path).write_initial_conditions(particles)
    header = bigfile.read_attributes(tmp_path / "initial/Header")
    assert header["UsePeculiarVelocity"] == 1
    # The critical density is 2.775 × 10¹¹ h² solar masses a cubic Mpc.
    omegas = header["MassTable"] * header["TotNumPart"] / 27.754 / 5**3 * 0.6736**2
    assert omegas[:2] == pytest.approx([0.02237, 0.1200], rel=1e-4)
    with h5py.File(tmp_path / "initial/particles.hdf5") as file:
        assert np.array_equal(file["Header"].attrs["MassTable"], header["MassTable"])
        for kind in (0, 1):
            group, blocks = file[f"PartType{kind}"], bigfile.blocks(tmp_path / f"initial/{kind}")
            assert np.array_equal(group["Coordinates"], blocks["Position"][:])
            assert group["Velocities"][:] * 0.1 == pytest.approx(blocks["Velocity"][:], rel=1e-6)
        assert len({*file["PartType0/ParticleIDs"][:], *file["PartType1/ParticleIDs"][:]}) == 8192


@pytest.mark.parametrize("stride", [1, 2], ids=["MP-Gadget", "GIZMO"])
@pytest.mark.parametrize("heating", [{"H_A": 2, "z_rei": 6}, {"T_rei": 4e4}, {"z_rei": None}])
def test_the_uv_table_as_the_code_interpolates_it_gives_the_thermal_history(
    public_data, tmp_path, monkeypatch, stride, heating
):
    public_data("uvb")
    settings = Settings(heating=heating)
    history = ThermalHistory(settings.cosmology, settings.heating)
    write_treecool(tmp_path, history, last_z=4.2)
    table = np.loadtxt(tmp_path / "TREECOOL", comments=None)
    assert len(table) < 250
    assert np.all(np.diff(table[:, 0].astype(np.float32)) > 0)

    def rates(_, z):
        x = np.log10(1 + z)
        row = np.searchsorted(table[:, 0], x) - 1
        if row + stride >= len(table):
            return np.zeros(3), np.zeros(3)
        low, high = table[row], table[row + stride]
        values = low[1:] * (high[1:] / low[1:]) ** ((x - low[0]) / (high[0] - low[0]))
        return values[:3], values[3:]

    monkeypatch.setattr("undula.simulation.thermal.ultraviolet.published_rates", rates)
    monkeypatch.setattr("undula.simulation.thermal.history.LAST_REDSHIFT", 4.2)
    from_table = ThermalHistory(settings.cosmology, Settings(heating={"z_rei": None}).heating)
    for z in (5.0, 4.2):
        ours, theirs = (np.interp(-z, -x.z, x.temperature) for x in (history, from_table))
        assert theirs == pytest.approx(ours, rel=0.01)
        assert from_table.cumulative_heat(z) == pytest.approx(history.cumulative_heat(z), rel=0.02)


def test_music_would_make_the_linear_spectrum_and_its_velocities(tmp_path, capsys):
    command = ["music", "box", "--set=feature={model: dao, f: 1, k_peak: 20, A: 1}", "--out"]
    assert main([*command, str(tmp_path)]) == 0
    given = configparser.ConfigParser()
    given.read(tmp_path / "music.conf")
    n_s, sigma_8, omega = (given.getfloat("cosmology", x) for x in ("n_s", "sigma_8", "Omega_m"))
    k, dark, gas, *_, total, _, _, _, dark_flow, gas_flow, _ = np.loadtxt(
        tmp_path / "transfer.txt"
    ).T
    assert min(dark.min(), gas.min(), total.min(), dark_flow.min()) > 0

    def hubble(a):
        return np.sqrt(omega / a**3 + 1 - omega)

    def growth(a):
        return hubble(a) * quad(lambda x: (x * hubble(x)) ** -3, 0, a)[0]

    window = 3 * (np.sin(8 * k) - 8 * k * np.cos(8 * k)) / (8 * k) ** 3
    variance = np.trapezoid(k ** (2 + n_s) * (total * window) ** 2, k) / (2 * np.pi**2)
    scale = k ** (n_s / 2) * sigma_8 / np.sqrt(variance) * growth(0.01) / growth(1)
    linear, ratio = linear_modes(SETTINGS.cosmology), SETTINGS.amplitude_ratio(k)
    clear = ratio > 0.01
    for species, density, flow in (
        (linear.dark_matter, dark, dark_flow),
        (linear.gas, gas, gas_flow),
    ):
        amplitude = np.interp(k, linear.k_hmpc, species.amplitude) * ratio
        assert np.allclose((density * scale / amplitude)[clear], 1, rtol=1e-4)
        rate = np.interp(k, linear.k_hmpc, species.growth_rate)
        speed = amplitude * rate * SETTINGS.cosmology.expansion(0.01)
        assert np.allclose((flow * scale * hubble(0.01) / speed)[clear], 1, rtol=1e-4)

    assert main([*command, str(tmp_path / "odd"), "--set=cells=48"]) == 1
    assert "power of two" in capsys.readouterr().err
