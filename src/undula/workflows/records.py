"""A folder of finished simulations, each in one file named after its settings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from undula import progress
from undula.files import atomic
from undula.files.output import read_json
from undula.simulation.settings import Settings
from undula.workflows.box import RESULT_FORMAT, require_room, run_box


class Records:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, settings: Settings) -> Path:
        return self.folder / f"{settings.key}.json"

    def result(self, settings: Settings) -> dict[str, Any]:
        """The stored result. The simulation runs first if there is none."""
        path = self.path(settings)
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / f".{settings.key}.lock"):
            if not path.exists():
                checkpoint = path.with_suffix(".checkpoint.h5")
                atomic.write_json(path, run_box(settings, checkpoint))
                checkpoint.unlink(missing_ok=True)
        return read_json(path, RESULT_FORMAT)

    def complete(self, runs: Sequence[Settings]) -> None:
        """Run those that are not yet stored."""
        require_room(max(runs, key=lambda run: run.cells))
        done = np.cumsum([run.cells**3 for run in runs])
        with progress.task(f"{len(runs)} simulations") as report:
            for run, cost in zip(runs, done, strict=True):
                self.result(run)
                report(cost / done[-1])
