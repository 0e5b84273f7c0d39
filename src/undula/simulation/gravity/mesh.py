"""From density to potential."""

import numpy as np

from undula.arrays import Array
from undula.simulation.device import CPU, Device
from undula.simulation.gravity.particles import ROW_PADDING


class Mesh:
    """The grids that gravity needs, kept from step to step."""

    def __init__(self, cells: int, device: Device = CPU) -> None:
        self._device, self._fft = device, device.fft
        self.potential = device.empty(cells, cells, cells)
        self.acceleration = device.empty(cells, cells, cells + ROW_PADDING, 3)
        # The modes are spent before the acceleration is written, so they share its memory.
        shape = (cells, cells, cells // 2 + 1)
        spare = self.acceleration.reshape(-1).view(np.complex64)
        self._modes = spare[: np.prod(shape)].reshape(shape)
        frequency = device.arrays.fft.fftfreq(cells).astype(np.float32)
        self._k_squared = (np.float32(2 * np.pi) * frequency) ** 2
        # One cloud-in-cell window: between none, for gas on gas, and two, for particles.
        self._sharpening = np.sinc(frequency) ** -2
        half = slice(cells // 2 + 1)
        self._plane_k_squared = (self._k_squared[:, None] + self._k_squared[half])[:, None]
        self._plane_k_squared[0, 0, 0] = np.finfo(np.float32).tiny
        self._plane_sharpening = (self._sharpening[:, None] * self._sharpening[half])[:, None]

    def solve(self, gas_density: Array, gas_share: float, positions: Array, mass: float) -> float:
        """Find φ from ∇²φ = δ, and return the mean density, which should be one."""
        cells, in_slabs = len(self.potential), self._device.in_slabs
        share = np.float32(gas_share)
        in_slabs(lambda x: np.multiply(gas_density[x], share, out=self.potential[x]), cells)
        self._device.deposit(positions, mass, self.potential)
        # A slab at a time stays in the cache, and needs no second copy of the grid.
        in_slabs(self._transform, cells)
        mean = self._modes[:, 0, 0].real.sum(dtype=float) / cells**3
        in_slabs(self._convolve_along_x, cells)
        in_slabs(self._restore, cells)
        return float(mean)

    def kick_gas(self, gas_velocity: Array, kick: float) -> None:
        """Store −∇φ as `acceleration`, and add `kick` times that to the gas."""
        self._device.accelerate(self.potential, self.acceleration, gas_velocity, kick)

    def _transform(self, x: slice) -> None:
        self._modes[x] = self._fft.rfft2(self.potential[x])

    def _convolve_along_x(self, y: slice) -> None:
        green = self._plane_sharpening * -self._sharpening[y, None]
        green /= self._plane_k_squared + self._k_squared[y, None]
        if y.start == 0:
            green[0, 0, 0] = 0
        slab = self._fft.fft(self._modes[:, y], axis=0)
        slab *= green
        self._modes[:, y] = self._fft.ifft(slab, axis=0, overwrite_x=True)

    def _restore(self, x: slice) -> None:
        rows = self._fft.ifft(self._modes[x], axis=1, overwrite_x=True)
        self.potential[x] = self._fft.irfft(rows, axis=2)
