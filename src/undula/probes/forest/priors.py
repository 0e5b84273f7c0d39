"""The parameters that the forest adds, and their priors in Yuan et al. 2026."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from undula.arrays import Array, Points
from undula.emulator.domain import THERMAL, Domain
from undula.priors.distributions import Distribution, Normal, Uniform
from undula.priors.joint import Constrained, Independent
from undula.priors.parameters import Parameter, Prior
from undula.probes.forest import patchy

# Planck 2018.
_N_S, _A_S = Normal(0.9649, 0.004), Normal(2.101e-9, 2.962e-11)
_XI = Uniform(0, 0.5)
# Between these redshifts the values are interpolated, and beyond them they stay.
_REDSHIFTS = (4.2, 4.6, 5.0)
_T0, _T0_DEVIATION = (8673, 7651, 8022), 3000
# Boera et al. 2019. Only a baseline: within the hull, the prior on u0 is flat.
_U0 = (7.29, 7.10, 4.57)
_GAMMA = Normal(1.2, 0.2)
_TAU0 = Normal(1, 0.05, 0.75, 1.25)
_NOISE = Uniform(0, 3)
_UNITS = {"T0": "K", "u0": "eV/m_p"}
_LARGEST_JUMP = {"T0": 5000.0, "u0": 10.0}

_Row = tuple[Parameter, Distribution]


def at(name: str, z: float) -> str:
    """Such as "T0_z4.2", "T0_z5.0" or "T0_z4.25"."""
    return f"{name}_z{round(float(z), 6)}"


def thermal_state(points: Points, z: float) -> dict[str, Array]:
    """By the emulator's names."""
    return {own: points[at(usual, z)] for own, usual in THERMAL.items()}


@dataclass(frozen=True)
class Nuisances:
    """The cosmology, and the gas at each redshift, within an emulator's training range.

    `decided` names those that another part of the model supplies. A redshift between two of the
    emulator's has both in `domains`, the nearer first.
    """

    domains: Mapping[float, Sequence[Domain]]
    noise: bool
    patchy: bool = False
    decided: Collection[str] = ()

    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(parameter for parameter, _ in self._table())

    def prior(self) -> Prior:
        shapes = {p.name: shape.truncated(p.lower, p.upper) for p, shape in self._table()}
        return Constrained(Independent(shapes), self.is_physical)

    def is_physical(self, points: Points) -> Array:
        """Within each redshift's hull, and with no large jump from one redshift to the next."""
        in_hulls = [
            domain.in_hull(thermal_state(points, z))
            for z, domains in self.domains.items()
            for domain in domains
        ]
        small_jumps = [
            np.abs(points[at(name, z)] - points[at(name, next_z)]) <= largest
            for z, next_z in pairwise(self.domains)
            for name, largest in _LARGEST_JUMP.items()
        ]
        return np.all([*in_hulls, *small_jumps], axis=0)

    def _table(self) -> Sequence[_Row]:
        box = next(iter(self.domains.values()))[0].box
        rows: list[_Row] = [
            (Parameter("n_s", "n_s", _N_S.mean, *box["n_s"]), _N_S),
            (Parameter("A_s", "A_s", _A_S.mean, *box["A_s"]), _A_S),
            (Parameter("xi", r"\xi", 0.0, *box["xi"]), _XI),
        ]
        if self.patchy:
            ends = patchy.END_REDSHIFTS
            rows.append((Parameter("z_R", r"z_{\rm R}", sum(ends) / 2, *ends), Uniform(*ends)))
        rows += [row for z in self.domains for row in self._gas(z)]
        return [row for row in rows if row[0].name not in self.decided]

    def _gas(self, z: float) -> list[_Row]:
        trained = {usual: self.domains[z][0].box[own] for own, usual in THERMAL.items()}
        T0, u0 = (float(np.interp(z, _REDSHIFTS, values)) for values in (_T0, _U0))

        def row(name: str, label: str, baseline: float, shape: Distribution) -> _Row:
            lower, upper = trained.get(name, (shape.lower, shape.upper))
            label = label.replace("#", f"({round(float(z), 6)})")
            return Parameter(
                at(name, z), label, baseline, lower, upper, _UNITS.get(name, "")
            ), shape

        return [
            row("T0", r"T_0#\,[{\rm K}]", T0, Normal(T0, _T0_DEVIATION)),
            row("gamma", r"\gamma#", _GAMMA.mean, _GAMMA),
            row("u0", r"u_0#\,[{\rm eV}/m_p]", u0, Uniform(*trained["u0"])),
            row("tau0", r"\tau_0#", _TAU0.mean, _TAU0),
            *([row("a_n", "a_n#", 0.0, _NOISE)] if self.noise else []),
        ]
