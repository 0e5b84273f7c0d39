"""`undula mock` and `undula fit-dao`."""

from pathlib import Path

import undula
from undula.cli.app import At, Config, Set, app


@app.command
def mock(
    config: Config,
    /,
    *,
    out: Path,
    at: At = (),
    error_scale: float = 1.0,
    seed: int | None = None,
    set: Set = (),
) -> None:
    """Make mock forest data, and a configuration that fits them.

    Parameters
    ----------
    out
        The folder for flux_power.csv, covariance.csv and analysis.yaml.
    at
        The truth, as name=value. Any but the feature's own that is left out takes its baseline.
    error_scale
        Multiplies the fractional errors of the configuration's data.
    seed
        Draws noise. Without it there is none, which gives the survey's expected result.
    """
    print(undula.mock(config, out, at, error_scale=error_scale, seed=seed, set=set))


@app.command
def fit_dao(
    file: Path,
    reference: Path | None = None,
    /,
    *,
    k_units: str | None = None,
    k_max_hmpc: float | None = None,
    set: Set = (),
) -> None:
    """Fit the DAO form to a table of linear power, and print its parameters as JSON.

    Parameters
    ----------
    file
        A power spectrum, or its ratio to ΛCDM's.
    reference
        ΛCDM's spectrum, unless the file is a ratio.
    k_units
        h/Mpc or 1/Mpc, unless the header states them.
    k_max_hmpc
        Fit only up to here.
    """
    from undula.files.atomic import to_json
    from undula.files.configuration import assignments

    options = {"file": file, "reference": reference, "k_units": k_units, "k_max_hmpc": k_max_hmpc}
    print(to_json(undula.fit_dao(**options | assignments(set))))
