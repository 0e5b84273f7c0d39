"""The perturbativity prior, imposed on the nodes by maximum entropy (Handley & Millea 2019).

With y = log₁₀ max(|u|max, |s|max), the prior is π(ε) π₀(nodes) Beta(y | ε) / p₀(y), where p₀ is
the density that the base prior π₀ induces on y. So y follows the Beta law exactly.
"""

from dataclasses import dataclass
from functools import cache
from math import log
from pathlib import Path

import numpy as np

from undula.arrays import Array, Points, concatenate, select
from undula.errors import UndulaError
from undula.features.sound_speed.nodes import LOG10_SHALLOWEST, Nodes
from undula.features.sound_speed.profile import Profiles
from undula.files import cache as user_cache
from undula.priors.distributions import Uniform
from undula.priors.joint import Independent

SLOW_ROLL = Independent({"epsilon_1": Uniform(1e-4, 0.05), "epsilon_2": Uniform(-0.06, 0.06)})
BETA_ORDER = 5
_LOG_BETA_NORMALISATION = log(630)

_EDGES = np.linspace(LOG10_SHALLOWEST, 0, 81)
_CENTRES = (_EDGES[1:] + _EDGES[:-1]) / 2
_SMALLEST_PERTURBATIVE_SHARE = 0.01
_MATCHING_BIN = 0.02
_MOST_MATCHING_ROUNDS = 2000
# Each stratum caps the depths, so that the rare low values of y are drawn often enough.
_STRATA = ((0.0, 2**18), (-1.5, 2**16), (-2.25, 2**14), (-3.0, 2**14), (-3.5, 2**14))


@dataclass(frozen=True)
class MaximumEntropy:
    """A normalised prior on the nodes, l, ε₁ and ε₂."""

    nodes: Nodes

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        return self.nodes.bounds | SLOW_ROLL.bounds

    @property
    def sorted_groups(self) -> list[tuple[str, ...]]:
        """The nodes are alike, and numbered by falling τ."""
        return list(zip(self.nodes.taus, self.nodes.us, strict=True))

    def log_density(self, points: Points) -> Array:
        inside = self._within_bounds(points)
        kept = select({name: points[name] for name in self.bounds}, inside)
        profiles = self.nodes.profiles(kept)
        y, floor = strength(profiles), slow_roll_floor(kept)
        fraction = np.clip(1 - y / floor, 0, 1)
        with np.errstate(divide="ignore"):
            beta = (BETA_ORDER - 1) * np.log(fraction * (1 - fraction)) - np.log(-floor)
        log_density = np.full(len(inside), -np.inf)
        log_density[inside] = (
            SLOW_ROLL.log_density(kept)
            + self.nodes.log_density(profiles)
            + (beta + _LOG_BETA_NORMALISATION)
            - np.interp(y, _CENTRES, log_induced_density(self.nodes))
        )
        return log_density

    def sample(self, rng: np.random.Generator, size: int) -> dict[str, Array]:
        """Draw ε and y, and then nodes from the base prior that have this y."""
        _refuse_crowded(self.nodes)
        slow_roll = SLOW_ROLL.sample(rng, size)
        y = slow_roll_floor(slow_roll) * rng.beta(BETA_ORDER, BETA_ORDER, size)
        points = self._with_strength(y, rng) | slow_roll
        # The match is to within a narrow bin, which can cross the Beta law's lower end.
        outside = np.flatnonzero(self.log_density(points) == -np.inf)
        for name, values in (self.sample(rng, len(outside)) if len(outside) else {}).items():
            points[name][outside] = values
        return points

    def _with_strength(self, y: Array, rng: np.random.Generator) -> dict[str, Array]:
        wanted = np.floor(y / _MATCHING_BIN)
        waiting, served, batches = np.argsort(wanted, kind="stable"), [], []
        for _ in range(_MOST_MATCHING_ROUNDS):
            # No node is deeper than 10^y, so capping the depths leaves these bins' draws exact.
            cap = (wanted[waiting[-1]] + 1) * _MATCHING_BIN
            unit = rng.random((max(2 * len(waiting), 1000), 2 * self.nodes.count + 1))
            profiles = self.nodes.from_unit(unit, cap)
            asked, offered = _pair_equals(wanted[waiting], strength(profiles) // _MATCHING_BIN)
            served.append(waiting[asked])
            batches.append(self.nodes.points(profiles[offered]))
            waiting = np.delete(waiting, asked)
            if not len(waiting):
                return select(concatenate(batches), np.argsort(np.concatenate(served)))
        raise UndulaError("the base prior on the nodes almost never meets the perturbativity prior")

    def _within_bounds(self, points: Points) -> Array:
        inside = np.ones(len(points["l"]), dtype=bool)
        for name, (lower, upper) in self.bounds.items():
            inside &= (points[name] >= lower) & (points[name] <= upper)
        for later, earlier in zip(self.nodes.taus, self.nodes.taus[1:], strict=False):
            inside &= points[later] > points[earlier]
        return inside


def strength(profiles: Profiles) -> Array:
    """y = log₁₀ max(|u|max, |s|max). It is 1 for any profile that is not perturbative."""
    extremes = profiles.extremes()
    return np.log10(np.where(extremes.perturbative, np.maximum(extremes.u_max, extremes.s_max), 10))


def slow_roll_floor(points: Points) -> Array:
    """The least y: the feature must exceed the slow-roll corrections that it neglects."""
    return np.log10(np.maximum(points["epsilon_1"], np.abs(points["epsilon_2"])))


@cache
def log_induced_density(nodes: Nodes) -> Array:
    """ln p₀ at the bins' centres, from quasi-random draws. It counts the excluded ones too."""

    def write(path: Path) -> None:
        np.savetxt(path, np.log(_induced_density(nodes)))

    return np.loadtxt(user_cache.cached(f"priors/{nodes.count}-{nodes.name}-v1.txt", write))


def _induced_density(nodes: Nodes) -> Array:
    from scipy.stats.qmc import Sobol

    _refuse_crowded(nodes)
    density = np.zeros(len(_CENTRES))
    for cap, draws in _STRATA:
        unit = Sobol(2 * nodes.count + 1, rng=0).random(draws)
        counts, _ = np.histogram(strength(nodes.from_unit(unit, cap)), _EDGES)
        share = (1 - cap / LOG10_SHALLOWEST) ** nodes.count
        # Half a count keeps the density finite where no draw fell.
        estimate = share * np.maximum(counts, 0.5) / (draws * np.diff(_EDGES))
        density = np.where(cap > _CENTRES, estimate, density)
    return density


@cache
def _refuse_crowded(nodes: Nodes) -> None:
    """Among many nodes, some are nearly always close enough to overshoot."""
    unit = np.random.default_rng(0).random((4000, 2 * nodes.count + 1))
    if np.mean(strength(nodes.from_unit(unit)) < 0) < _SMALLEST_PERTURBATIVE_SHARE:
        raise UndulaError(
            f"with {nodes.count} nodes under {_SMALLEST_PERTURBATIVE_SHARE:.0%} of the base prior "
            "is perturbative, too little to build the maximum-entropy prior on: use fewer"
        )


def _pair_equals(ascending: Array, offers: Array) -> tuple[Array, Array]:
    """Indices that pair entries of `ascending` with equal offers, each offer used once."""
    order = np.argsort(offers, kind="stable")
    rank = np.arange(len(ascending)) - np.searchsorted(ascending, ascending)
    slot = np.searchsorted(offers[order], ascending) + rank
    matched = slot < np.searchsorted(offers[order], ascending, side="right")
    return np.flatnonzero(matched), order[slot[matched]]
