"""`undula simulate`: one box, into an output folder."""

from pathlib import Path
from typing import Any

from pydantic import Field

from undula.files import atomic, configuration
from undula.files.configuration import Configuration, Overrides
from undula.files.output import output_folder, read_json
from undula.simulation.grid_file import write_snapshot
from undula.simulation.settings import Settings
from undula.simulation.snapshot import Snapshot
from undula.workflows.box import CHECKPOINT_SECONDS, RESULT, RESULT_FORMAT, require_room, run_box
from undula.workflows.external_box import work_folder

_CHECKPOINT, _PICTURE, _SNAPSHOTS = "checkpoint.h5", "overview.png", "snapshots"


class Job(Settings):
    """A simulation, and what to keep of it."""

    save_snapshots: bool = False
    checkpoint_seconds: float = Field(CHECKPOINT_SECONDS, ge=0)


def simulate(
    config: Configuration, out: str | Path, *, seed: int | None = None, set: Overrides = ()
) -> dict[str, Any]:
    """Run a simulation, or finish one that was stopped, and return the content of result.json."""
    job = Job.parse(configuration.read(config, configuration.with_seed(set, seed)))
    settings = Settings.parse(job.model_dump(exclude={"save_snapshots", "checkpoint_seconds"}))
    if not (Path(out) / RESULT).exists():
        require_room(settings)
    with output_folder(
        out,
        command="simulate",
        # A run may be finished by another executable or launcher.
        configuration=job.model_dump(exclude={"checkpoint_seconds"})
        | {"code": job.code and job.code.name},
        products=[RESULT, _CHECKPOINT, _PICTURE, _SNAPSHOTS, work_folder(Path(_CHECKPOINT)).name],
        inputs=settings.checksums(),
    ) as folder:

        def keep(snapshot: Snapshot, measured: dict[str, Any]) -> None:
            if job.save_snapshots:
                write_snapshot(folder / _SNAPSHOTS / f"z{snapshot.z}.h5", snapshot)
            if snapshot.z == job.redshifts[-1]:
                from undula.report.simulation import overview

                with atomic.replacing(folder / _PICTURE) as path:
                    overview(snapshot, measured).savefig(path, dpi=110)

        if not (folder / RESULT).exists():
            result = run_box(
                settings,
                folder / _CHECKPOINT,
                checkpoint_seconds=job.checkpoint_seconds,
                on_snapshot=keep,
                keep_snapshots=job.save_snapshots,
            )
            atomic.write_json(folder / RESULT, result)
        (folder / _CHECKPOINT).unlink(missing_ok=True)
        return read_json(folder / RESULT, RESULT_FORMAT)
