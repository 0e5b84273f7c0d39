"""The GPU as a `Device`: its arrays, and the loops that go over a grid cell by cell."""

from collections.abc import Callable

import cupy
import numpy as np
from cupyx.scipy import fft

from undula.arrays import Array
from undula.kernels import f32
from undula.simulation.device import Device
from undula.simulation.gpu import gravity, hydro
from undula.simulation.gpu.compiler import cuda, gpu_kernel
from undula.simulation.thermal.tables import Table, looked_up

# Enough to keep a GPU busy, while a slab's temporary arrays stay small.
_SLAB_CELLS = 2**24


def device(name: str) -> Device:
    return Device(
        name=name,
        bytes_per_cell=77,
        free_bytes=_free_bytes,
        arrays=cupy,
        fft=fft,
        empty=lambda *shape: cupy.empty(shape, np.float32),
        in_slabs=_in_slabs,
        advance=hydro.advance,
        plane_extremes=_plane_extremes,
        deposit=gravity.deposit,
        accelerate=gravity.accelerate,
        kick_and_drift=gravity.kick_and_drift,
        replace_energy=_replace_energy,
    )


def _free_bytes() -> int:
    """CuPy holds on to what an earlier run used, until it is told to let go."""
    cupy.fft.config.get_plan_cache().clear()
    cupy.get_default_memory_pool().free_all_blocks()
    return cupy.cuda.runtime.memGetInfo()[0]


def _in_slabs(work: Callable[[slice], object], planes: int) -> None:
    depth = max(_SLAB_CELLS // planes**2, 1)
    for start in range(0, planes, depth):
        work(slice(start, start + depth))


def _plane_extremes(gas: Array) -> Array:
    planes = gas.reshape(len(gas), gas.shape[1], -1)
    return cupy.stack([cupy.abs(field).max(axis=1) for field in planes]).get()


def _replace_energy(table: Table, density: Array, energy: Array, unit: float) -> None:
    values = cupy.asarray(table.flat(1 / unit))
    _look_up(energy.size, values, density.reshape(-1), energy.reshape(-1), f32(unit))


@gpu_kernel
def _look_up(table: Array, density: Array, energy: Array, unit: float) -> None:
    i = cuda.grid(1)
    if i < len(energy):
        energy[i] = looked_up(table, density[i], energy[i] * unit)
