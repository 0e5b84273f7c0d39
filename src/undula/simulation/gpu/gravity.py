"""Gravity's loops, with a thread for each particle or cell."""

import cupy
import numpy as np

from undula.arrays import Array
from undula.kernels import f32, inlined, u32, u64
from undula.simulation.gpu.compiler import cuda, gpu_kernel
from undula.simulation.gravity.gradient import downhill
from undula.simulation.gravity.particles import BOX_UNITS, cell_above, cell_below

# Threads add in any order. Whole numbers give the same sum in each, and so the same run again.
_GRAINS = 2.0**32


def deposit(positions: Array, mass: float, density: Array) -> None:
    grains = cupy.zeros(density.shape, np.uint64)
    _deposit(positions.shape[1], positions, grains)
    _add_grains(density.size, grains.reshape(-1), f32(mass / _GRAINS), density.reshape(-1))


def accelerate(potential: Array, acceleration: Array, gas_velocity: Array, kick: float) -> None:
    _accelerate(potential.size, potential, acceleration, gas_velocity, f32(kick))


def kick_and_drift(
    positions: Array, velocities: Array, acceleration: Array, kick: float, time: float
) -> None:
    stride = f32(time * BOX_UNITS / len(acceleration))
    _kick_and_drift(positions.shape[1], positions, velocities, acceleration, f32(kick), stride)


@inlined
def _side(position: int, cells: int, upper: int) -> tuple[int, float]:
    cell, weight = cell_below(position, cells)
    return (cell_above(cell, u64(cells)), weight) if upper else (cell, f32(1) - weight)


@inlined
def _corner(place: tuple[int, int, int], cells: int, corner: int) -> tuple[int, int, int, float]:
    """One of the eight cells around a particle, and its weight."""
    x, by_x = _side(place[0], cells, corner & 4)
    y, by_y = _side(place[1], cells, corner & 2)
    z, by_z = _side(place[2], cells, corner & 1)
    return x, y, z, by_x * by_y * by_z


@gpu_kernel
def _deposit(positions: Array, grains: Array) -> None:
    i = cuda.grid(1)
    if i < positions.shape[1]:
        place = positions[0, i], positions[1, i], positions[2, i]
        for corner in range(8):
            x, y, z, weight = _corner(place, len(grains), corner)
            cuda.atomic.add(grains, (x, y, z), u64(weight * f32(_GRAINS)))


@gpu_kernel
def _add_grains(grains: Array, mass: float, density: Array) -> None:
    i = cuda.grid(1)
    if i < len(grains):
        density[i] += mass * f32(grains[i])


@inlined
def _pull(line: Array, i: int) -> float:
    """An index below zero counts from the end, which wraps around the box."""
    back = i - len(line)
    return downhill(line[i - 2], line[i - 1], line[back + 1], line[back + 2])


@gpu_kernel
def _accelerate(potential: Array, acceleration: Array, velocity: Array, kick: float) -> None:
    i = cuda.grid(1)
    if i < potential.size:
        p, n = potential, len(potential)
        x, y, z = i // n // n, i // n % n, i % n
        pulls = _pull(p[:, y, z], x), _pull(p[x, :, z], y), _pull(p[x, y], z)
        for axis, pull in enumerate(pulls):
            acceleration[x, y, z, axis] = pull
            velocity[axis, x, y, z] += kick * pull


@gpu_kernel
def _kick_and_drift(
    positions: Array, velocities: Array, acceleration: Array, kick: float, stride: float
) -> None:
    i = cuda.grid(1)
    if i < positions.shape[1]:
        place = positions[0, i], positions[1, i], positions[2, i]
        for axis in range(3):
            pull = f32(0)
            for corner in range(8):
                x, y, z, weight = _corner(place, len(acceleration), corner)
                pull += weight * acceleration[x, y, z, axis]
            velocities[axis, i] += kick * pull
            positions[axis, i] = u32(place[axis] + np.int32(velocities[axis, i] * stride))
