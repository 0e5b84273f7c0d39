"""Adding one campaign's points and simulations to another's."""

from pathlib import Path

from undula.errors import UndulaError
from undula.files import atomic
from undula.files.output import differences
from undula.workflows.campaign.ledger import Ledger
from undula.workflows.campaign.options import Campaign
from undula.workflows.campaign.plan import own

# With these the same, a point stands for the same simulations in both campaigns.
_PHYSICS = (
    "feature",
    "cells",
    "fine_cells",
    "code",
    "cheaper",
    "sightlines",
    "phases",
    "more_redshifts",
)


def merge_campaigns(other: str | Path, out: str | Path) -> int:
    """Copy the finished points of `other` into `out`, as a new round. Returns how many were new."""
    source, ledger = Ledger(Path(other)), Ledger(Path(out))
    (theirs, _), (campaign, _) = source.state(), ledger.state()
    if changes := list(differences(_physics(campaign), _physics(theirs))):
        raise UndulaError(f"{other} simulates something other than {out}: {'; '.join(changes)}")
    with ledger.claimed(campaign, ()):
        known, points = ledger.points(), own(source.finished_points(theirs))
        for run in (run for point in points for run in campaign.runs(point)):
            if not ledger.records.has(run):
                source.records.result(run)  # A damaged record stops the merge here.
                atomic.copy(source.records.path(run), ledger.records.path(run))
        if new := [point for point in points if point not in known]:
            ledger.add_round(new)
    return len(new)


def _physics(campaign: Campaign) -> dict[str, object]:
    identity = campaign.identity()
    return {name: identity[name] for name in _PHYSICS} | {"ranges": campaign.box}
