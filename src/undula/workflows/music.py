"""`undula music`: a simulation's linear spectrum, as MUSIC reads it."""

from pathlib import Path

from undula.files import configuration
from undula.files.configuration import Configuration, Overrides
from undula.files.output import output_folder
from undula.simulation.external import music
from undula.workflows.simulation import Job


def music_inputs(config: Configuration, out: str | Path, *, set: Overrides = ()) -> Path:
    """Write MUSIC's transfer table, and return the path of a configuration that uses it."""
    job = Job.parse(configuration.read(config, set))
    music.refinement_level(job)
    with output_folder(
        out,
        command="music",
        configuration=job.model_dump(include={"cells", "box_hmpc", "seed", "feature", "cosmology"}),
        products=[music.TABLE, music.CONFIGURATION],
        inputs=job.checksums(),
    ) as folder:
        if not all((folder / name).exists() for name in (music.TABLE, music.CONFIGURATION)):
            music.write_music_inputs(folder, job)
        return folder / music.CONFIGURATION
