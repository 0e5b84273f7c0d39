"""Which simulations a suite needs."""

from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field, model_validator
from scipy.stats import qmc

from undula.arrays import Array, concatenate, point_at
from undula.options import Options
from undula.simulation.settings import Settings

# The paper's ranges. Those of n_s and A_s reach five deviations of Planck's priors.
DESIGN_BOX = {
    "f": (0.0, 1.0),
    "k_peak": (0.2, 50.0),
    "A": (0.0, 1.5),
    "n_s": (0.9449, 0.9849),
    "A_s": (1.953e-9, 2.249e-9),
    "xi": (0.0, 0.5),
    "H_A": (0.05, 2.5),
    "H_S": (-1.0, 0.7),
    "z_rei": (6.0, 7.8),
    "T_rei": (1.5e4, 4e4),
}
BOX_HMPC = 10.0
_WEAK_F = 0.4

Pair = tuple[Settings, Settings]
"""Two runs, the ratio of whose flux powers is wanted: the numerator first."""


class Plan(Options):
    """Three Latin hypercubes: over the whole box, at small f and logarithmic k_peak, and at f = 0.

    Each point runs with `cells` in 10 Mpc/h. A quarter of that box, at the same resolution and
    at `fine_cells`, corrects its resolution. `anchors` points measure what error remains.
    """

    points: int = Field(68, ge=2, le=5000)
    weak_points: int = Field(24, ge=0, le=5000)
    lcdm_points: int = Field(12, ge=0, le=5000)
    cells: int = Field(192, ge=64, multiple_of=64)
    fine_cells: int = Field(128, ge=32, multiple_of=32)
    seed_cells: int = Field(128, ge=32, multiple_of=16)
    anchors: int = Field(4, ge=1)
    seeds_per_anchor: int = Field(3, ge=1, le=100)
    sightlines: int = Field(32000, ge=16)
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if 4 * self.fine_cells <= self.cells:
            raise ValueError("fine_cells must be more than a quarter of cells, to be finer")
        if self.anchors > self.points:
            raise ValueError("there cannot be more anchors than points")
        return self

    @cached_property
    def design(self) -> dict[str, Array]:
        rng = np.random.default_rng(self.seed)
        whole, weak, lcdm = (
            _hypercube(size, rng) for size in (self.points, self.weak_points, self.lcdm_points)
        )
        lowest, highest = DESIGN_BOX["k_peak"]
        weak["k_peak"] = lowest * (highest / lowest) ** (
            (weak["k_peak"] - lowest) / (highest - lowest)
        )
        weak["f"] *= _WEAK_F
        lcdm["f"] *= 0
        return concatenate([whole, weak, lcdm])

    @cached_property
    def main_runs(self) -> list[Settings]:
        return [self._settings(point_at(self.design, i)) for i in range(len(self.design["f"]))]

    @cached_property
    def anchor_runs(self) -> list[Settings]:
        """The baseline, then points of the first hypercube from hot gas to cold."""
        by_heat = np.argsort(-self.design["H_A"][: self.points])
        ranks = np.linspace(0, self.points, 2 * self.anchors - 1)[1::2].astype(int)
        baseline = self.main_runs[0].with_(feature=None, cosmology={}, heating={})
        return [baseline, *(self.main_runs[i] for i in by_heat[ranks])]

    def resolution_pair(self, run: Settings, part: int = 4) -> Pair:
        """In `1/part` of the box: the fine resolution, over the run's own."""
        small = run.with_(box_hmpc=BOX_HMPC / part)
        return small.with_(cells=4 * self.fine_cells // part), small.with_(cells=self.cells // part)

    def convergence_pair(self, run: Settings) -> Pair:
        """Twice the fine resolution, over it."""
        small = run.with_(box_hmpc=BOX_HMPC / 8)
        return small.with_(cells=self.fine_cells), small.with_(cells=self.fine_cells // 2)

    def seed_pairs(self, anchor: int) -> list[Pair]:
        """Seeds that no other anchor has, over the suite's."""
        run = self.anchor_runs[anchor].with_(cells=self.seed_cells)
        first = self.seed + 1 + anchor * self.seeds_per_anchor
        return [(run.with_(seed=first + i), run) for i in range(self.seeds_per_anchor)]

    def box_pairs(self) -> list[Pair]:
        """The baseline in twice the box with other seeds, over the suite's box and seed."""
        return [
            (other.with_(box_hmpc=2 * BOX_HMPC, cells=2 * self.seed_cells), own)
            for other, own in self.seed_pairs(0)
        ]

    def all_runs(self) -> list[Settings]:
        runs = [each for run in self.main_runs for each in (run, *self.resolution_pair(run))]
        for anchor, run in enumerate(self.anchor_runs):
            pairs = [self.resolution_pair(run), self.resolution_pair(run, 2)]
            pairs += [self.convergence_pair(run), *self.seed_pairs(anchor)]
            runs += [each for pair in pairs for each in pair]
        runs += [large for large, _ in self.box_pairs()]
        return list({run.key: run for run in runs}.values())

    def _settings(self, point: dict[str, float]) -> Settings:
        def part(*names: str) -> dict[str, float]:
            return {name: point[name] for name in names}

        return Settings.parse(
            {
                **self.model_dump(include={"cells", "seed", "sightlines"}),
                "box_hmpc": BOX_HMPC,
                "feature": {"model": "dao", **part("f", "k_peak", "A")},
                "cosmology": part("n_s", "A_s", "xi"),
                "heating": part("H_A", "H_S", "z_rei", "T_rei"),
            }
        )


def _hypercube(size: int, rng: np.random.Generator) -> dict[str, Array]:
    spread = "random-cd" if size > 2 else None
    unit = qmc.LatinHypercube(len(DESIGN_BOX), optimization=spread, rng=rng).random(size)
    return {
        name: lower + (upper - lower) * column
        for (name, (lower, upper)), column in zip(DESIGN_BOX.items(), unit.T, strict=True)
    }
