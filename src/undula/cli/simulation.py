"""`undula simulate` and `undula compare`."""

from pathlib import Path

import undula
from undula import progress
from undula.cli.app import Config, Set, app


@app.command
def simulate(config: Config, /, *, out: Path, seed: int | None = None, set: Set = ()) -> None:
    """Run one hydrodynamical simulation of the forest: result.json and overview.png.

    Parameters
    ----------
    out
        The folder for the results. A run that was stopped goes on from its checkpoint there.
    seed
        The seed of the initial phases, in place of the configuration's.
    """
    with progress.shown():
        result = undula.simulate(config, out, seed=seed, set=set)
    print(f"{'z':<6}{'T0 [K]':<9}{'gamma':<8}{'u0 [eV/m_p]':<13}raw mean flux")
    for each in result["snapshots"]:
        print("{z:<6}{T0:<9.0f}{gamma:<8.3f}{u0:<13.2f}{raw_mean_flux:.3f}".format(**each))
    print(f"\n{result['steps']} steps, {result['cpu_seconds']:.1f} CPU s: {out / 'result.json'}")


@app.command
def compare(a: Path, b: Path, /, *, figure: Path | None = None, json: bool = False) -> None:
    """Show the flux power of A over that of B, beside the errors of Boera et al. 2019.

    Parameters
    ----------
    a
        A result.json, or its folder.
    b
        Likewise.
    figure
        Draw the ratio into this PNG, PDF or SVG file.
    json
        Print JSON in place of a table.
    """
    from undula.files.atomic import to_json

    comparison = undula.compare(a, b, figure=figure)
    if json:
        print(to_json(comparison))
        return
    for each in comparison["redshifts"]:
        print(f"z = {each['z']}: chi2 = {each['chi2']:.3g} in {len(each['ratio'])} bins")
        print(f"  {'k [s/km]':<11}{'A / B':<9}data error")
        for row in zip(each["k_skm"], each["ratio"], each["relative_data_error"], strict=True):
            print("  {:<11.4f}{:<9.3f}{:.3f}".format(*row))
