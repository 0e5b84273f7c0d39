"""Where a campaign's simulations run: local processes, or a Dask cluster."""

import os
import threading
import time
import warnings
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Annotated, Any, Literal, Self

import loky
import psutil
from pydantic import Field, model_validator

from undula.errors import UndulaError
from undula.kernels import thread_count
from undula.options import Options
from undula.simulation.settings import Settings
from undula.workflows.box import memory_bytes, require_room

ATTEMPTS = 3
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_QUEUE_KEYS = {"memory_gb", "walltime", "queue", "account", "interface", "setup"}
_KEYS = {"local": set(), "dask": {"address"}, "slurm": _QUEUE_KEYS, "pbs": _QUEUE_KEYS}

# These go into a job script, where nothing else is sure to stay one word.
_Word = Annotated[str, Field(pattern=r"^\w[\w.@+,-]*$", coerce_numbers_to_str=True)]


class Cluster(Options):
    """`workers` simulations run at once, each on `cores`. For a queue, a worker is a job."""

    kind: Literal["local", "dask", "slurm", "pbs"] = "local"
    workers: int | None = Field(None, ge=1, le=5000)
    cores: int | None = Field(None, ge=1)
    address: str | None = None
    memory_gb: float | None = Field(None, gt=0)
    walltime: str | None = Field(None, pattern=r"^\d+:\d\d:\d\d$")
    queue: _Word | None = None
    account: _Word | None = None
    interface: _Word | None = None
    setup: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        given = self.model_dump(exclude_defaults=True).keys() - {"kind", "workers", "cores"}
        if foreign := given - _KEYS[self.kind]:
            raise ValueError(f"{', '.join(sorted(foreign))} has no meaning for kind: {self.kind}")
        if self.kind == "dask" and not self.address:
            raise ValueError("kind: dask needs the address of its scheduler")
        return self


@dataclass(frozen=True)
class Workers:
    """A task that raises one of `died` has lost its worker at every attempt."""

    executor: Executor
    count: int
    cores: int
    died: tuple[type[Exception], ...] = ()


def refuse_too_large(cluster: Cluster, runs: Sequence[Settings]) -> None:
    if cluster.kind == "local":
        for run in {(run.cells, run.code): run for run in runs}.values():
            require_room(run)
    elif cluster.memory_gb and (needed := max(map(memory_bytes, runs)) / 1e9) > cluster.memory_gb:
        raise UndulaError(f"cluster.memory_gb: the largest simulation needs {needed:.3g}")


@contextmanager
def started(cluster: Cluster, runs: Sequence[Settings]) -> Iterator[Workers]:
    """Workers that can hold `runs`, for the length of the block."""
    if cluster.kind != "local":
        try:
            from undula.workflows.campaign.dask_workers import connected
        except ImportError:
            raise UndulaError(f'{cluster.kind} needs the extra "cluster" of undula') from None
        with connected(cluster, max(map(memory_bytes, runs))) as workers:
            yield workers
        return
    # An external code spreads over the cores by itself.
    alone = any(run.code for run in runs)
    most = cluster.workers or (1 if alone else max(thread_count() // (cluster.cores or 1), 1))
    held = list(accumulate(sorted(map(memory_bytes, runs), reverse=True)[:most]))
    count = max(bisect(held, psutil.virtual_memory().available), 1)
    with _Processes(count) as executor, warnings.catch_warnings():
        # Between tasks, loky replaces a worker that has grown. Nothing is lost by that.
        warnings.filterwarnings("ignore", "A worker was restarted")
        cores = cluster.cores or max(thread_count() // count, 1)
        yield Workers(executor, count, cores, (BrokenExecutor,))


class _Processes(ThreadPoolExecutor):
    """Each thread has a process of its own, so one that is killed takes no other task with it."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._own, self._all, self._closing = threading.local(), ExitStack(), threading.Lock()
        self._closed = False

    def submit(self, fn: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return super().submit(self._attempt, partial(fn, *arguments, **keywords), ATTEMPTS)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        super().shutdown(wait=False, cancel_futures=True)
        with self._closing:
            self._closed = True
            self._all.close()
        super().shutdown(wait)

    def _attempt(self, call: Callable[[], Any], attempts: int) -> Any:
        try:
            return self._submit_to_process(call).result()
        except BrokenExecutor:
            del self._own.process
            if attempts == 1:
                raise
        return self._attempt(call, attempts - 1)

    def _submit_to_process(self, call: Callable[[], Any]) -> Future[Any]:
        with self._closing:
            if self._closed:
                raise CancelledError
            if not hasattr(self._own, "process"):
                # Unlike the standard library's, these workers do not run the user's script again.
                self._own.process = loky.ProcessPoolExecutor(
                    1,
                    initializer=_end_with,
                    initargs=(os.getpid(),),
                    env=dict.fromkeys(_THREAD_VARIABLES, "1"),
                )
                self._all.callback(self._own.process.shutdown, kill_workers=True)
            return self._own.process.submit(call)


def _end_with(driver: int) -> None:
    """A worker whose driver was killed would otherwise wait for ever."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(1)
        for child in psutil.Process().children(recursive=True):
            child.terminate()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
