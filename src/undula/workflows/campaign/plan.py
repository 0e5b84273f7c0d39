"""Which simulations a campaign's points need, and which measure the errors that remain."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from pydantic import Field, field_validator, model_validator

from undula.arrays import Array, Points, count, point_at
from undula.emulator.inputs import COSMOLOGY, has_own_emulator
from undula.emulator.training_set import MAIN_REDSHIFTS
from undula.features.base import Feature
from undula.features.registry import parse_feature
from undula.options import Options
from undula.priors.options import PriorOptions
from undula.simulation.external.options import ExternalCode
from undula.simulation.settings import Settings
from undula.workflows.campaign import design

BOX_HMPC = 10.0
FEWEST_DOUBLED, _MOST_DOUBLED = 4, 12
# All redshifts share their modes, and a later output does not reach the highest of them.
_LOWEST_REDSHIFT = 3.8
_NOT_OF_THE_FEATURE = (*COSMOLOGY, *design.HEATING, "fidelity", "shapes", "featureless")

Point: TypeAlias = Mapping[str, float]
"""The inputs of a simulation, and its `fidelity`: 0, or its place in `Plan.cheaper` from 1.

One of another model has `shapes`, its place in `Plan.shapes` from 1. One of ΛCDM, for a feature
that has no f, is `featureless`.
"""

Pair: TypeAlias = tuple[Settings, Settings]
"""Two runs, the ratio of whose flux powers is wanted: the numerator first."""


class Cheaper(Options):
    """A `share` of the points runs only this. The emulator learns how it differs from the best."""

    cells: int = Field(ge=32, multiple_of=16)
    share: float = Field(gt=0, lt=1)
    code: ExternalCode | None = None


class Plan(Options):
    """Each point runs with `cells` in 10 Mpc/h.

    A quarter of that box, at the same resolution and at `fine_cells`, corrects its resolution.
    `anchors` points correct for the small box and the seed, and measure what error remains.
    One point in `doubled_every` also runs with twice the cells, to learn what the quarter misses,
    until twelve of the feature's have, and twelve of the other shapes.
    """

    feature: dict[str, Any]
    ranges: dict[str, tuple[float, float]] = Field(default_factory=dict)
    priors: dict[str, Any] = Field(default_factory=dict)
    points: int = Field(68, ge=2, le=5000)
    weak_points: int = Field(24, ge=0, le=5000)
    lcdm_points: int = Field(12, ge=0, le=5000)
    cells: int = Field(256, ge=64, multiple_of=64)
    fine_cells: int = Field(128, ge=32, multiple_of=32)
    doubled_every: int | None = Field(None, ge=1)
    more_redshifts: tuple[Annotated[float, Field(ge=_LOWEST_REDSHIFT)], ...] = ()
    shapes: tuple[design.Shapes, ...] = ()
    shape_ranges: dict[str, tuple[float, float]] = Field(default_factory=dict)
    code: ExternalCode | None = None
    cheaper: tuple[Cheaper, ...] = ()
    anchors: int = Field(4, ge=2)
    seeds_per_anchor: int = Field(3, ge=1, le=100)
    seed_cells: int = Field(128, ge=32, multiple_of=16)
    sightlines: int = Field(32000, ge=16)
    phases: int = Field(0, ge=0)
    seed: int = Field(0, ge=0)

    @field_validator("feature")
    @classmethod
    def _without_defaults(cls, options: dict[str, Any]) -> dict[str, Any]:
        """The same feature always names the same simulations."""
        feature = parse_feature(options)
        if callable(feature.model):
            raise ValueError("workers need the function in a file: give it as file.py:function")
        return {"model": feature.model} | feature.model_dump(mode="json", exclude_defaults=True)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if 4 * self.fine_cells < self.cells:
            raise ValueError("fine_cells must be at least a quarter of cells")
        if self.doubled_every and 2 * self.fine_cells < self.cells:
            raise ValueError("doubled_every needs fine_cells of at least half of cells")
        first = self.points + self.weak_points + self.lcdm_points
        if self.doubled_every and (self.cheaper or first < FEWEST_DOUBLED * self.doubled_every):
            raise ValueError(
                f"doubled_every needs one fidelity, and {FEWEST_DOUBLED} such first points"
            )
        if any(x.family == self.family.name and x.feature != self.feature for x in self.shapes):
            raise ValueError(f"under shapes, the family {self.family.name} must be that feature")
        if self.anchors > self.points:
            raise ValueError("there cannot be more anchors than points")
        if sum(each.share for each in self.cheaper) >= 1:
            raise ValueError("the shares under cheaper leave no point for the best fidelity")
        for fidelity, end in np.ndindex(1 + len(self.cheaper), 2):
            self.main_run({name: x[end] for name, x in self.box.items()} | {"fidelity": fidelity})
        return self

    @cached_property
    def family(self) -> Feature:
        return parse_feature(self.feature)

    @cached_property
    def spread(self) -> design.Spread:
        priors = {k: PriorOptions.parse(x, f"priors.{k}") for k, x in self.priors.items()}
        return design.design_spread(self.family, priors, self.ranges)

    @cached_property
    def box(self) -> design.Box:
        return design.design_box(self.spread)

    def first_points(self) -> list[Point]:
        sizes = (self.points, self.weak_points, self.lcdm_points)
        rng = np.random.default_rng(self.seed)
        new = design.first_points(self.spread, sizes, has_own_emulator(self.family), rng)
        return self.with_fidelities(new, [])

    def shape_points(self) -> list[Point]:
        """Shuffled, so that any run of them holds every family."""
        rng = np.random.default_rng([self.seed, 1])
        shared = {name: self.spread[name] for name in (*COSMOLOGY, *design.HEATING)}
        shared = design.with_ranges(shared, self.shape_ranges)
        points: list[Point] = []
        for number, entry in enumerate(self.shapes, 1):
            new = design.hypercube(entry.spread() | shared, entry.points, rng)
            marks = {"fidelity": 0, "shapes": number}
            points += [point_at(new, i) | marks for i in range(entry.points)]
        return [points[i] for i in rng.permutation(len(points))]

    def with_fidelities(self, new: Points, earlier: Sequence[Point]) -> list[Point]:
        """Each new point takes the fidelity that is furthest below its share."""
        shares = [each.share for each in self.cheaper]
        wanted = np.array([1 - sum(shares), *shares])
        counts = np.bincount(fidelities(own(earlier)), minlength=len(wanted))
        points: list[Point] = []
        for i in range(count(new)):
            fidelity = int(np.argmax(wanted * (counts.sum() + 1) - counts))
            counts[fidelity] += 1
            points.append(point_at(new, i) | {"fidelity": fidelity})
        return points

    def main_run(self, point: Point) -> Settings:
        def part(*names: str) -> dict[str, float]:
            return {name: point[name] for name in names}

        fidelity = (self, *self.cheaper)[int(point["fidelity"])]
        model = self.shapes[int(point["shapes"]) - 1] if "shapes" in point else self
        values = {name: x for name, x in point.items() if name not in _NOT_OF_THE_FEATURE}
        return Settings.parse(
            {
                **fidelity.model_dump(include={"cells", "code"}),
                "box_hmpc": BOX_HMPC,
                "seed": self.phases,
                "sightlines": self.sightlines,
                "redshifts": MAIN_REDSHIFTS + self.more_redshifts,
                "feature": None if point.get("featureless") else model.feature | values,
                "cosmology": part(*COSMOLOGY),
                "heating": part(*design.HEATING),
            }
        )

    def runs(self, point: Point) -> list[Settings]:
        run = self.main_run(point)
        return [run, *(() if point["fidelity"] else _runs_in([self.resolution_pair(run)]))]

    def anchor_runs(self, points: Sequence[Point]) -> list[Settings]:
        """The baseline, then points of the first hypercube from hot gas to cold."""
        by_heat = sorted(points[: self.points], key=lambda point: -point["H_A"])
        ranks = np.linspace(0, self.points, 2 * self.anchors - 1)[1::2].astype(int)
        runs = [self.main_run({**by_heat[rank], "fidelity": 0}) for rank in ranks]
        return [runs[0].with_(feature=None, cosmology={}, heating={}), *runs]

    def doubled_runs(self, points: Sequence[Point]) -> list[Settings]:
        every = self.doubled_every
        chosen = points[every // 2 :: every] if every else []
        kinds = own(chosen), [point for point in chosen if "shapes" in point]
        return [self.main_run(point) for kind in kinds for point in kind[:_MOST_DOUBLED]]

    def doubled(self, run: Settings) -> Settings:
        """At the resolution down to which the whole box is simulated."""
        return run.with_(cells=2 * run.cells) if self.doubled_every else run

    def doubled_pairs(self, run: Settings) -> tuple[Pair, Pair, Pair]:
        """Twice the cells over the run's own, in the box and in a quarter; and convergence."""
        quarter = self.resolution_pair(run)[1]
        pairs = (self.doubled(run), run), (self.doubled(quarter), quarter)
        return *pairs, self.convergence_pair(run)

    def doubled_task(self, run: Settings) -> list[Settings]:
        return _runs_in([*self.doubled_pairs(run), self.resolution_pair(run)])

    def resolution_pair(self, run: Settings, part: int = 4) -> Pair:
        """In `1/part` of the box: the fine resolution, over the run's own."""
        small = run.with_(box_hmpc=BOX_HMPC / part)
        return small.with_(cells=4 * self.fine_cells // part), small.with_(cells=run.cells // part)

    def convergence_pair(self, run: Settings) -> Pair:
        """Twice the fine resolution, over it."""
        small = run.with_(box_hmpc=BOX_HMPC / 8)
        return small.with_(cells=self.fine_cells), small.with_(cells=self.fine_cells // 2)

    def seed_pairs(self, anchor: Settings, number: int) -> list[Pair]:
        """Phases that no other anchor has, over the campaign's, in the built-in simulator."""
        run = anchor.with_(cells=self.seed_cells, code=None)
        first = self.phases + 1 + number * self.seeds_per_anchor
        return [(run.with_(seed=first + i), run) for i in range(self.seeds_per_anchor)]

    def box_pairs(self, baseline: Settings) -> list[Pair]:
        """Twice the box with other phases, over the campaign's box and phases."""
        return [
            (other.with_(box_hmpc=2 * BOX_HMPC, cells=2 * self.seed_cells), own)
            for other, own in self.seed_pairs(baseline, 0)
        ]

    def calibration_runs(self, points: Sequence[Point]) -> list[Settings]:
        anchors = self.anchor_runs(points)
        pairs = [self.resolution_pair(self.doubled(anchors[0]), 1), *self.box_pairs(anchors[0])]
        for number, run in enumerate(anchors):
            pairs += [self.resolution_pair(self.doubled(run), part) for part in (2, 4)]
            pairs += [self.convergence_pair(run), *self.seed_pairs(run, number)]
        return _runs_in(pairs)

    def tasks(self, points: Sequence[Point]) -> list[list[Settings]]:
        """Every run, once. Those of a task share their thermal history."""
        tasks, seen = [], set[str]()
        doubled = [self.doubled_task(run) for run in self.doubled_runs(points)]
        calibration = [[run] for run in self.calibration_runs(points)]
        for runs in [*calibration, *map(self.runs, points), *doubled]:
            if new := [run for run in runs if run.key not in seen]:
                tasks.append(new)
                seen.update(run.key for run in new)
        return tasks


def own(points: Sequence[Point]) -> list[Point]:
    """Without those of other models."""
    return [point for point in points if "shapes" not in point]


def fidelities(points: Sequence[Point]) -> Array:
    return np.array([point["fidelity"] for point in points], dtype=int)


def _runs_in(pairs: Sequence[Pair]) -> list[Settings]:
    """A run over itself is one, with no need to simulate."""
    return [run for pair in pairs if pair[0] != pair[1] for run in pair]
