"""Compiled loops, and the threads that run them."""

import hashlib
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.extending
import numpy as np
from llvmlite import ir
from threadpoolctl import threadpool_limits

from undula.arrays import Array, Points, count, select
from undula.files import cache as user_cache
from undula.files import kernel_cache

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Result = TypeVar("_Result")

# Kernels say which width each number has. To a type checker they are plain numbers.
f32 = cast(Callable[[Any], float], np.float32)
i32, u32, u64 = (cast(Callable[[Any], int], kind) for kind in (np.int32, np.uint32, np.uint64))
intrinsic = cast(Callable[[Callable[..., Any]], Callable[..., Any]], numba.extending.intrinsic)

_NUMBA_SETTINGS: Any = numba.config
_FLAGS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "nogil": True}
_CACHE_LINE = 64
_FEWEST_FOR_THREADS = 256
_thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


def inlined(function: _Function) -> _Function:
    """Compile into the kernels that call it, which must be in the same folder."""
    no_wrappers: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(forceinline=True, **no_wrappers, **_FLAGS)(function))


def kernel(function: _Function) -> _Function:
    """Compile on first use, and keep the result in the user's cache."""
    # Numba notices a change only in the kernel's own file, so each state of its folder gets
    # a cache of its own. The setting is read once, when the function is wrapped.
    version = _source_checksum(Path(function.__code__.co_filename).parent)
    previous = _NUMBA_SETTINGS.CACHE_DIR
    _NUMBA_SETTINGS.CACHE_DIR = str(user_cache.folder(f"kernels/{version}"))
    try:
        dispatcher = numba.njit(cache=True, **_FLAGS)(function)
    finally:
        _NUMBA_SETTINGS.CACHE_DIR = previous
    kernel_cache.guard(dispatcher)
    return cast(_Function, dispatcher)


@cache
def _source_checksum(folder: Path) -> str:
    sources = (path.read_bytes() for path in [Path(__file__), *sorted(folder.glob("*.py"))])
    compiled = b"".join(source for source in sources if b"undula.kernels" in source)
    return hashlib.sha256(compiled + repr(_FLAGS).encode()).hexdigest()[:16]


def thread_count() -> int:
    """The limit in force, or else `NUMBA_NUM_THREADS`, which defaults to the usable cores."""
    return _thread_limit.get() or _NUMBA_SETTINGS.NUMBA_NUM_THREADS


@contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Use this many threads within the block. None leaves the number as it is."""
    token = _thread_limit.set(count or _thread_limit.get())
    try:
        yield
    finally:
        _thread_limit.reset(token)


def in_parallel(
    work: Callable[..., _Result], size: int, *arguments: Any, parts_per_thread: int = 4
) -> list[_Result]:
    """Call `work(start, stop, *arguments)` on consecutive parts of `range(size)`."""
    workers = thread_count()
    if workers == 1:
        return [work(0, size, *arguments)]
    parts = max(min(size, parts_per_thread * workers), 1)
    edges = [size * part // parts for part in range(parts + 1)]
    pool = _pool(workers, os.getpid())
    return list(pool.map(lambda ends: work(*ends, *arguments), pairwise(edges)))


def in_chunks(work: Callable[[Points], Array], points: Points, size: int) -> Array:
    """`work` on at most `size` points at a time, joined along its last axis."""

    def of_part(start: int, stop: int) -> Array:
        chunks = (slice(i, min(i + size, stop)) for i in range(start, stop, size))
        return np.concatenate([work(select(points, chunk)) for chunk in chunks], axis=-1)

    if count(points) <= min(size, _FEWEST_FOR_THREADS):
        return work(points)
    return np.concatenate(in_parallel(of_part, count(points), parts_per_thread=1), axis=-1)


@contextmanager
def own_threads_only() -> Iterator[None]:
    """BLAS's threads spin while they wait. On a busy machine that slows small products sixfold."""
    with threadpool_limits(1, "blas"):
        yield


@cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(count, thread_name_prefix="undula")


def aligned_empty(*shape: int) -> Array:
    """A float32 array that starts on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape))
    block = np.empty(size + _CACHE_LINE // 4, np.float32)
    start = -block.ctypes.data % _CACHE_LINE // 4
    return block[start : start + size].reshape(shape)


def vector_pointer(context: Any, builder: Any, kind: Any, array: Any, index: Any, size: int) -> Any:
    """Within a Numba intrinsic: the address of `size` float32 numbers, from `array[index]` on."""
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(
        builder.gep(data, [index]), ir.VectorType(ir.FloatType(), size).as_pointer()
    )
