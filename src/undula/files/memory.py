"""Refusing a job that the machine cannot hold, before it starts."""

import psutil

from undula.errors import MachineError


def require_memory(needed_bytes: float, job: str) -> None:
    available = psutil.virtual_memory().available
    if needed_bytes > available:
        raise MachineError(
            f"{job} needs {needed_bytes / 1e9:.3g} GB of memory, and {available / 1e9:.3g} is free"
        )
