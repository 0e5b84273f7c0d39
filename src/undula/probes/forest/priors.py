"""The parameters that the forest adds, and their priors in Yuan et al. 2026."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from undula.arrays import Array, Points
from undula.emulator.domain import THERMAL, Domain
from undula.priors.distributions import Distribution, Normal, Uniform
from undula.priors.joint import Constrained, Independent
from undula.priors.parameters import Parameter, Prior

# Planck 2018.
_N_S, _A_S = Normal(0.9649, 0.004), Normal(2.101e-9, 2.962e-11)
_XI = Uniform(0, 0.5)
_T0 = {5.0: Normal(8022, 3000), 4.6: Normal(7651, 3000), 4.2: Normal(8673, 3000)}
_GAMMA = Normal(1.2, 0.2)
_TAU0 = Normal(1, 0.05, 0.75, 1.25)
_NOISE = Uniform(0, 3)
# Boera et al. 2019. Only a baseline: within the hull, the prior on u0 is flat.
_U0 = {5.0: 4.57, 4.6: 7.10, 4.2: 7.29}
_UNITS = {"T0": "K", "u0": "eV/m_p"}
_LARGEST_JUMP = {"T0": 5000.0, "u0": 10.0}


def at(name: str, z: float) -> str:
    """Such as "T0_z4.2"."""
    return f"{name}_z{z:.1f}"


def thermal_state(points: Points, z: float) -> dict[str, Array]:
    """By the emulator's names."""
    return {own: points[at(usual, z)] for own, usual in THERMAL.items()}


@dataclass(frozen=True)
class Nuisances:
    """The cosmology, and the gas at each redshift, within an emulator's training range."""

    domains: Mapping[float, Domain]
    noise: bool

    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(parameter for parameter, _ in self._table())

    def prior(self) -> Prior:
        shapes = {p.name: shape.truncated(p.lower, p.upper) for p, shape in self._table()}
        return Constrained(Independent(shapes), self.is_physical)

    def is_physical(self, points: Points) -> Array:
        """Within each redshift's hull, and with no large jump from one redshift to the next."""
        in_hulls = [domain.in_hull(thermal_state(points, z)) for z, domain in self.domains.items()]
        small_jumps = [
            np.abs(points[at(name, z)] - points[at(name, next_z)]) <= largest
            for z, next_z in pairwise(self.domains)
            for name, largest in _LARGEST_JUMP.items()
        ]
        return np.all([*in_hulls, *small_jumps], axis=0)

    def _table(self) -> Sequence[tuple[Parameter, Distribution]]:
        box = next(iter(self.domains.values())).box
        cosmology: list[tuple[Parameter, Distribution]] = [
            (Parameter("n_s", "n_s", _N_S.mean, *box["n_s"]), _N_S),
            (Parameter("A_s", "A_s", _A_S.mean, *box["A_s"]), _A_S),
            (Parameter("xi", r"\xi", 0.0, *box["xi"]), _XI),
        ]
        return [*cosmology, *(row for z in self.domains for row in self._gas(z))]

    def _gas(self, z: float) -> list[tuple[Parameter, Distribution]]:
        trained = {usual: self.domains[z].box[own] for own, usual in THERMAL.items()}

        def row(
            name: str, label: str, baseline: float, shape: Distribution
        ) -> tuple[Parameter, Distribution]:
            ends = trained.get(name, (shape.lower, shape.upper))
            label = label.replace("#", f"({z:.1f})")
            return Parameter(
                at(name, z), label, baseline, ends[0], ends[1], unit=_UNITS.get(name, "")
            ), shape

        return [
            row("T0", r"T_0#\,[{\rm K}]", _T0[z].mean, _T0[z]),
            row("gamma", r"\gamma#", _GAMMA.mean, _GAMMA),
            row("u0", r"u_0#\,[{\rm eV}/m_p]", _U0[z], Uniform(*trained["u0"])),
            row("tau0", r"\tau_0#", _TAU0.mean, _TAU0),
            *([row("a_n", "a_n#", 0.0, _NOISE)] if self.noise else []),
        ]
