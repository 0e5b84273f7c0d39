"""From potential to acceleration."""

import numpy as np

from undula.arrays import Array
from undula.kernels import f32, in_parallel, inlined, kernel


def accelerate(potential: Array, acceleration: Array, gas_velocity: Array, kick: float) -> None:
    """Store −∇φ as `acceleration`, and add `kick` times that to the gas."""
    in_parallel(_accelerate, len(potential), potential, acceleration, gas_velocity, f32(kick))


@inlined
def downhill(far_below: float, below: float, above: float, far_above: float) -> float:
    """Minus the gradient, to fourth order."""
    return f32(2 / 3) * (below - above) + f32(1 / 12) * (far_above - far_below)


@inlined
def _downhill(far_below: Array, below: Array, above: Array, far_above: Array, out: Array) -> None:
    for z in range(len(out)):
        out[z] = downhill(far_below[z], below[z], above[z], far_above[z])


@kernel
def _accelerate(
    start: int, stop: int, potential: Array, acceleration: Array, velocity: Array, kick: float
) -> None:
    n = len(potential)
    pull, row = np.empty((3, n), np.float32), np.empty(n + 4, np.float32)
    for x in range(start, stop):
        for y in range(n):
            p = potential
            _downhill(p[x - 2, y], p[x - 1, y], p[(x + 1) % n, y], p[(x + 2) % n, y], pull[0])
            _downhill(p[x, y - 2], p[x, y - 1], p[x, (y + 1) % n], p[x, (y + 2) % n], pull[1])
            for z in range(n):
                row[z + 2] = p[x, y, z]
            row[0], row[1], row[n + 2], row[n + 3] = row[n], row[n + 1], row[2], row[3]
            _downhill(row, row[1:], row[3:], row[4:], pull[2])
            for axis in range(3):
                for z in range(n):
                    velocity[axis, x, y, z] += kick * pull[axis, z]
            vectors = acceleration[x, y].reshape(-1)
            for z in range(n):
                vectors[3 * z], vectors[3 * z + 1] = pull[0, z], pull[1, z]
                vectors[3 * z + 2] = pull[2, z]
            vectors[3 * n], vectors[3 * n + 1], vectors[3 * n + 2] = (
                pull[0, 0],
                pull[1, 0],
                pull[2, 0],
            )
