"""Collisionless particles of one mass, coupled to the grid by cloud-in-cell weights.

A position is a 32-bit fraction of the box: it wraps by itself, and is as precise everywhere.
"""

import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u64

from undula.arrays import Array
from undula.kernels import in_parallel, inlined, kernel

BOX_UNITS = 2.0**32
_CHUNK = 512


def to_positions(cells_from_origin: Array, cells: int) -> Array:
    return (cells_from_origin * (BOX_UNITS / cells)).astype(np.int64).astype(np.uint32)


def deposit(positions: Array, mass: float, density: Array) -> None:
    """Add the particles, of shape (3, n), to a cubic grid.

    Each thread owns some planes, so the sums are the same for any number of threads.
    """
    cells = len(density)
    arguments = (*positions, f32(mass), cells, density.reshape(-1))
    in_parallel(_deposit, cells, *arguments, parts_per_thread=1)


def kick_and_drift(
    positions: Array, velocities: Array, acceleration: Array, kick: float, time: float
) -> None:
    """Add `kick` times the acceleration, of shape (x, y, z, 3), then move for `time`."""
    cells = len(acceleration)
    stride = f32(time * BOX_UNITS / cells)
    arguments = (tuple(positions), tuple(velocities), acceleration.reshape(-1), cells)
    in_parallel(_kick_and_drift, positions.shape[1], *arguments, f32(kick), stride)


@inlined
def _bracket(position: int, cells: int) -> tuple[int, int, float]:
    """The cells whose centres lie on either side, and the weight of the upper one."""
    scaled = u64(position) * u64(cells) + u64(1 << 31)
    upper = scaled >> u64(32)
    weight = f32(np.int64(scaled & u64(0xFFFFFFFF))) * f32(1 / BOX_UNITS)
    lower = (u64(cells) if upper == u64(0) else upper) - u64(1)
    return lower, u64(0) if upper == u64(cells) else upper, weight


@inlined
def _add_to_row(grid: Array, row: int, z: tuple[int, int, float], mass: float) -> None:
    grid[row + z[0]] += mass - mass * z[2]
    grid[row + z[1]] += mass * z[2]


@inlined
def _add_to_plane(
    grid: Array,
    plane: int,
    y: tuple[int, int, float],
    z: tuple[int, int, float],
    n: int,
    mass: float,
) -> None:
    _add_to_row(grid, (plane * n + y[0]) * n, z, mass - mass * y[2])
    _add_to_row(grid, (plane * n + y[1]) * n, z, mass * y[2])


@kernel
def _deposit(
    first: int, last: int, xs: Array, ys: Array, zs: Array, mass: float, cells: int, grid: Array
) -> None:
    n, start, planes = u64(cells), u64(first), u64(last - first)
    for i in range(len(xs)):
        x = _bracket(xs[i], n)
        owns_lower, owns_upper = x[0] - start < planes, x[1] - start < planes
        if owns_lower or owns_upper:
            y, z = _bracket(ys[i], n), _bracket(zs[i], n)
            if owns_lower:
                _add_to_plane(grid, x[0], y, z, n, mass - mass * x[2])
            if owns_upper:
                _add_to_plane(grid, x[1], y, z, n, mass * x[2])


@inlined
def _blend(
    a: tuple[float, float, float], b: tuple[float, float, float], weight: float
) -> tuple[float, float, float]:
    return (
        a[0] + weight * (b[0] - a[0]),
        a[1] + weight * (b[1] - a[1]),
        a[2] + weight * (b[2] - a[2]),
    )


@inlined
def _vector(field: Array, cell: int) -> tuple[float, float, float]:
    first = u64(3) * cell
    return field[first], field[first + u64(1)], field[first + u64(2)]


@inlined
def _along_row(field: Array, row: int, z: tuple[int, int, float]) -> tuple[float, float, float]:
    return _blend(_vector(field, row + z[0]), _vector(field, row + z[1]), z[2])


@inlined
def _in_plane(
    field: Array, plane: int, y: tuple[int, int, float], z: tuple[int, int, float], n: int
) -> tuple[float, float, float]:
    lower = _along_row(field, (plane * n + y[0]) * n, z)
    return _blend(lower, _along_row(field, (plane * n + y[1]) * n, z), y[2])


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
    n = u64(cells)
    (xs, ys, zs), (vx, vy, vz) = positions, velocities
    for chunk in range(first, last, _CHUNK):
        particles = range(u64(chunk), u64(min(chunk + _CHUNK, last)))
        for i in particles:
            x, y, z = _bracket(xs[i], n), _bracket(ys[i], n), _bracket(zs[i], n)
            pull = _blend(_in_plane(field, x[0], y, z, n), _in_plane(field, x[1], y, z, n), x[2])
            vx[i] += kick * pull[0]
            vy[i] += kick * pull[1]
            vz[i] += kick * pull[2]
        for axis in range(3):
            position, velocity = positions[axis], velocities[axis]
            for i in particles:
                position[i] += np.int32(velocity[i] * stride)
