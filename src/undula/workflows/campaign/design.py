"""The ranges of a campaign's inputs, and the points with which it starts."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from pydantic import Field
from scipy.stats import qmc

from undula.arrays import Array, concatenate
from undula.emulator.inputs import has_own_emulator
from undula.errors import UndulaError
from undula.features.base import Feature
from undula.features.registry import parse_feature
from undula.options import Options
from undula.priors import joint
from undula.priors.distributions import Distribution, Fixed, Uniform
from undula.priors.options import PriorOptions, as_distributions
from undula.registry import unknown

Box: TypeAlias = dict[str, tuple[float, float]]
Spread: TypeAlias = dict[str, Distribution]

# The paper's ranges. Those of n_s and A_s reach five deviations of Planck's priors.
_COSMOLOGY = {"n_s": (0.9449, 0.9849), "A_s": (1.953e-9, 2.249e-9), "xi": (0.0, 0.5)}
HEATING = {"H_A": (0.05, 2.5), "H_S": (-1.0, 0.7), "z_rei": (6.0, 7.8), "T_rei": (1.5e4, 4e4)}
_WEAK_F = 0.4
_WIDE_RANGE = 50
_TAIL = 1e-4


class Shapes(Options):
    """`points` of another model, drawn from its `priors`. Those of one `family` are left out
    together when the any-shape emulator is validated.
    """

    family: str
    feature: dict[str, Any]
    points: int = Field(ge=1, le=5000)
    priors: dict[str, PriorOptions] = Field(default_factory=dict)

    def spread(self) -> Spread:
        return own_priors(parse_feature(self.feature), self.priors)


def own_priors(feature: Feature, priors: Mapping[str, PriorOptions]) -> Spread:
    known = joint.distributions(feature.prior()) | as_distributions(priors, feature.parameters)
    for name in (each.name for each in feature.parameters):
        if name not in known or np.isnan(known[name].lower):
            raise UndulaError(f"priors: {name} needs one of its own, to be simulated")
    return known


def design_spread(feature: Feature, priors: Mapping[str, PriorOptions], ranges: Box) -> Spread:
    """How each input is drawn: as the feature's prior and the paper have it, but for `ranges`."""
    names = [each.name for each in feature.parameters]
    if has_own_emulator(feature):
        spread = uniform(feature.prior().bounds)
    else:
        given = {name: PriorOptions(uniform=ranges[name]) for name in names if name in ranges}
        spread = own_priors(feature, given | {n: x for n, x in priors.items() if n in names})
    spread = with_ranges(spread | uniform(_COSMOLOGY | HEATING), ranges)
    if has_own_emulator(feature) and spread["f"].lower != 0:
        raise UndulaError("ranges.f must start at 0, which every fit is compared with")
    if sum(isinstance(spread[name], Fixed) for name in HEATING) > 1:
        raise UndulaError("ranges: T0, gamma and u0 need three of the heating inputs to vary")
    return spread


def with_ranges(spread: Spread, ranges: Mapping[str, tuple[float, float]]) -> Spread:
    for name, (lower, upper) in ranges.items():
        if name not in spread:
            raise unknown("input under ranges", name, spread)
        if lower > upper or (lower == upper and name not in HEATING):
            raise UndulaError(f"ranges.{name}: {lower:g} must be below {upper:g}")
    return spread | uniform(ranges)


def uniform(box: Mapping[str, tuple[float, float]]) -> Spread:
    return {name: Uniform(a, b) if a < b else Fixed(a) for name, (a, b) in box.items()}


def design_box(spread: Spread) -> Box:
    """A prior without ends is cut far out in its tails."""

    def ends(shape: Distribution) -> tuple[float, float]:
        exact = np.array([shape.lower, shape.upper], float)
        tails = shape.quantile(np.array([_TAIL, 1 - _TAIL]))
        lower, upper = np.where(np.isfinite(exact), exact, tails).tolist()
        return lower, upper

    return {name: ends(shape) for name, shape in spread.items()}


def first_points(
    spread: Spread, sizes: tuple[int, int, int], has_f: bool, rng: np.random.Generator
) -> dict[str, Array]:
    """Three Latin hypercubes: over the whole box, at small f, and without the feature.

    In the second, an input that ranges over a factor of fifty or more is spread logarithmically.
    """
    whole, weak, lcdm = (hypercube(spread, size, rng) for size in sizes)
    if not has_f:
        featureless = np.repeat([0.0, 0.0, 1.0], sizes)
        return concatenate([whole, weak, lcdm]) | {"featureless": featureless}
    for name, (lower, upper) in design_box(spread).items():
        if name not in HEATING and upper >= _WIDE_RANGE * lower > 0:
            weak[name] = lower * (upper / lower) ** ((weak[name] - lower) / (upper - lower))
    weak["f"] *= _WEAK_F
    lcdm["f"] *= 0
    return concatenate([whole, weak, lcdm])


def hypercube(spread: Spread, size: int, rng: np.random.Generator) -> dict[str, Array]:
    even = "random-cd" if 2 < size <= 1000 else None
    unit = qmc.LatinHypercube(len(spread), optimization=even, rng=rng).random(size)
    return {
        name: spread[name].quantile(column) for name, column in zip(spread, unit.T, strict=True)
    }
