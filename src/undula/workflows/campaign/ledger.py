"""What a campaign's folder holds: rounds of points, and a record for each simulation."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any

from undula.emulator.training_set import TrainingSet
from undula.errors import UndulaError
from undula.files import atomic
from undula.files.output import output_folder, read_json
from undula.simulation.settings import Settings
from undula.workflows.campaign.corrections import Corrections
from undula.workflows.campaign.options import Campaign, codes_by_name
from undula.workflows.campaign.plan import Point
from undula.workflows.records import Records

FORMAT_VERSION = 1
_COMMAND = "campaign run"
ROUNDS, RUNS, STATE = "rounds", "runs", "campaign.json"
_POINTS, _POSTERIOR = "points.json", "posterior.json"


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder, self.records = folder, Records(folder / RUNS)

    def claimed(self, campaign: Campaign, products: Sequence[str]) -> AbstractContextManager[Path]:
        job: Any = {"configuration": campaign.identity(), "inputs": campaign.family.checksums()}
        return output_folder(
            self.folder, command=_COMMAND, products=products, migrate=codes_by_name, **job
        )

    def rounds(self) -> list[Path]:
        found = sorted(path.parent for path in (self.folder / ROUNDS).glob(f"*/{_POINTS}"))
        for number, path in enumerate(found):
            if path != self._round(number):
                raise UndulaError(f"{self._round(number) / _POINTS} is missing")
        return found

    def points(self, rounds: slice = slice(None)) -> list[Point]:
        return [
            point for each in self.rounds()[rounds] for point in _read(each / _POINTS)["points"]
        ]

    def add_round(self, points: Sequence[Point]) -> None:
        _write(self._round(len(self.rounds())) / _POINTS, {"points": points})

    def posteriors(self) -> list[dict[str, Any]]:
        """In order. A round that was followed by a merge before its end has none."""
        paths = (each / _POSTERIOR for each in self.rounds())
        return [_read(path) for path in paths if path.exists()]

    def add_posterior(self, content: dict[str, Any]) -> None:
        _write(self.rounds()[-1] / _POSTERIOR, content)

    def save_state(self, campaign: Campaign, workers: int) -> None:
        content = {"configuration": campaign.model_dump(mode="json"), "workers": workers}
        _write(self.folder / STATE, content)

    def state(self) -> tuple[Campaign, int]:
        """The configuration with which the campaign last ran, and its number of workers."""
        if not (self.folder / STATE).exists():
            raise UndulaError(f"there is no campaign in {self.folder}")
        content = _read(self.folder / STATE)
        return Campaign.parse(content["configuration"]), content["workers"]

    def finished_points(self, campaign: Campaign, rounds: slice = slice(None)) -> list[Point]:
        return [p for p in self.points(rounds) if all(map(self.records.has, campaign.runs(p)))]

    def finished_doubled(self, campaign: Campaign) -> list[Settings]:
        runs = campaign.doubled_runs(self.points())
        return [run for run in runs if all(map(self.records.has, campaign.doubled_task(run)))]

    def corrections(self, campaign: Campaign) -> Corrections:
        stored = cache(self.records.read)
        return Corrections(
            campaign,
            campaign.anchor_runs(self.points()),
            self.finished_doubled(campaign),
            lambda run: stored(self.records.path(run))["snapshots"],
        )

    def training_set(self, campaign: Campaign) -> TrainingSet:
        """Of the points whose runs have all finished."""
        return self.corrections(campaign).training_set(self.finished_points(campaign))

    def _round(self, number: int) -> Path:
        return self.folder / ROUNDS / f"{number:04}"


def _read(path: Path) -> dict[str, Any]:
    return read_json(path, FORMAT_VERSION)


def _write(path: Path, content: dict[str, Any]) -> None:
    atomic.write_json(path, {"format_version": FORMAT_VERSION, **content})
