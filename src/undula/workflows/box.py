"""One simulation, from its settings or its checkpoint to its measurements."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from time import monotonic, process_time
from typing import Any

import numpy as np
import psutil

from undula import progress
from undula.cosmology.linear import START_REDSHIFT
from undula.errors import MachineError
from undula.simulation import checkpoint
from undula.simulation.evolution import Evolution
from undula.simulation.external import launch
from undula.simulation.initial_conditions import initial_state
from undula.simulation.settings import Settings
from undula.simulation.snapshot import Snapshot
from undula.simulation.thermal.history import ThermalHistory
from undula.spectra.measurement import measure
from undula.workflows.external_box import external_bytes, run_external

RESULT, RESULT_FORMAT = "result.json", 1
CHECKPOINT_SECONDS = 300.0
_BYTES_PER_CELL = 72
_BYTES_PER_PROCESS = 5e8
# A point of a suite runs several boxes in a row with the same history.
_thermal_history = lru_cache(maxsize=4)(ThermalHistory)


def run_box(
    settings: Settings,
    checkpoint_path: Path,
    *,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    on_snapshot: Callable[[Snapshot, dict[str, Any]], None] = lambda snapshot, measured: None,
    keep_snapshots: bool = False,
) -> dict[str, Any]:
    """The content of result.json. The caller removes the checkpoint, once that is safe.

    An external code works in `work_folder(checkpoint_path)`. It has restart files of its own, and
    no grid for `on_snapshot`; `keep_snapshots` leaves its own in that folder.
    """
    require_room(settings)
    head = {"format_version": RESULT_FORMAT, "settings": settings.model_dump(mode="json")}
    if settings.code:
        return head | _run_external(settings, checkpoint_path, keep_snapshots)
    started = process_time()
    with progress.task(f"Simulating {settings.box_hmpc:g} Mpc/h at {settings.cells}³") as report:
        history = _thermal_history(settings.cosmology, settings.heating)
        if checkpoint_path.exists():
            state, result = checkpoint.load(checkpoint_path, settings)
        else:
            state = initial_state(settings)
            result = {"cpu_seconds": 0.0, "evolve_cpu_seconds": 0.0, "snapshots": []}
        started -= result["cpu_seconds"]
        evolution, saved = Evolution(settings, state, history), monotonic()
        for z in settings.redshifts[len(result["snapshots"]) :]:
            step_started = process_time()
            for _ in evolution.steps_to(z):
                result["evolve_cpu_seconds"] += process_time() - step_started
                report(_fraction_done(state.z, settings.redshifts[-1]))
                if monotonic() - saved >= checkpoint_seconds:
                    result["cpu_seconds"] = process_time() - started
                    checkpoint.save(checkpoint_path, state, result)
                    saved = monotonic()
                step_started = process_time()
            snapshot = Snapshot(settings, history, z, state.gas)
            result["snapshots"].append(measure(snapshot))
            on_snapshot(snapshot, result["snapshots"][-1])
    result["cpu_seconds"] = process_time() - started
    return head | {"steps": state.steps} | result


def _run_external(settings: Settings, checkpoint_path: Path, keep: bool) -> dict[str, Any]:
    with progress.task(
        f"Simulating {settings.box_hmpc:g} Mpc/h at 2 × {settings.cells}³"
    ) as report:
        return run_external(
            settings,
            _thermal_history(settings.cosmology, settings.heating),
            checkpoint_path,
            lambda z: report(_fraction_done(z, settings.redshifts[-1])),
            keep_snapshots=keep,
        )


def memory_bytes(settings: Settings, cells: int | None = None) -> float:
    """The most that a run holds at once."""
    cells = cells or settings.cells
    if settings.code:
        return external_bytes(settings, cells) + _BYTES_PER_PROCESS
    pixels = settings.box_kms(settings.redshifts[0])
    spectra = 4 * pixels * min(settings.sightlines, cells**2)
    return _BYTES_PER_CELL * cells**3 + spectra + _BYTES_PER_PROCESS


def require_room(settings: Settings) -> None:
    """Refuse a run that could not start on this machine."""
    if settings.code:
        launch.command(settings.code)
    free = psutil.virtual_memory().available
    if (needed := memory_bytes(settings)) > free:
        fitting = [n for n in range(16, settings.cells, 16) if memory_bytes(settings, n) <= free]
        advice = f"cells: {fitting[-1]} would fit" if fitting else "no grid would fit"
        raise MachineError(
            f"{settings.cells}³ cells need {needed / 1e9:.3g} GB of memory, "
            f"and {free / 1e9:.3g} is free: {advice}"
        )


def _fraction_done(z: float, z_end: float) -> float:
    """Steps are about evenly spaced in √a."""
    start, now, end = (1 + np.array([START_REDSHIFT, z, z_end])) ** -0.5
    return float((now - start) / (end - start))
