"""The simulator on an NVIDIA GPU. Only the loops are here: each cell's physics is the CPU's."""

from functools import cache

from undula.errors import MachineError
from undula.simulation.device import Device


@cache
def find() -> Device:
    """The first GPU that `CUDA_VISIBLE_DEVICES` allows."""
    try:
        import cupy
        import numba_cuda  # noqa: F401
    except ImportError:
        raise MachineError('gpu needs the extra "cuda" of undula') from None
    try:
        name = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        raise MachineError(f"there is no GPU to use: {error}") from None
    from undula.simulation.gpu.grids import device

    return device(name)
