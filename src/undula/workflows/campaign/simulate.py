"""Running whatever simulations are missing, while some of them fail."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from pathlib import Path

from undula import progress
from undula.errors import MachineError, UndulaError
from undula.kernels import threads
from undula.simulation.settings import Settings
from undula.workflows.campaign.workers import Workers
from undula.workflows.records import Records

Task = Sequence[Settings]


def missing(records: Records, tasks: Sequence[Task]) -> list[Task]:
    """The runs that have neither finished nor failed."""
    left = ([r for r in task if not (records.has(r) or records.failure(r))] for task in tasks)
    return [task for task in left if task]


def complete(records: Records, tasks: Sequence[Task], workers: Workers) -> None:
    """The longest start first, so that no worker is left alone with one at the end."""
    running: dict[Future[None], Task] = {}

    def submit(task: Task) -> None:
        arguments = (records.folder.resolve(), task, workers.cores)
        running[workers.executor.submit(_work, *arguments)] = task

    records.folder.mkdir(exist_ok=True)
    total = sum(map(cost, tasks))
    with progress.task(f"{sum(map(len, tasks))} simulations") as report, ExitStack() as at_exit:
        at_exit.callback(lambda: [future.cancel() for future in running])
        for task in sorted(tasks, key=cost, reverse=True):
            submit(task)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task = running.pop(future)
                try:
                    future.result()
                except workers.died:
                    for first, *rest in missing(records, [task]):
                        cause = "its worker died each time, perhaps out of memory"
                        records.fail(first, cause, resumable=True)
                        submit(rest)
            report(1 - sum(map(cost, running.values())) / total)


def cost(task: Task) -> float:
    return sum(run.cells**3 for run in task)


def _work(folder: Path, task: Task, cores: int) -> None:
    if not folder.is_dir():
        raise UndulaError(f"a worker cannot see {folder}: all machines must share that folder")
    records = Records(folder)
    with threads(cores):
        for run in task:
            try:
                records.result(run)
            except (OSError, MachineError):
                raise  # A full disk is no fault of this run, and would fail all the others too.
            except Exception as error:
                known = isinstance(error, UndulaError)
                cause = str(error) if known else repr(error)
                records.fail(run, cause, resumable=isinstance(error, MemoryError))
