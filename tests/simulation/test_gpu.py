"""The GPU against the CPU. These run only with `pytest --gpu`."""

import numpy as np
import pytest

import undula
from undula.arrays import on_host
from undula.simulation import checkpoint, gpu
from undula.simulation.device import CPU
from undula.simulation.gravity.mesh import Mesh
from undula.simulation.gravity.particles import BOX_UNITS
from undula.simulation.initial_conditions import initial_state
from undula.simulation.settings import Settings

pytestmark = pytest.mark.gpu
# Fine enough for stars and substeps.
BOX = {"cells": 96, "box_hmpc": 2.0, "sightlines": 1024, "save_snapshots": True}


def on_both(work, *arrays):
    """The arrays after `work(device, *copies)`, in pairs of the CPU's and the GPU's."""
    results = []
    for device in (CPU, gpu.find()):
        copies = [device.arrays.array(each) for each in arrays]
        work(device, *copies)
        results.append([on_host(each) for each in copies])
    return list(zip(*results, strict=True))


def rough_gas(rng, shape):
    gas = rng.normal(0, 0.3, (5, *shape)).astype(np.float32)
    gas[::4] = np.exp(gas[::4])
    return gas


@pytest.mark.parametrize("dt", [0.2, 1.5], ids=["one step", "substeps"])
@pytest.mark.parametrize("axis", range(3))
def test_a_sweep_is_the_same(rng, axis, dt):
    gas = rough_gas(rng, (48, 32, 80))
    ((ours, theirs),) = on_both(lambda device, x: device.advance(x, dt, [axis]), gas)
    assert np.abs(ours - gas).mean() > 0.01
    assert np.abs(ours - theirs).max() < 2e-4


def test_gravity_is_the_same(rng):
    def step(device, gas, positions, velocities):
        mesh = Mesh(48, device)
        mesh.solve(gas[0], 0.2, positions, 0.8)
        mesh.kick_gas(gas[1:4], 1)
        device.kick_and_drift(positions, velocities, mesh.acceleration, 1, 2)

    places = rng.integers(2**32, size=(3, 48**3), dtype=np.uint32)
    still = np.zeros(places.shape, np.float32)
    gas, positions, velocities = on_both(step, rough_gas(rng, (48,) * 3), places, still)
    assert velocities[0].std() > 0.05
    for ours, theirs in (gas, velocities):
        assert np.abs(ours - theirs).max() < 1e-5
    assert np.abs(np.subtract(*positions).view(np.int32)).max() < 1e-6 * BOX_UNITS


def test_extremes_show_what_is_not_finite(rng):
    gas = rough_gas(rng, (32, 32, 32))
    gas[2, 5, 6, 7], gas[1, 9, 0, 0] = np.nan, -np.inf
    found = gpu.find().plane_extremes(gpu.find().arrays.array(gas))
    np.testing.assert_array_equal(found, CPU.plane_extremes(gas))


def test_initial_conditions_are_the_same():
    ours, theirs = (initial_state(Settings(cells=48, seed=3), x) for x in (CPU, gpu.find()))
    pairs = [*zip(ours.gas, theirs.gas, strict=True), (ours.velocities, theirs.velocities)]
    for mine, other in pairs:
        assert np.abs(mine - on_host(other)).max() < 1e-3 * mine.std()
    apart = (ours.positions - on_host(theirs.positions)).view(np.int32)
    assert np.abs(apart).max() < 1e-6 * BOX_UNITS


@pytest.fixture(scope="module")
def finished(public_data, tmp_path_factory):
    public_data("uvb")
    return undula.simulate("box", tmp_path_factory.mktemp("gpu"), set=BOX | {"gpu": True})


def test_a_whole_run_is_the_same(finished, tmp_path):
    ours = undula.simulate("box", tmp_path, set=BOX)
    assert (ours["device"], finished["device"]) == ("CPU", gpu.find().name)
    for mine, other in zip(ours["snapshots"], finished["snapshots"], strict=True):
        for name in ("p1d_kms", "T0", "gamma", "raw_mean_flux"):
            assert other[name] == pytest.approx(mine[name], rel=2e-3)


def test_a_stopped_run_resumes_to_the_same_bits(finished, tmp_path, monkeypatch):
    save = checkpoint.save

    def save_and_stop(path, state, notes):
        if state.particles > BOX["cells"] ** 3:
            save(path, state, notes)
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint, "save", save_and_stop)
        undula.simulate("box", tmp_path, set=BOX | {"gpu": True, "checkpoint_seconds": 0})
    resumed = undula.simulate("box", tmp_path, set=BOX | {"gpu": True})
    assert resumed["snapshots"] == finished["snapshots"]


def test_a_grid_beyond_the_gpus_memory_is_refused(tmp_path):
    with pytest.raises(undula.UndulaError, match=f"{gpu.find().name}'s memory.*would fit"):
        undula.simulate("box", tmp_path, set={"cells": 2048, "gpu": True})
