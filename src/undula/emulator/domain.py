"""Where a suite has simulations, and so where its emulator may be asked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from undula.arrays import Array, Points, to_matrix
from undula.errors import UndulaError

THERMAL = {"T0": "T0", "gamma_gas": "gamma", "u0": "u0"}
"""The emulator's names for the thermal state, and the usual ones. A feature may have a gamma."""

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Domain:
    """One redshift's training range: a box, and the convex hull of the simulated thermal states.

    Attributes
    ----------
    box
        The ends of each input, included.
    thermal_states
        A row of T0, gamma and u0 for each simulation.
    """

    box: dict[str, Array]
    thermal_states: Array

    def in_hull(self, points: Points) -> Array:
        states = to_matrix(points, THERMAL) / self._scale
        return (states @ self._faces[:, :-1].T + self._faces[:, -1]).max(axis=1) <= _ROUNDING

    def check(self, points: Points, where: str) -> None:
        """Raise at a point outside. `where` names the redshift."""
        for name, (lower, upper) in self.box.items():
            slack = _ROUNDING * (upper - lower)
            inside = (points[name] >= lower - slack) & (points[name] <= upper + slack)
            if not inside.all():
                raise UndulaError(
                    f"{name} = {points[name][~inside][0]:g} is outside the emulator's training "
                    f"range {where}, {lower:g} to {upper:g}"
                )
        if not (inside := self.in_hull(points)).all():
            state = ", ".join(f"{name} = {points[name][~inside][0]:g}" for name in THERMAL)
            raise UndulaError(
                f"{state} {where} is outside the emulator's training range, the convex hull of "
                "the simulations' thermal states"
            )

    @cached_property
    def _scale(self) -> Array:
        return np.abs(self.thermal_states).max(axis=0)

    @cached_property
    def _faces(self) -> Array:
        try:
            return ConvexHull(self.thermal_states / self._scale).equations
        except QhullError:
            raise UndulaError("the suite's T0, gamma and u0 do not vary independently") from None
