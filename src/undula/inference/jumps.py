"""An emcee move that offers each walker several independent draws in turn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import emcee
import numpy as np
from scipy.special import softmax

from undula import progress
from undula.arrays import Array
from undula.errors import UndulaError
from undula.inference.mixture import Mixture
from undula.inference.reweighting import next_power

_OFFERS = 8
_COMPONENTS = 8
_DRAWS_PER_PARAMETER = 900
_EFFECTIVE_SHARE = 0.15
_MOST_ROUNDS, _FINAL_ROUNDS = 14, 3
_RELEARNED_FROM = 12_000


@dataclass(frozen=True)
class Jumps(emcee.moves.Move):
    """Metropolis–Hastings, from a `mixture` that is cut to the points that the prior `allows`.

    No offer depends on where a walker is, so the likelihood takes them all in one batch. The
    cut only changes the mixture's normalisation, which cancels.
    """

    mixture: Mixture
    allows: Callable[[Array], Array]

    def propose(self, model: Any, state: emcee.State) -> tuple[emcee.State, Array]:
        walkers = len(state.coords)
        offers = self.draw(model.random, _OFFERS * walkers)
        coordinates = np.vstack([state.coords, offers])
        log_density = np.append(state.log_prob, model.compute_log_prob_fn(offers)[0])
        log_weight = log_density - self.mixture.log_density(coordinates)
        current, *rounds = np.arange(len(coordinates)).reshape(-1, walkers)
        for offered in rounds:
            luck = model.random.standard_exponential(walkers)
            current = np.where(log_weight[offered] + luck > log_weight[current], offered, current)
        moved = current >= walkers
        new = emcee.State(coordinates[current], log_prob=log_density[current])
        return self.update(state, new, moved), moved

    def relearned(self, visited: Array, rng: np.random.Generator) -> "Jumps":
        """With components for the places that walkers visited, the more the rarer they were."""
        visited = rng.choice(visited, _RELEARNED_FROM)
        rarity = -self.mixture.log_density(visited)
        weights = np.where(rarity > np.quantile(rarity, 0.95), 4.0, 1.0)
        return Jumps(Mixture.fit(visited, weights, 2 * _COMPONENTS, rng), self.allows)

    def draw(self, random: np.random.RandomState, size: int) -> Array:
        kept: list[Array] = []
        while sum(map(len, kept)) < size:
            drawn = self.mixture.sample(random, size)
            kept.append(drawn[self.allows(drawn)])
        return np.vstack(kept)[:size]


def learn_jumps(
    log_posterior: Callable[[Array], Array],
    allows: Callable[[Array], Array],
    prior_draws: Callable[[int], Array],
    walkers: int,
    rng: np.random.Generator,
) -> tuple[Jumps, Array]:
    """Jumps that resemble the posterior, and walkers within it, by adaptive importance sampling.

    Each round refits the mixture to its own weighted draws, and only as far towards the
    posterior as leaves enough of them with weight.
    """
    size = max(_DRAWS_PER_PARAMETER * prior_draws(1).shape[1], 4000, 10 * walkers)
    draws, weights, arrived = prior_draws(size), np.ones(size), 0
    random = np.random.RandomState(rng.integers(2**32))
    with progress.task("Learning the posterior's shape"):
        for _ in range(_MOST_ROUNDS):
            jumps = Jumps(Mixture.fit(draws, weights, _COMPONENTS, rng), allows)
            if arrived == _FINAL_ROUNDS:
                break
            draws = jumps.draw(random, size)
            weights, whole = _tempered(log_posterior(draws) - jumps.mixture.log_density(draws))
            arrived += whole
    return jumps, rng.choice(draws, walkers, replace=False, p=weights)


def _tempered(log_weights: Array) -> tuple[Array, bool]:
    """The highest power of the weights, up to one, that is not too uneven. Is it one?"""
    if not np.isfinite(log_weights).any():
        raise UndulaError("the likelihood is zero wherever it was tried")
    power = next_power(log_weights, 0, _EFFECTIVE_SHARE)
    return softmax(power * log_weights), power == 1
