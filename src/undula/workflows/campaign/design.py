"""The ranges of a campaign's inputs, and the points with which it starts."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from scipy.stats import qmc

from undula.arrays import Array, concatenate
from undula.errors import UndulaError
from undula.features.base import Feature
from undula.registry import unknown

Box: TypeAlias = dict[str, tuple[float, float]]

# The paper's ranges. Those of n_s and A_s reach five deviations of Planck's priors.
_COSMOLOGY = {"n_s": (0.9449, 0.9849), "A_s": (1.953e-9, 2.249e-9), "xi": (0.0, 0.5)}
HEATING = {"H_A": (0.05, 2.5), "H_S": (-1.0, 0.7), "z_rei": (6.0, 7.8), "T_rei": (1.5e4, 4e4)}
_WEAK_F = 0.4
_WIDE_RANGE = 50


def design_box(feature: Feature, ranges: Mapping[str, tuple[float, float]]) -> Box:
    """The feature's prior and the paper's ranges, but for those that the user gives."""
    box = feature.prior().bounds | _COSMOLOGY | HEATING
    for name, (lower, upper) in ranges.items():
        if name not in box:
            raise unknown("input under ranges", name, box)
        if lower > upper or (lower == upper and name not in HEATING):
            raise UndulaError(f"ranges.{name}: {lower:g} must be below {upper:g}")
    box = {
        name: (float(lower), float(upper)) for name, (lower, upper) in (box | {**ranges}).items()
    }
    if box["f"][0] != 0:
        raise UndulaError("ranges.f must start at 0, which every fit is compared with")
    if sum(box[name][0] == box[name][1] for name in HEATING) > 1:
        raise UndulaError("ranges: T0, gamma and u0 need three of the heating inputs to vary")
    return box


def first_points(
    box: Box, points: int, weak_points: int, lcdm_points: int, rng: np.random.Generator
) -> dict[str, Array]:
    """Three Latin hypercubes: over the whole box, at small f, and at f = 0.

    In the second, an input that ranges over a factor of fifty or more is spread logarithmically.
    """
    whole, weak, lcdm = (hypercube(box, size, rng) for size in (points, weak_points, lcdm_points))
    for name, (lower, upper) in box.items():
        if name not in HEATING and upper >= _WIDE_RANGE * lower > 0:
            weak[name] = lower * (upper / lower) ** ((weak[name] - lower) / (upper - lower))
    weak["f"] *= _WEAK_F
    lcdm["f"] *= 0
    return concatenate([whole, weak, lcdm])


def hypercube(box: Box, size: int, rng: np.random.Generator) -> dict[str, Array]:
    spread = "random-cd" if 2 < size <= 1000 else None
    unit = qmc.LatinHypercube(len(box), optimization=spread, rng=rng).random(size)
    return {
        name: lower + (upper - lower) * column
        for (name, (lower, upper)), column in zip(box.items(), unit.T, strict=True)
    }
