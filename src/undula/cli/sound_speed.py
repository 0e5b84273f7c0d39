"""`undula reconstruct` and `undula significance`."""

from pathlib import Path

import undula
from undula import progress
from undula.cli.app import Config, Set, app


@app.command
def reconstruct(
    config: Config,
    /,
    *,
    out: Path,
    max_nodes: int = 4,
    mocks: int = 1000,
    seed: int | None = None,
    set: Set = (),
) -> None:
    """Compare sound-speed models with 0 to 4 nodes: reconstruction.json and report.html.

    Parameters
    ----------
    out
        The folder for the results.
    max_nodes
        The most nodes to fit.
    mocks
        How many featureless skies calibrate each best fit. With 0, none do.
    seed
        The random seed, in place of the configuration's.
    """
    from undula.report.reconstruction import comparison

    with progress.shown():
        result = undula.reconstruct(
            config, out, max_nodes=max_nodes, mocks=mocks, seed=seed, set=set
        )
    table = comparison(result)
    widths = [max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True)]
    for row in (table.header, *table.rows):
        print("".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)))
    print(f"Report: {out / 'report.html'}")


@app.command
def significance(
    config: Config, /, *, out: Path, mocks: int = 1000, seed: int | None = None, set: Set = ()
) -> None:
    """The global p-value of a feature's best fit to the CMB, from featureless mock skies.

    Parameters
    ----------
    out
        The folder for the results.
    mocks
        How many skies to search.
    seed
        The random seed, in place of the configuration's.
    """
    from undula.report.significance import verdict

    with progress.shown():
        result = undula.significance(config, out, mocks=mocks, seed=seed, set=set)
    print(verdict(result))
    print(f"Report: {out / 'report.html'}")
