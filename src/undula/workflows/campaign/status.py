"""How far a campaign has come. It may be asked while the campaign runs."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from undula.files.configuration import Configuration, Overrides
from undula.simulation.settings import Settings
from undula.workflows.campaign.ledger import STATE, Ledger
from undula.workflows.campaign.options import Campaign
from undula.workflows.campaign.plan import own
from undula.workflows.campaign.simulate import cost


def campaign_status(
    config: Configuration | None, out: str | Path, *, set: Overrides = ()
) -> dict[str, Any]:
    """Counts of simulations. `config` is needed only for a campaign that has not yet started.

    `seconds_left` is for the simulations already planned, and `seconds_to_budget` adds those of
    all later rounds. Neither counts training and sampling. They are None until one has finished.
    """
    ledger = Ledger(Path(out))
    if config is None or (ledger.folder / STATE).exists():
        campaign, workers = ledger.state()
    else:
        campaign, workers = Campaign.read(config, set), 1
    points = ledger.points() or [*campaign.first_points(), *campaign.shape_points()]
    records = ledger.records
    finished, failures, waiting = [], [], []
    runs = [run for task in campaign.tasks(points) for run in task]
    for run in runs:
        if records.has(run):
            result = records.result(run)
            finished.append((result["finished_at"], run, result["wall_seconds"]))
        elif cause := records.failure(run):
            failures.append({"id": run.key, "cause": cause})
        else:
            waiting.append(run)
    left = to_budget = None
    if timed := [(run, seconds) for _, run, seconds in finished]:
        left = _seconds(waiting, timed) / workers
        so_far = _seconds([run for point in own(points) for run in campaign.runs(point)], timed)
        to_budget = left + max(campaign.budget / len(own(points)) - 1, 0) * so_far / workers
    return {
        "planned": len(runs),
        "failed": len(failures),
        "finished": [
            {"id": run.key, "finished_at": time}
            for time, run, _ in sorted(finished, key=lambda row: row[0])
        ],
        "failures": failures,
        "rounds": len(ledger.rounds()),
        "points": len(own(points)),
        "budget": campaign.budget,
        "seconds_left": left,
        "seconds_to_budget": to_budget,
    }


def _seconds(runs: Sequence[Settings], timed: Sequence[tuple[Settings, float]]) -> float:
    """By the finished runs of the same kind, or else in proportion to the cells."""
    by_kind = defaultdict(list)
    for run, seconds in timed:
        by_kind[_kind(run)].append(seconds)
    means = {kind: fmean(times) for kind, times in by_kind.items()}
    rate = sum(seconds for _, seconds in timed) / cost([run for run, _ in timed])
    return sum(means.get(_kind(run), rate * cost([run])) for run in runs)


def _kind(run: Settings) -> tuple[object, ...]:
    return run.cells, run.box_hmpc, run.code
