"""Random fields with fixed amplitudes, in which a mode has one phase at every resolution."""

from collections.abc import Callable

import numpy as np

from undula.arrays import Array
from undula.simulation.device import CPU, Device


class FourierGrid:
    """The modes of a real cube. `wavevector` holds three sparse grids, in radians per cell."""

    def __init__(self, cells: int, device: Device = CPU) -> None:
        self.cells, self._device = cells, device
        full = device.arrays.asarray(np.rint(np.fft.fftfreq(cells) * cells), np.int32)
        self._integers = np.meshgrid(full, full, full[: cells // 2 + 1], indexing="ij", sparse=True)
        self.wavevector = [(2 * np.pi / cells * n).astype(np.float32) for n in self._integers]
        self._radius_squared = sum(n**2 for n in self._integers)

    @property
    def radii(self) -> Array:
        """Every length that a mode can have, in units of the fundamental, but for zero."""
        return np.sqrt(np.arange(1, 3 * (self.cells // 2) ** 2 + 1))

    def isotropic(self, values: Array) -> Array:
        """Spread values at `radii` over the modes. The mean gets zero."""
        return self._device.arrays.asarray(np.append(0, values), np.float32)[self._radius_squared]

    def phases(self, seed: int) -> Array:
        """Modes of modulus one, but zero at the Nyquist frequency, which has no direction."""
        modes = np.empty_like(self._radius_squared, np.complex64)
        key = _scramble(np.array([seed], np.uint64))[0]
        self._device.in_slabs(lambda planes: self._fill_phases(modes, planes, key), self.cells)
        half = self.cells // 2
        modes[half], modes[:, half], modes[:, :, half] = 0, 0, 0
        return modes

    def to_cells(self, modes: Array) -> Array:
        """The sum over modes, which are overwritten."""
        field, fft = self._device.empty(*(self.cells,) * 3), self._device.fft
        self._along_x(fft.ifft, modes)
        self._in_planes(fft.irfft2, modes, field)
        return field

    def to_modes(self, field: Array) -> Array:
        modes = np.empty_like(self._radius_squared, np.complex64)
        self._in_planes(self._device.fft.rfft2, field, modes)
        self._along_x(self._device.fft.fft, modes)
        return modes

    def _along_x(self, transform: Callable[..., Array], modes: Array) -> None:
        """A slab at a time needs no second copy of the grid."""

        def in_place(y: slice) -> None:
            modes[:, y] = transform(modes[:, y], axis=0, norm="forward")

        self._device.in_slabs(in_place, self.cells)

    def _in_planes(self, transform: Callable[..., Array], source: Array, out: Array) -> None:
        def fill(x: slice) -> None:
            out[x] = transform(source[x], norm="forward")

        self._device.in_slabs(fill, self.cells)

    def _fill_phases(self, modes: Array, planes: slice, key: np.uint64) -> None:
        x, y, z = (n.astype(np.int64) for n in self._integers)
        # Opposite modes have opposite labels, and a real field needs them conjugate.
        label = (x[planes] << 42) + (y << 21) + z
        bits = _scramble(np.abs(label).view(np.uint64) ^ key) >> np.uint64(40)
        angle = (np.sign(label) * bits.view(np.int64)).astype(np.float32)
        angle *= np.float32(2 * np.pi / 2**24)
        modes[planes].real, modes[planes].imag = np.cos(angle), np.sin(angle)


def _scramble(bits: Array) -> Array:
    """SplitMix64 (Steele, Lea & Flood 2014): a random number that depends only on its label."""
    bits = (bits + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
