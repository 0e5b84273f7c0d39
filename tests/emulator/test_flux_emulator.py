"""The packaged emulator."""

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from undula import UndulaError
from undula.arrays import select
from undula.emulator.fitting import Recipe
from undula.emulator.flux_emulator import DAO_EMULATOR, FluxEmulator
from undula.emulator.training import spectra_inputs, trained_on
from undula.emulator.training_set import TrainingSet


@pytest.fixture(scope="module")
def emulator():
    return FluxEmulator.load()


@pytest.fixture(scope="module")
def suite():
    return trained_on(TrainingSet.load(), Recipe())


@pytest.fixture(scope="module")
def points(suite):
    return select(spectra_inputs(suite, 0), slice(4, None, 10))


def test_it_was_trained_on_the_packaged_suite_by_the_default_recipe(emulator, suite):
    assert emulator.provenance["training_set"] == suite.checksum
    assert emulator.provenance["recipe"] == Recipe().model_dump()
    assert [len(process.kernel["inducing"]) for process in emulator.processes] == [128] * 3


@pytest.mark.parametrize("i", range(3))
def test_todays_code_reproduces_the_suite_from_the_stored_weights(emulator, suite, i):
    points = select(spectra_inputs(suite, i), slice(4, None, 10))
    power, error = emulator.predict(suite.redshifts[i], points)
    assert np.sqrt(np.mean(((power - suite.p1d_kms[:, i, 4]) / error) ** 2)) < 1


@given(k_peak=st.floats(0.2, 50), amplitude=st.floats(0, 1.5))
def test_without_a_dao_its_shape_has_exactly_no_effect(emulator, points, k_peak, amplitude):
    zero = np.zeros_like(points["f"])
    changed = points | {"f": zero, "k_peak": zero + k_peak, "A": zero + amplitude}
    np.testing.assert_equal(
        emulator.predict(5.0, changed), emulator.predict(5.0, points | {"f": zero})
    )


def test_another_model_is_refused(emulator, points):
    with pytest.raises(UndulaError, match="knows only"):
        emulator.predict(5.0, points, emulator.feature.model_copy(update={"free_damping": True}))


def test_with_a_dao_its_shape_matters(emulator, points):
    strong = points | {"f": np.ones_like(points["f"]), "k_peak": np.full_like(points["f"], 20)}
    cut, full = (emulator.predict(5.0, strong | {"A": a * strong["f"]})[0] for a in (0, 1))
    assert np.all(full[:, 20] > 1.05 * cut[:, 20])


def test_a_point_is_the_same_alone_in_a_batch_and_after_saving(emulator, points, tmp_path):
    power, error = emulator.predict(5.0, points)
    alone = emulator.predict(5.0, select(points, [7]))
    np.testing.assert_allclose(alone[0][0], power[7], rtol=1e-10)
    np.testing.assert_allclose(alone[1][0], error[7], rtol=1e-6)
    emulator.save(tmp_path / "copy.h5")
    np.testing.assert_equal(
        FluxEmulator.load(tmp_path / "copy.h5").predict(5.0, points), (power, error)
    )


@pytest.mark.parametrize(("name", "value"), [("k_peak", 51), ("tau_eff", 9), ("f", np.nan)])
def test_point_outside_the_box_is_refused(emulator, points, name, value):
    with pytest.raises(UndulaError, match=f"{name} = .* outside the emulator's training range"):
        emulator.predict(5.0, points | {name: np.full_like(points["f"], value)})


def test_hot_gas_that_was_never_heated_is_outside_the_hull(emulator, points):
    corner = {"T0": points["T0"].max(), "u0": points["u0"].min()}
    with pytest.raises(UndulaError, match="convex hull"):
        emulator.predict(5.0, points | {k: np.full_like(points["f"], v) for k, v in corner.items()})


def test_damaged_files_are_refused(tmp_path):
    path, content = tmp_path / "emulator.h5", DAO_EMULATOR.read_bytes()
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(UndulaError, match="damaged"):
        FluxEmulator.load(path)
    path.write_bytes(content)
    with h5py.File(path, "r+") as file:
        file["processes/1/offset"][3] += 0.01
    with pytest.raises(UndulaError, match="damaged"):
        FluxEmulator.load(path)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(UndulaError, match="has format 99"):
        FluxEmulator.load(path)
