"""Advance a grid of gas, one axis at a time."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from undula.arrays import Array
from undula.kernels import aligned_empty, f32, i32, in_parallel, inlined, kernel
from undula.simulation.hydro import workspace as w
from undula.simulation.hydro.lagrange import lagrangian_step, sound_speed
from undula.simulation.hydro.remap import remap
from undula.simulation.hydro.tiles import move_tile
from undula.simulation.hydro.workspace import get, put

_MOST_CROSSED = f32(0.95)
_MOST_SUBSTEPS = 16


def advance(gas: Array, dt: float, axes: Sequence[int]) -> None:
    """Sweep along each of `axes`, in place. Reversing them at each step gives second order.

    `gas` is float32 with shape (5, x, y, z): density, three velocities, and thermal energy per
    mass. Each side is a multiple of 16. Pencils whose gas or sound would cross a cell in `dt`
    take shorter steps of their own.
    """
    for along_x, group in groupby(axes, lambda axis: axis == 0):
        if along_x:
            in_parallel(_sweep_along_x, gas.shape[2], gas, np.float32(dt))
        else:
            in_parallel(_sweep_in_planes, gas.shape[1], gas, np.float32(dt), list(group))


def _sweep_in_planes(start: int, stop: int, gas: Array, dt: float, axes: Sequence[int]) -> None:
    """Both sweeps of a plane are done while it is in the cache."""
    work, (rows, columns) = aligned_empty(w.ROWS * w.ROW_LENGTH), gas.shape[2:]
    for x in range(start, stop):
        for axis in axes:
            fields = np.array([0, 1 + axis, 1, 4 - axis, 4]) * gas[0].size + x * gas[0, 0].size
            _sweep(gas.reshape(-1), fields, rows, columns, axis == 1, dt, work)


def _sweep_along_x(start: int, stop: int, gas: Array, dt: float) -> None:
    """Neighbours in x compete for one cache set, so each plane is first copied out whole."""
    work, (rows, columns) = aligned_empty(w.ROWS * w.ROW_LENGTH), gas.shape[1::2]
    plane = aligned_empty(5, rows, columns)
    for y in range(start, stop):
        plane[:] = gas[:, :, y]
        _sweep(plane.reshape(-1), np.arange(5) * plane[0].size, rows, columns, True, dt, work)
        gas[:, :, y] = plane


@inlined
def _load(gas: Array, start: int, cells: int, step: int, lane: int, work: Array, row: int) -> None:
    """`step` leads to the next cell in `gas`, and `lane` to the next pencil. One of them is 1."""
    for cell in range(0, cells, w.LANES):
        tile = w.entry(row, cell)
        move_tile(work, tile, w.LANES, gas, start + cell * step, step * lane, step == 1)


@inlined
def _wrap(work: Array, row: int, cells: int) -> None:
    for i in range(w.GHOSTS * w.LANES):
        put(work, row, i, get(work, row, i, cells))
        put(work, row, i + (w.GHOSTS + cells) * w.LANES, get(work, row, i, w.GHOSTS))


@inlined
def _store(gas: Array, start: int, cells: int, step: int, lane: int, work: Array, row: int) -> None:
    for cell in range(0, cells, w.LANES):
        tile = w.entry(row, cell)
        move_tile(gas, start + cell * step, step * lane, work, tile, w.LANES, step == 1)


@inlined
def _largest(work: Array, row: int, cells: int) -> float:
    """Floats are in the order of their bits, and only a maximum of integers is vectorised."""
    bits, largest = work.view(np.int32), i32(0)
    for i in w.span(cells, 0):
        largest = max(largest, i32(i32(get(bits, row, i, 0)) & 0x7FFFFFFF))
    return f32(np.int32(largest).view(np.float32))


@inlined
def _substeps(work: Array, cells: int, dt: float, most: int) -> int:
    """So many that neither gas nor sound crosses a whole cell of these pencils in one."""
    speed = max(_largest(work, w.ALONG, cells), sound_speed(_largest(work, w.ENERGY, cells)))
    crossed = speed * dt / _MOST_CROSSED
    # Where even `most` would not do, one step with its clamped faces is the safer way.
    return int(crossed) + 1 if crossed < most else 1


@kernel
def _sweep(
    gas: Array, fields: Array, rows: int, columns: int, down: bool, dt: float, work: Array
) -> None:
    """Sweep a plane down its columns or along its rows. Its five `fields` start at these places."""
    cells, pencils, step, lane = (
        (rows, columns, columns, 1) if down else (columns, rows, 1, columns)
    )
    for pencil in range(0, pencils, w.LANES):
        for row in range(len(fields)):
            _load(gas, fields[row] + pencil * lane, cells, step, lane, work, row)
        left = dt
        for spare in range(_MOST_SUBSTEPS, 0, -1):
            # Asked anew each time, since a nearly empty cell can speed up within one.
            substeps = _substeps(work, cells, left, spare)
            for row in range(len(fields)):
                _wrap(work, row, cells)
            lagrangian_step(work, cells, left / f32(substeps))
            remap(work, cells, left / f32(substeps))
            left -= left / f32(substeps)
            if substeps == 1:
                break
        for row in range(len(fields)):
            _store(gas, fields[row] + pencil * lane, cells, step, lane, work, row)
