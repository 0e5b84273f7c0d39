"""Where a simulation's grids lie, and the loops that work on them there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil
from scipy import fft

from undula.arrays import Array
from undula.kernels import aligned_empty, in_parallel
from undula.simulation.gravity import gradient, particles
from undula.simulation.hydro import extremes, sweeps
from undula.simulation.thermal import tables


@dataclass(frozen=True)
class Device:
    """`arrays` and `fft` stand for NumPy and SciPy's FFTs. `CPU` has the loops' descriptions."""

    name: str
    bytes_per_cell: int
    free_bytes: Callable[[], int]
    arrays: Any
    fft: Any
    empty: Callable[..., Array]
    in_slabs: Callable[[Callable[[slice], object], int], None]
    advance: Callable[[Array, float, Sequence[int]], None]
    plane_extremes: Callable[[Array], Array]
    deposit: Callable[[Array, float, Array], None]
    accelerate: Callable[[Array, Array, Array, float], None]
    kick_and_drift: Callable[[Array, Array, Array, float, float], None]
    replace_energy: Callable[[tables.Table, Array, Array, float], None]


def _plane_by_plane(work: Callable[[slice], object], planes: int) -> None:
    def some(start: int, stop: int) -> None:
        for plane in range(start, stop):
            work(slice(plane, plane + 1))

    in_parallel(some, planes)


CPU = Device(
    name="CPU",
    bytes_per_cell=72,
    free_bytes=lambda: psutil.virtual_memory().available,
    arrays=np,
    fft=fft,
    empty=aligned_empty,
    in_slabs=_plane_by_plane,
    advance=sweeps.advance,
    plane_extremes=extremes.plane_extremes,
    deposit=particles.deposit,
    accelerate=gradient.accelerate,
    kick_and_drift=particles.kick_and_drift,
    replace_energy=tables.replace_energy,
)
