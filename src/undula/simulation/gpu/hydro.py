"""Sweeps. A block of threads takes the same bundle of pencils as a CPU's vector lanes do."""

from collections.abc import Sequence

import cupy
import numpy as np

from undula.arrays import Array
from undula.kernels import f32, i32, inlined
from undula.simulation.gpu.compiler import THREADS, cuda, gpu_kernel, instead_of
from undula.simulation.hydro import workspace as w
from undula.simulation.hydro.sweeps import FIELD_ORDER, advance_pencils, largest_in
from undula.simulation.hydro.workspace import entries, get, put, span

_BLOCKS_PER_PROCESSOR = 2


def advance(gas: Array, dt: float, axes: Sequence[int]) -> None:
    blocks = _BLOCKS_PER_PROCESSOR * cupy.cuda.Device().attributes["MultiProcessorCount"]
    work = cupy.empty((blocks, w.ROWS * w.ROW_LENGTH), np.float32)
    for axis in axes:
        pencils = cupy.moveaxis(gas, 1 + axis, -1)
        taken = cupy.zeros(1, np.int32)
        _sweep(blocks * THREADS, pencils, FIELD_ORDER[axis], f32(dt), work, taken)


@instead_of(entries)
def _own_entries(start: int, stop: int) -> range:
    """Each loop reads what the one before it wrote, so all threads first finish that."""
    cuda.syncthreads()
    return range(start + cuda.threadIdx.x, stop, THREADS)


@instead_of(largest_in)
def _largest_of_the_block(work: Array, row: int, cells: int) -> float:
    shared, own = cuda.shared.array(1, np.int32), i32(0)
    for i in span(cells, 0):
        own = max(own, i32(np.float32(abs(get(work, row, i, 0))).view(np.int32)))
    shared[0] = 0
    cuda.syncthreads()
    cuda.atomic.max(shared, 0, own)
    cuda.syncthreads()
    return f32(np.int32(shared[0]).view(np.float32))


@inlined
def _next_bundle(taken: Array) -> int:
    """Bundles with substeps take longer, so each block asks for the next when it is free."""
    shared = cuda.shared.array(1, np.int32)
    if cuda.threadIdx.x == 0:
        shared[0] = cuda.atomic.add(taken, 0, 1)
    cuda.syncthreads()
    return shared[0]


@gpu_kernel
def _sweep(pencils: Array, fields: Sequence[int], dt: float, blocks: Array, taken: Array) -> None:
    """`pencils` is the gas, with the axis of the sweep last."""
    work, cells, per_plane = blocks[cuda.blockIdx.x], pencils.shape[3], pencils.shape[2] // w.LANES
    bundle = _next_bundle(taken)
    while bundle < pencils.shape[1] * per_plane:
        plane, lane = bundle // per_plane, bundle % per_plane * w.LANES + cuda.threadIdx.x % w.LANES
        for row in range(w.FIELDS):
            for i in span(cells, 0):
                put(work, row, i, pencils[fields[row], plane, lane, i // w.LANES - w.GHOSTS])
        advance_pencils(work, cells, dt)
        for row in range(w.FIELDS):
            for i in span(cells, 0):
                pencils[fields[row], plane, lane, i // w.LANES - w.GHOSTS] = get(work, row, i, 0)
        bundle = _next_bundle(taken)
