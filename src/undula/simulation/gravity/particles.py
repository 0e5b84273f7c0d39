"""Collisionless particles of one mass, coupled to the grid by cloud-in-cell weights.

A position is a 32-bit fraction of the box: it wraps by itself, and is as precise everywhere.
"""

import numpy as np

from undula.arrays import Array
from undula.kernels import f32, i32, in_parallel, inlined, kernel, u32, u64
from undula.simulation.gravity.instructions import prefetch, weighted_runs

BOX_UNITS = 2.0**32
ROW_PADDING = 2
"""Each row of the acceleration ends with its first cell again, and one that is never used."""

_CHUNK = 256


def to_positions(cells_from_origin: Array, cells: int) -> Array:
    return (cells_from_origin * (BOX_UNITS / cells)).astype(np.int64).astype(np.uint32)


def deposit(positions: Array, mass: float, density: Array) -> None:
    """Add the particles, of shape (3, n), to a cubic grid.

    Each thread owns some planes, so the sums are the same for any number of threads.
    """
    cells = len(density)
    arguments = (tuple(positions), f32(mass), cells, density.reshape(-1))
    in_parallel(_deposit, cells, *arguments, parts_per_thread=1)


def kick_and_drift(
    positions: Array, velocities: Array, acceleration: Array, kick: float, time: float
) -> None:
    """Add `kick` times the acceleration, of shape (x, y, padded z, 3), then move for `time`."""
    cells = len(acceleration)
    stride = f32(time * BOX_UNITS / cells)
    arguments = (tuple(positions), tuple(velocities), acceleration.reshape(-1), cells)
    in_parallel(_kick_and_drift, positions.shape[1], *arguments, f32(kick), stride)


@inlined
def _bracket(
    positions: Array, first: int, count: int, cells: int, lower: Array, weight: Array
) -> None:
    """The cell whose centre lies just below each position, and the weight of the one above.

    Found for a whole chunk in advance, these leave the loops over the grid so short that the
    processor overlaps many of their cache misses.
    """
    half_cell = u32(2**31 // cells)
    for i in range(count):
        scaled = u64(u32(positions[u64(first + i)] - half_cell)) * u64(u32(cells))
        lower[i], weight[i] = scaled >> u64(32), f32(i32(u32(scaled) >> 1)) * f32(2 / BOX_UNITS)


@inlined
def _above(cell: int, cells: int) -> int:
    return u64(0) if cell + u64(1) == cells else cell + u64(1)


@inlined
def _add_to_row(grid: Array, row: int, z: int, next_z: int, weight: float, mass: float) -> None:
    grid[row + z] += mass - mass * weight
    grid[row + next_z] += mass * weight


@inlined
def _add_to_plane(
    grid: Array, x: int, n: int, lower: Array, weight: Array, i: int, mass: float
) -> None:
    y, z = u64(lower[1, i]), u64(lower[2, i])
    upper, next_z, by_z = mass * weight[1, i], _above(z, n), weight[2, i]
    _add_to_row(grid, (x * n + y) * n, z, next_z, by_z, mass - upper)
    _add_to_row(grid, (x * n + _above(y, n)) * n, z, next_z, by_z, upper)


@kernel
def _deposit(
    first: int,
    last: int,
    positions: tuple[Array, Array, Array],
    mass: float,
    cells: int,
    grid: Array,
) -> None:
    n, start, planes = u64(cells), u64(first), u64(last - first)
    lower, weight = np.empty((3, _CHUNK), np.uint32), np.empty((3, _CHUNK), np.float32)
    for chunk in range(0, len(positions[0]), _CHUNK):
        count = min(_CHUNK, len(positions[0]) - chunk)
        _bracket(positions[0], chunk, count, cells, lower[0], weight[0])
        owned = 0
        for i in range(count):
            owned += (u64(lower[0, i]) - start < planes) | (_above(u64(lower[0, i]), n) == start)
        if owned == 0:
            continue
        _bracket(positions[1], chunk, count, cells, lower[1], weight[1])
        _bracket(positions[2], chunk, count, cells, lower[2], weight[2])
        for i in range(count):
            prefetch(
                grid,
                (_above(u64(lower[0, i]), n) * n + _above(u64(lower[1, i]), n)) * n + lower[2, i],
            )
        for i in range(count):
            x, upper = u64(lower[0, i]), mass * weight[0, i]
            if x - start < planes:
                _add_to_plane(grid, x, n, lower, weight, i, mass - upper)
            if _above(x, n) - start < planes:
                _add_to_plane(grid, _above(x, n), n, lower, weight, i, upper)


@inlined
def _row_starts(lower: Array, count: int, n: int, starts: Array) -> None:
    """Where the four rows of the field around each particle hold its two cells along z."""
    # Few processors multiply vectors of 64-bit integers, so every factor is cut to 32.
    length, last = u64(u32(3 * (n + ROW_PADDING))), u32(n - 1)
    for i in range(count):
        x, y, z = lower[0, i], lower[1, i], u64(u32(3 * lower[2, i]))
        next_x, next_y = u32(0) if x == last else u32(x + 1), u32(0) if y == last else u32(y + 1)
        starts[0, i] = u64(u32(x * u32(n) + y)) * length + z
        starts[1, i] = u64(u32(x * u32(n) + next_y)) * length + z
        starts[2, i] = u64(u32(next_x * u32(n) + y)) * length + z
        starts[3, i] = u64(u32(next_x * u32(n) + next_y)) * length + z


@inlined
def _interpolate(field: Array, starts: Array, weight: Array, i: int, pull: Array) -> None:
    x, y, z = weight[0, i], weight[1, i], weight[2, i]
    rows = (starts[0, i], starts[1, i], starts[2, i], starts[3, i])
    run = weighted_runs(field, rows, (f32(1) - x - y + x * y, y - x * y, x - x * y, x * y))
    pull[0, i] = run[0] + z * (run[3] - run[0])
    pull[1, i] = run[1] + z * (run[4] - run[1])
    pull[2, i] = run[2] + z * (run[5] - run[2])


@kernel
def _kick_and_drift(
    first: int,
    last: int,
    positions: tuple[Array, Array, Array],
    velocities: tuple[Array, Array, Array],
    field: Array,
    cells: int,
    kick: float,
    stride: float,
) -> None:
    lower, weight = np.empty((3, _CHUNK), np.uint32), np.empty((3, _CHUNK), np.float32)
    starts, pull = np.empty((4, _CHUNK), np.uint64), np.empty((3, _CHUNK), np.float32)
    for chunk in range(first, last, _CHUNK):
        count = min(_CHUNK, last - chunk)
        for axis in range(3):
            _bracket(positions[axis], chunk, count, cells, lower[axis], weight[axis])
        _row_starts(lower, count, cells, starts)
        for i in range(count):
            for corner in range(4):
                prefetch(field, starts[corner, i])
        for i in range(count):
            _interpolate(field, starts, weight, i, pull)
        for axis in range(3):
            position, velocity = positions[axis][chunk:], velocities[axis][chunk:]
            for i in range(count):
                velocity[i] += kick * pull[axis, i]
                position[i] += np.int32(velocity[i] * stride)
