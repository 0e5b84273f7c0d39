"""A simulation's whole state on disk, from which it goes on to the very same result."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from undula.arrays import Array
from undula.files import atomic, hdf5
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
            file.create_dataset(name, data=row, chunks=min(len(row), _CHUNK), fletcher32=True)


def load(path: Path, settings: Settings) -> tuple[State, dict[str, Any]]:
    state = State.empty(settings, z=0)
    with hdf5.reading(path, *_FORMAT) as file:
        for name in _NUMBERS:
            setattr(state, name, file.attrs[name].item())
        for name, row in _rows(state).items():
            file[name].read_direct(row)
        return state, json.loads(file.attrs["notes"])


def _rows(state: State) -> dict[str, Array]:
    """Contiguous views, so that nothing is copied on the way in or out."""
    arrays = {"gas": state.gas, "positions": state.positions, "velocities": state.velocities}
    return {
        f"{name}/{i}": row.reshape(-1)
        for name, array in arrays.items()
        for i, row in enumerate(array)
    }
