"""Starting a user's program without a shell, and following its log."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from undula.errors import UndulaError
from undula.simulation.external.options import ExternalCode

_POLL_SECONDS, _GRACE_SECONDS = 0.5, 20
_EXCERPT_BYTES = 200_000
_COMPLAINT = re.compile(
    r"\b(error|endrun|cannot|can't|could not|not found|fail|not enough|signal)",
    re.IGNORECASE,
)


def command(code: ExternalCode) -> list[str]:
    """With absolute paths, because the program runs in another folder."""
    launcher = [_program(code.launcher[0], "launcher"), *code.launcher[1:]] if code.launcher else []
    return [*launcher, _program(code.executable, "executable")]


@contextmanager
def claimed_log(path: Path) -> Iterator[BinaryIO]:
    """The program inherits this lock. If it outlives undula, the next command waits for it."""
    import fcntl  # Windows has none, and may still import this module.

    with path.open("ab") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        yield log


def run(words: Sequence[str], log: BinaryIO, watch: Callable[[str, str], None]) -> tuple[int, str]:
    """Run in the log's folder, and return the exit status and the line that best explains it.

    `watch` sees the opening and the end of this launch's output, and may raise to stop it.
    """
    path = Path(log.name)
    start = path.stat().st_size
    try:
        process = subprocess.Popen(
            words,
            cwd=path.parent,
            # Each rank would otherwise start a thread for every core.
            env={"OMP_NUM_THREADS": "1", **os.environ},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    except OSError as error:
        raise UndulaError(f"cannot start {words[0]}: {error.strerror}") from error
    try:
        while True:
            status = _wait(process, _POLL_SECONDS)
            opening, end = excerpts(path, start)
            watch(opening, end)
            if status is not None:
                return status, _cause(end)
    finally:
        # A launcher passes this signal on to its ranks, which it cannot do when it is killed.
        process.terminate()
        if _wait(process, _GRACE_SECONDS) is None:
            process.kill()


def log_lines(path: Path) -> Iterator[str]:
    """There are none if the file does not exist yet."""
    if path.exists():
        with path.open(errors="replace") as file:
            yield from file


def _program(name: str, role: str) -> str:
    if (found := shutil.which(os.path.expanduser(name))) is None:  # noqa: PTH111, to keep "./"
        raise UndulaError(f"code.{role}: {name} is missing, or is not executable")
    return str(Path(found).absolute())


def _wait(process: "subprocess.Popen[bytes]", seconds: float) -> int | None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode


def excerpts(path: Path, start: int = 0) -> tuple[str, str]:
    """The opening and the end of what follows `start`."""
    with path.open("rb") as file:
        file.seek(start)
        opening = file.read(_EXCERPT_BYTES)
        file.seek(max(start, path.stat().st_size - _EXCERPT_BYTES))
        return opening.decode(errors="replace"), file.read().decode(errors="replace")


def _cause(output: str) -> str:
    """The first complaint near the end, since MPI adds its own after the program's."""
    lines = [" ".join(line.split()) for line in output.splitlines() if re.search(r"\w", line)][-60:]
    complaints = (line for line in lines if _COMPLAINT.search(line))
    return next(complaints, lines[-1] if lines else "it printed nothing")[:300]
