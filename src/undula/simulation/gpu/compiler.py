"""Compiling the CPU's inlined functions, from the same source, into kernels for the GPU."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba.cuda
from numba.core.registry import CPUDispatcher

from undula.kernels import cached

cuda: Any = numba.cuda
THREADS = 512

_REPLACEMENTS: dict[Any, Callable[..., Any]] = {}


def instead_of(original: Any) -> Callable[[Callable[..., Any]], None]:
    """Kernels that are defined from here on call this function wherever the CPU calls that."""
    return partial(_REPLACEMENTS.__setitem__, original)


def gpu_kernel(function: Callable[..., None]) -> Callable[..., None]:
    """The result takes a number of threads, which is rounded up to blocks, then the arguments."""
    jit = partial(cuda.jit, fastmath=True, launch_bounds=THREADS)
    compiled = cached(jit, _rebound(function), Path(__file__).parents[1])

    def launch(threads: int, *arguments: Any) -> None:
        # A small grid leaves most of a GPU idle, which is no fault.
        with warnings.catch_warnings(action="ignore"):
            configured = compiled[-(-threads // THREADS), THREADS]
        configured(*arguments)

    return launch


@cache
def _for_gpu(inlined: Any) -> Any:
    function = _rebound(_REPLACEMENTS.get(inlined, inlined.py_func))
    return cuda.jit(device=True, forceinline=True, fastmath=True)(function)


def _rebound(function: Any) -> FunctionType:
    """A copy, which sees the GPU's version of each inlined function that it names."""
    scope = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(scope.get(name), CPUDispatcher):
            scope[name] = _for_gpu(scope[name])
    return FunctionType(function.__code__, scope)
