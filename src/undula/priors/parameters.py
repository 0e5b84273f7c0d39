"""Named parameters, and what a prior on them must offer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np

from undula.arrays import Array, Points, batch_of_one
from undula.errors import UndulaError
from undula.registry import unknown

End: TypeAlias = Literal["lower", "upper"]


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
    unit
        In plain text, for tables.
    plain_end
        The end of its range towards which the feature vanishes, if there is one.
    """

    name: str
    label: str
    baseline: float | None = None
    lower: float = -inf
    upper: float = inf
    unit: str = ""
    plain_end: End | None = None


class Prior(Protocol):
    """A density over some named parameters, in those parameters' own units."""

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        """Each parameter's name, in order, with the ends of its support, which may be infinite."""

    def sample(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        """Independent draws."""

    def log_density(self, points: Points) -> Array:
        """Minus infinity outside the support, never NaN. Other names in `points` are ignored."""


def check_ranges(parameters: Iterable[Parameter], points: Points) -> None:
    """Raise at a value for which its model is not defined."""
    for parameter in parameters:
        values = points[parameter.name]
        inside = np.isfinite(values) & (values >= parameter.lower) & (values <= parameter.upper)
        if not inside.all():
            raise UndulaError(
                f"{parameter.name} = {values[~inside][0]:g} is outside its range, "
                f"{parameter.lower:g} to {parameter.upper:g}"
            )


def complete(parameters: Iterable[Parameter], given: Mapping[str, Any]) -> dict[str, Array]:
    """A checked batch of one point, with the baseline for whatever is not given."""
    known = {parameter.name: parameter for parameter in parameters}
    for name, value in given.items():
        if name not in known:
            raise unknown("parameter", name, known)
        if isinstance(value, bool) or not isinstance(value, Real):
            raise UndulaError(f"{name} must be a number, not {value!r}")
    values = {name: given.get(name, parameter.baseline) for name, parameter in known.items()}
    if missing := [name for name, value in values.items() if value is None]:
        raise UndulaError(f"a value is needed for {', '.join(missing)}")
    point = batch_of_one(values)
    check_ranges(known.values(), point)
    return point
