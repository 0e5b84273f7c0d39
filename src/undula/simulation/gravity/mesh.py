"""From density to potential, and from potential to acceleration."""

import numpy as np
from scipy import fft

from undula.arrays import Array
from undula.kernels import aligned_empty, f32, in_parallel, inlined, kernel
from undula.simulation.gravity import particles


class Mesh:
    """The grids that gravity needs, kept from step to step."""

    def __init__(self, cells: int) -> None:
        self.potential = aligned_empty(cells, cells, cells)
        self.acceleration = aligned_empty(cells, cells, cells + particles.ROW_PADDING, 3)
        # The modes are spent before the acceleration is written, so they share its memory.
        shape = (cells, cells, cells // 2 + 1)
        spare = self.acceleration.reshape(-1).view(np.complex64)
        self._modes = spare[: np.prod(shape)].reshape(shape)
        frequency = fft.fftfreq(cells).astype(np.float32)
        self._k_squared = (f32(2 * np.pi) * frequency) ** 2
        # One cloud-in-cell window: between none, for gas on gas, and two, for particles.
        self._sharpening = np.sinc(frequency) ** -2

    def solve(self, gas_density: Array, gas_share: float, positions: Array, mass: float) -> float:
        """Find φ from ∇²φ = δ, and return the mean density, which should be one."""
        cells = len(self.potential)
        in_parallel(self._start_from_gas, cells, gas_density, gas_share)
        particles.deposit(positions, mass, self.potential)
        # A plane at a time stays in the cache, and needs no second copy of the grid.
        in_parallel(self._transform_planes, cells)
        mean = self._modes[:, 0, 0].real.sum(dtype=float) / cells**3
        in_parallel(self._convolve_along_x, cells)
        in_parallel(self._restore_planes, cells)
        return float(mean)

    def kick_gas(self, gas_velocity: Array, kick: float) -> None:
        """Store −∇φ as `acceleration`, and add `kick` times that to the gas."""
        arguments = (self.potential, self.acceleration, gas_velocity, f32(kick))
        in_parallel(_accelerate, len(self.potential), *arguments)

    def _start_from_gas(self, start: int, stop: int, density: Array, share: float) -> None:
        np.multiply(density[start:stop], f32(share), out=self.potential[start:stop])

    def _transform_planes(self, start: int, stop: int) -> None:
        for x in range(start, stop):
            self._modes[x] = fft.rfft2(self.potential[x])

    def _convolve_along_x(self, start: int, stop: int) -> None:
        half = self._modes.shape[2]
        k_squared = self._k_squared[:, None] + self._k_squared[:half]
        k_squared[0, 0] = np.finfo(np.float32).tiny
        sharpening = self._sharpening[:, None] * self._sharpening[:half]
        for y in range(start, stop):
            green = sharpening * -self._sharpening[y] / (k_squared + self._k_squared[y])
            if y == 0:
                green[0, 0] = 0
            slab = fft.fft(self._modes[:, y], axis=0)
            slab *= green
            self._modes[:, y] = fft.ifft(slab, axis=0, overwrite_x=True)

    def _restore_planes(self, start: int, stop: int) -> None:
        for x in range(start, stop):
            rows = fft.ifft(self._modes[x], axis=0, overwrite_x=True)
            self.potential[x] = fft.irfft(rows, axis=1)


@inlined
def _downhill(far_below: Array, below: Array, above: Array, far_above: Array, out: Array) -> None:
    """Minus the gradient, to fourth order."""
    for z in range(len(out)):
        out[z] = f32(2 / 3) * (below[z] - above[z]) + f32(1 / 12) * (far_above[z] - far_below[z])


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
