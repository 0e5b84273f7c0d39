"""One simulation by an external code, measured as the built-in simulator's is."""

import json
from collections.abc import Callable
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np

from undula.errors import UndulaError
from undula.files import hdf5
from undula.simulation.external import initial_particles
from undula.simulation.external.run import ADAPTERS, Run, discard
from undula.simulation.external.snapshot import ParticleSnapshot, Reading
from undula.simulation.settings import Settings
from undula.simulation.thermal.history import ThermalHistory
from undula.spectra.particle_measurement import measure_particles, measurement_bytes
from undula.spectra.sightlines import lattice_side

_FORMAT = ("finished external run", 1)
# Gas at the mean density is a little hotter than the one zone. Without its UV table it is at 10 K.
_COLDEST_OVER_EXPECTED = 0.6


def work_folder(checkpoint_path: Path) -> Path:
    return checkpoint_path.with_suffix(".run")


def run_external(
    settings: Settings,
    history: ThermalHistory,
    checkpoint_path: Path,
    report: Callable[[float], None],
    *,
    keep_snapshots: bool,
) -> dict[str, Any]:
    """The checkpoint is the measured result, stored before the code's snapshots are deleted."""
    assert settings.code is not None
    folder = work_folder(checkpoint_path)
    if not checkpoint_path.exists():
        started, run = process_time(), Run(ADAPTERS[settings.code.name](settings, history, folder))
        snapshots = zip(settings.redshifts, run.finish(report), strict=True)
        measured = [_measure(run, settings, history, z, snapshot) for z, snapshot in snapshots]
        result = {
            "steps": run.steps,
            "cpu_seconds": run.cpu_seconds + process_time() - started,
            "evolve_cpu_seconds": run.cpu_seconds,
            "snapshots": measured,
        }
        with hdf5.writing(checkpoint_path, *_FORMAT) as file:
            # As an attribute, the text is under HDF5's checksum.
            file.attrs.update(key=settings.key, result=np.bytes_(json.dumps(result)))
    with hdf5.reading(checkpoint_path, *_FORMAT) as file:
        if file.attrs["key"] != settings.key:
            raise UndulaError(f"{checkpoint_path} is from another simulation")
        result = json.loads(file.attrs["result"])
    discard(folder, keep_snapshots=keep_snapshots)
    return result


def external_bytes(settings: Settings, cells: int) -> float:
    """The most that this machine holds for the initial conditions, the code or the spectra."""
    assert settings.code is not None
    spectra = measurement_bytes(
        particles=cells**3,
        chunk=Reading().chunk,
        box_kms=settings.box_kms(settings.redshifts[0]),
        side=lattice_side(settings.sightlines, cells),
    )
    code = ADAPTERS[settings.code.name].bytes_per_machine(cells, settings.code.machines)
    return max(initial_particles.BYTES_PER_CELL * cells**3, code, spectra)


def _measure(
    run: Run, settings: Settings, history: ThermalHistory, z: float, snapshot: ParticleSnapshot
) -> dict[str, Any]:
    measured = measure_particles(
        snapshot,
        z=z,
        box_kms=settings.box_kms(z),
        side=lattice_side(settings.sightlines, settings.cells),
        axis=settings.axis,
    )
    if measured["T0"] is None:
        raise run.failure(f"left the gas too uniform at z = {z:g} to measure γ")
    expected = np.interp(-z, -history.z, history.temperature)
    if measured["T0"] < _COLDEST_OVER_EXPECTED * expected:
        raise run.failure(
            f"did not heat the gas: at z = {z:g} T0 is {measured['T0']:.0f} K, "
            f"and its UV table gives {expected:.0f} K"
        )
    return measured | {"u0": history.cumulative_heat(z)}
