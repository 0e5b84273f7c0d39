"""The largest values in each plane of gas, which set the time step and show a failure."""

import numpy as np

from undula.arrays import Array
from undula.kernels import in_parallel, kernel


def plane_extremes(gas: Array) -> Array:
    """The largest magnitude of each field in each plane, of shape (5, x). NaN if there is one."""
    # Floats are in the order of their bits, with NaN last. Fast float arithmetic would hide it.
    bits = gas.reshape(5, gas.shape[1], -1).view(np.int32)
    largest = np.empty(bits.shape[:2], np.int32)
    in_parallel(_largest_bits, gas.shape[1], bits, largest)
    return largest.view(np.float32)


@kernel
def _largest_bits(start: int, stop: int, bits: Array, out: Array) -> None:
    for field in range(len(bits)):
        for x in range(start, stop):
            largest = np.int32(0)
            for i in range(bits.shape[2]):
                largest = max(largest, np.int32(bits[field, x, i] & 0x7FFFFFFF))
            out[field, x] = largest
