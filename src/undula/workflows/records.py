"""A folder of finished simulations, each in one file named after its settings."""

from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import Any

from filelock import FileLock

from undula.files import atomic
from undula.files.output import read_json
from undula.simulation.settings import Settings
from undula.workflows.box import RESULT_FORMAT, run_box

_RESERVED_BYTES = 2**19


class Records:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, settings: Settings) -> Path:
        return self.folder / f"{settings.key}.json"

    def has(self, settings: Settings) -> bool:
        return self.path(settings).exists()

    @staticmethod
    def read(path: Path) -> dict[str, Any]:
        return read_json(path, RESULT_FORMAT)

    def result(self, settings: Settings) -> dict[str, Any]:
        """The stored result. The simulation runs first if there is none."""
        if not self.has(settings):
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / f".{settings.key}.lock"):
                if not self.has(settings):
                    self._run(settings)
        return self.read(self.path(settings))

    def failure(self, settings: Settings) -> str | None:
        """The cause, if the run has failed."""
        path = self._failure_path(settings)
        return self.read(path)["cause"] if path.exists() and not self.has(settings) else None

    def fail(self, settings: Settings, cause: str, *, resumable: bool = False) -> None:
        content = {"format_version": RESULT_FORMAT, "settings": settings.model_dump(mode="json")}
        atomic.write_json(self._failure_path(settings), content | {"cause": cause})
        if not resumable:
            self._checkpoint(settings).unlink(missing_ok=True)

    def forget_failures(self) -> None:
        for path in self.folder.glob("*.failed.json"):
            path.unlink()

    def _run(self, settings: Settings) -> None:
        atomic.remove_leftovers(self.folder, settings.key)
        with atomic.replacing(self.path(settings)) as path:
            # Room is taken first, so a disk that fills during the run cannot lose its result.
            path.write_bytes(b" " * _RESERVED_BYTES)
            started = monotonic()
            result = run_box(settings, self._checkpoint(settings))
            result["wall_seconds"] = monotonic() - started
            result["finished_at"] = datetime.now(UTC).isoformat(timespec="milliseconds")
            with path.open("r+", encoding="utf-8") as file:
                file.write(atomic.to_json(result) + "\n")
                file.truncate()
        self._checkpoint(settings).unlink(missing_ok=True)

    def _checkpoint(self, settings: Settings) -> Path:
        return self.folder / f"{settings.key}.checkpoint.h5"

    def _failure_path(self, settings: Settings) -> Path:
        return self.folder / f"{settings.key}.failed.json"
