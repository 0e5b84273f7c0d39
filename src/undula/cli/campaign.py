"""`undula campaign`."""

from datetime import timedelta
from pathlib import Path

from cyclopts import App

import undula
from undula import progress
from undula.cli.analysis import print_summary
from undula.cli.app import Config, Set, app

campaign = App(name="campaign", help="Simulate, train and sample until the posterior settles.")
app.command(campaign)


@campaign.command
def run(
    config: Config, /, *, out: Path, seed: int | None = None, retry: bool = False, set: Set = ()
) -> None:
    """Run a campaign: an emulator, and the posterior through it.

    Parameters
    ----------
    out
        The campaign's folder. The same command again goes on from what is there.
    seed
        The seed of the design and the sampler, in place of the configuration's.
    retry
        Try the simulations that have failed once more.
    """
    from undula.report.wording import campaign_verdict

    with progress.shown():
        summary = undula.run_campaign(config, out, seed=seed, set=set, retry=retry)
    print_summary(summary)
    print(campaign_verdict(summary["campaign"]))
    print(f"Report: {out / 'report.html'}")


@campaign.command
def status(config: str | None = None, /, *, out: Path, json: bool = False, set: Set = ()) -> None:
    """Show a campaign's progress, and the time left.

    Parameters
    ----------
    config
        A YAML file or a packaged example. Needed only before the campaign has started.
    out
        The campaign's folder.
    json
        Print JSON, with every finished simulation.
    """
    from undula.files.atomic import to_json

    found = undula.campaign_status(config, out, set=set)
    if json:
        print(to_json(found))
        return
    print("Rounds: {rounds}. Points: {points}, of a budget of {budget}.".format(**found))
    done, planned, failed = len(found["finished"]), found["planned"], found["failed"]
    print(f"Simulations: {done} of {planned} finished, {failed} failed.")
    for failure in found["failures"]:
        print("  {id}: {cause}".format(**failure))
    if found["seconds_left"] is not None:
        left, most = (timedelta(0, round(found[f"seconds_{x}"])) for x in ("left", "to_budget"))
        print(f"Simulating will take about {left} for these, and {most} up to the budget.")


@campaign.command
def merge(other: Path, /, *, out: Path) -> None:
    """Add another campaign's finished points to this one. `campaign run` then uses them.

    Parameters
    ----------
    other
        The folder to copy from. It is left as it is.
    out
        The folder to add to.
    """
    print(f"{undula.merge_campaigns(other, out)} points added to {out}")
