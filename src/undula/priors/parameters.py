"""Named parameters, and what a prior on them must offer."""

from dataclasses import dataclass
from math import inf
from typing import Protocol

import numpy as np

from undula.arrays import Array, Points


@dataclass(frozen=True)
class Parameter:
    """A number that a model takes.

    Attributes
    ----------
    name
        As users type it.
    label
        LaTeX without dollar signs, with the unit.
    baseline
        Its value when a user leaves it out. None if it must be given.
    lower, upper
        Where the model is defined, ends included. A prior may be narrower.
    """

    name: str
    label: str
    baseline: float | None = None
    lower: float = -inf
    upper: float = inf


class Prior(Protocol):
    """A density over some named parameters, in those parameters' own units."""

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        """Each parameter's name, in order, with the ends of its support, which may be infinite."""

    def sample(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        """Independent draws."""

    def log_density(self, points: Points) -> Array:
        """Minus infinity outside the support, never NaN. Other names in `points` are ignored."""
