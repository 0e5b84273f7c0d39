"""`undula flux-power`: a simulation's result.json, from another code's snapshots."""

from collections.abc import Sequence
from pathlib import Path
from time import process_time
from typing import Any, Literal

from pydantic import Field

from undula.errors import UndulaError
from undula.files import atomic, configuration
from undula.files.configuration import Overrides
from undula.files.memory import require_memory
from undula.files.output import output_folder, read_json
from undula.simulation.external.snapshot import ParticleSnapshot, Reading
from undula.spectra.particle_measurement import measure_particles, measurement_bytes
from undula.spectra.sightlines import lattice_side
from undula.workflows.box import RESULT, RESULT_FORMAT

_LATEST_Z, _EARLIEST_Z = 1.5, 7.0


class Extraction(Reading):
    sightlines: int = Field(32000, ge=1, le=250_000)
    axis: Literal["x", "y", "z"] = "x"

    @property
    def side(self) -> int:
        return lattice_side(self.sightlines)


def flux_power(
    snapshots: str | Path | Sequence[str | Path], out: str | Path, *, set: Overrides = ()
) -> dict[str, Any]:
    """Measure one snapshot, or several of one run, and return the content of result.json."""
    options = Extraction.parse(configuration.read({}, set))
    paths = [snapshots] if isinstance(snapshots, str | Path) else snapshots
    by_redshift = _open([Path(path) for path in paths], options)
    settings = options.model_dump(exclude={"chunk"})
    with output_folder(
        out,
        command="flux-power",
        configuration=settings,
        products=[RESULT],
        inputs={f"z = {z}": _identity(each) for z, each in by_redshift.items()},
    ) as folder:
        if not (folder / RESULT).exists():
            started = process_time()
            measured = [_measure(each, z, options) for z, each in by_redshift.items()]
            result = {
                "format_version": RESULT_FORMAT,
                "settings": settings,
                "steps": None,
                "cpu_seconds": process_time() - started,
                "evolve_cpu_seconds": None,
                "snapshots": measured,
            }
            atomic.write_json(folder / RESULT, result)
        return read_json(folder / RESULT, RESULT_FORMAT)


def _open(paths: Sequence[Path], options: Extraction) -> dict[float, ParticleSnapshot]:
    """In order of time. Whatever can be refused without reading the particles is refused here."""
    if not paths:
        raise UndulaError("name at least one snapshot")
    found: dict[float, ParticleSnapshot] = {}
    for path in paths:
        snapshot = ParticleSnapshot(path, options)
        # A code stops near the redshift that was asked for, and results are matched by it.
        z = round(snapshot.z, 3)
        if not _LATEST_Z <= z <= _EARLIEST_Z:
            raise UndulaError(
                f"{path} is at z = {z:g}: the forest needs {_LATEST_Z} ≤ z ≤ {_EARLIEST_Z:g}"
            )
        if z in found and found[z].files.files != snapshot.files.files:
            raise UndulaError(f"{found[z].path} and {path} are both at z = {z:g}")
        needed = measurement_bytes(
            particles=snapshot.particles,
            chunk=options.chunk,
            box_kms=snapshot.box_kms,
            side=options.side,
        )
        require_memory(needed, f"{path} with {options.side**2} sightlines")
        snapshot.check_fields()
        found[z] = snapshot
    return dict(sorted(found.items(), reverse=True))


def _identity(snapshot: ParticleSnapshot) -> str:
    """A checksum would take longer than the measurement."""
    files = [path.stat() for path in snapshot.files.files]
    size, changed = sum(x.st_size for x in files), max(x.st_mtime_ns for x in files)
    return f"{size} bytes, changed at {changed} ns"


def _measure(snapshot: ParticleSnapshot, z: float, options: Extraction) -> dict[str, Any]:
    source = {
        "path": str(snapshot.path),
        "code": snapshot.convention.code,
        "kernel": snapshot.kernel,
        "box_hmpc": snapshot.box_hmpc,
        "gas_particles": snapshot.particles,
    }
    return measure_particles(
        snapshot, z=z, box_kms=snapshot.box_kms, side=options.side, axis=options.axis
    ) | {"source": source}
