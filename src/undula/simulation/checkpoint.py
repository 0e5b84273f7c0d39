"""A simulation's whole state on disk, from which it goes on to the very same result."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from undula.arrays import Array, on_host
from undula.files import atomic, hdf5
from undula.simulation.device import Device
from undula.simulation.settings import Settings
from undula.simulation.state import State

_FORMAT = ("checkpoint", 1)
_NUMBERS = ("a", "particles", "heated_to", "owed_kick", "steps")
_CHUNK = 1 << 20


def save(path: Path, state: State, notes: dict[str, Any]) -> None:
    """`notes` is whatever else the caller needs to go on, ready for JSON."""
    with hdf5.writing(path, *_FORMAT) as file:
        file.attrs.update({name: getattr(state, name) for name in _NUMBERS})
        # Text of a fixed length lies within the metadata, which has checksums.
        file.attrs["notes"] = np.bytes_(atomic.to_json(notes).encode())
        for name, row in _rows(state).items():
            chunks = min(len(row), _CHUNK)
            file.create_dataset(name, data=on_host(row), chunks=chunks, fletcher32=True)


def load(path: Path, settings: Settings, device: Device) -> tuple[State, dict[str, Any]]:
    state = State.empty(settings, 0, device)
    with hdf5.reading(path, *_FORMAT) as file:
        for name in _NUMBERS:
            setattr(state, name, file.attrs[name].item())
        for name, row in _rows(state).items():
            row[:] = device.arrays.asarray(file[name][:])
        return state, json.loads(file.attrs["notes"])


def _rows(state: State) -> dict[str, Array]:
    """Contiguous views, so that no more than one is copied at a time."""
    arrays = {"gas": state.gas, "positions": state.positions, "velocities": state.velocities}
    return {
        f"{name}/{i}": row.reshape(-1)
        for name, array in arrays.items()
        for i, row in enumerate(array)
    }
