"""Advance a grid of gas, one axis at a time."""

from collections.abc import Sequence

import numpy as np

from undula.arrays import Array
from undula.kernels import aligned_empty, in_parallel, inlined, kernel
from undula.simulation.hydro import workspace as w
from undula.simulation.hydro.lagrange import lagrangian_step
from undula.simulation.hydro.remap import remap
from undula.simulation.hydro.workspace import get, put


def advance(gas: Array, dt: float, axes: Sequence[int]) -> None:
    """Sweep along each of `axes`, in place. Reversing them at each step gives second order.

    `gas` is float32 with shape (5, x, y, z): density, three velocities, and thermal energy per
    mass. The y and z sides are multiples of 16. Nothing may cross more than a cell in `dt`.
    """
    shape = gas.shape[1:]
    strides = (shape[1] * shape[2], shape[2], 1)
    for axis in axes:
        outer, lanes = (other for other in range(3) if other != axis)
        fields = np.array([0, 1 + axis, 1 + outer, 1 + lanes, 4]) * gas[0].size
        bundles = np.add.outer(
            np.arange(shape[outer]) * strides[outer],
            np.arange(0, shape[lanes], w.LANES) * strides[lanes],
        ).ravel()
        layout = (shape[axis], strides[axis], strides[lanes])
        in_parallel(_sweep_part, bundles.size, gas.reshape(-1), fields, bundles, layout, dt)


def _sweep_part(
    start: int,
    stop: int,
    gas: Array,
    fields: Array,
    bundles: Array,
    layout: tuple[int, int, int],
    dt: float,
) -> None:
    work = aligned_empty(w.ROWS * w.ROW_LENGTH)
    _sweep(gas, fields, bundles[start:stop], *layout, np.float32(dt), work)


@inlined
def _load(gas: Array, start: int, cells: int, step: int, lane: int, work: Array, row: int) -> None:
    for cell in range(cells):
        first = (w.GHOSTS + cell) * w.LANES
        for k in range(w.LANES):
            put(work, row, first + k, gas[np.uintp(start + cell * step + k * lane)])
    for i in range(w.GHOSTS * w.LANES):
        put(work, row, i, get(work, row, i, cells))
        put(work, row, i + (w.GHOSTS + cells) * w.LANES, get(work, row, i, w.GHOSTS))


@inlined
def _store(gas: Array, start: int, cells: int, step: int, lane: int, work: Array, row: int) -> None:
    for cell in range(cells):
        first = (w.GHOSTS + cell) * w.LANES
        for k in range(w.LANES):
            gas[np.uintp(start + cell * step + k * lane)] = get(work, row, first + k, 0)


@kernel
def _sweep(
    gas: Array,
    fields: Array,
    bundles: Array,
    cells: int,
    step: int,
    lane: int,
    dt: float,
    work: Array,
) -> None:
    for bundle in bundles:
        for row in range(5):
            _load(gas, fields[row] + bundle, cells, step, lane, work, row)
        lagrangian_step(work, cells, dt)
        remap(work, cells, dt)
        for row in range(5):
            _store(gas, fields[row] + bundle, cells, step, lane, work, row)
