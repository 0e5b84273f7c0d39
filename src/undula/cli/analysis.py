"""`undula run`, `undula evaluate` and `undula profile`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import undula
from undula import progress
from undula.cli.app import At, Config, Set, app


@app.command
def run(config: Config, /, *, out: Path, seed: int | None = None, set: Set = ()) -> None:
    """Sample a posterior: chains, summary.json and report.html.

    Parameters
    ----------
    out
        The folder for the results.
    seed
        The random seed, in place of the configuration's.
    """
    with progress.shown():
        summary = undula.run(config, out, seed=seed, set=set)
    print_summary(summary)
    print(f"Report: {out / 'report.html'}")


@app.command
def evaluate(
    config: Config,
    /,
    *,
    at: At = (),
    set: Set = (),
) -> None:
    """Print the fit at one point, as JSON.

    Parameters
    ----------
    at
        Values, as name=value. Any but the feature's own that is left out takes its baseline.
    """
    from undula.files.atomic import to_json

    with progress.shown():
        result = undula.evaluate(config, at, set=set)
    print(to_json(result))


@app.command
def profile(
    config: Config,
    name: str,
    /,
    *,
    values: Annotated[tuple[float, ...], Parameter(consume_multiple=True)],
    set: Set = (),
) -> None:
    """Print the profile likelihood of one parameter, as JSON.

    Parameters
    ----------
    name
        The parameter.
    values
        Where to find the best fit of all the others.
    """
    from undula.files.atomic import to_json

    with progress.shown():
        result = undula.profile(config, name, values, set=set)
    print(to_json(result))


def print_summary(summary: Mapping[str, Any]) -> None:
    from undula.report import wording

    print(f"{'parameter':<20}{'95% credible':<28}mean")
    for name, marginal in summary["parameters"].items():
        heading = wording.heading(name, marginal)
        print(f"{heading:<20}{wording.interval(marginal):<28}{wording.mean(marginal)}")
    conclusion = [summary["conclusion"]] if "conclusion" in summary else []
    print("", *conclusion, wording.verdict(summary), *summary.get("caveats", ()), sep="\n")
    print(
        f"Converged, with {summary['effective_samples']:.0f} effective samples, "
        f"in {summary['wall_seconds']:.0f} s."
    )
