"""`undula flux-power` and `undula music`."""

from pathlib import Path

import undula
from undula import progress
from undula.cli.app import Config, Set, app


@app.command
def flux_power(*snapshots: Path, out: Path, set: Set = ()) -> None:
    """Measure the forest in snapshots from GIZMO, MP-Gadget, Gadget or SWIFT: result.json.

    Parameters
    ----------
    snapshots
        One for each redshift: an HDF5 file, any one of its parts, or a folder of parts or bigfile.
    out
        The folder for the result.
    """
    with progress.shown():
        result = undula.flux_power(snapshots, out, set=set)
    print(f"{'z':<7}{'T0 [K]':<9}{'gamma':<8}{'raw mean flux':<15}read as")
    for each in result["snapshots"]:
        thermal = "{T0:<9.0f}{gamma:<8.3f}".format(**each) if each["T0"] else f"{'-':<9}{'-':<8}"
        source = "{code}, {kernel} kernel, {box_hmpc:.4g} Mpc/h".format(**each["source"])
        print(f"{each['z']:<7}{thermal}{each['raw_mean_flux']:<15.3f}{source}")
    print(f"\n{result['cpu_seconds']:.1f} CPU s: {out / 'result.json'}")


@app.command
def music(config: Config, /, *, out: Path, set: Set = ()) -> None:
    """Write a simulation's linear spectrum for MUSIC: transfer.txt and music.conf.

    Parameters
    ----------
    out
        The folder for them, in which MUSIC is then run.
    """
    print(undula.music_inputs(config, out, set=set))
