"""Random fields with fixed amplitudes, in which a mode has one phase at every resolution."""

import numpy as np
from scipy import fft

from undula.arrays import Array
from undula.kernels import in_parallel, thread_count


class FourierGrid:
    """The modes of a real cube. `wavevector` holds three sparse grids, in radians per cell."""

    def __init__(self, cells: int) -> None:
        self.cells = cells
        full = np.rint(fft.fftfreq(cells) * cells).astype(np.int32)
        self._integers = np.meshgrid(full, full, full[: cells // 2 + 1], indexing="ij", sparse=True)
        self.wavevector = [(2 * np.pi / cells * n).astype(np.float32) for n in self._integers]
        self._radius_squared = sum(n**2 for n in self._integers)

    @property
    def radii(self) -> Array:
        """Every length that a mode can have, in units of the fundamental, but for zero."""
        return np.sqrt(np.arange(1, 3 * (self.cells // 2) ** 2 + 1))

    def isotropic(self, values: Array) -> Array:
        """Spread values at `radii` over the modes. The mean gets zero."""
        return np.append(0, values).astype(np.float32)[self._radius_squared]

    def phases(self, seed: int) -> Array:
        """Modes of modulus one, but zero at the Nyquist frequency, which has no direction."""
        modes = np.empty(np.shape(self._radius_squared), np.complex64)
        in_parallel(self._fill_phases, self.cells, modes, seed)
        half = self.cells // 2
        modes[half], modes[:, half], modes[:, :, half] = 0, 0, 0
        return modes

    def to_cells(self, modes: Array) -> Array:
        """The sum over modes, which are overwritten."""
        options = {"norm": "forward", "overwrite_x": True, "workers": thread_count()}
        return fft.irfft(fft.ifftn(modes, axes=(0, 1), **options), **options)

    def to_modes(self, field: Array) -> Array:
        return fft.rfftn(field, norm="forward", workers=thread_count())

    def _fill_phases(self, start: int, stop: int, modes: Array, seed: int) -> None:
        x, y, z = (n.astype(np.int64) for n in self._integers)
        key = _scramble(np.array([seed], np.uint64))
        for plane in range(start, stop):
            # Opposite modes have opposite labels, and a real field needs them conjugate.
            label = (x[plane] << 42) + (y[0] << 21) + z[0]
            bits = _scramble(np.abs(label).view(np.uint64) ^ key) >> np.uint64(40)
            angle = (np.sign(label) * bits.view(np.int64)).astype(np.float32)
            angle *= np.float32(2 * np.pi / 2**24)
            modes[plane].real, modes[plane].imag = np.cos(angle), np.sin(angle)


def _scramble(bits: Array) -> Array:
    """SplitMix64 (Steele, Lea & Flood 2014): a random number that depends only on its label."""
    bits = (bits + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
