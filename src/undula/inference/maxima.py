"""Maxima of the likelihood and of the posterior, within the prior's support."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import differential_evolution

from undula.arrays import Array, Points, concatenate, from_matrix, select, to_matrix
from undula.errors import UndulaError
from undula.inference.target import Target

_MOST_CANDIDATES = 4000
_MEMBERS_PER_PARAMETER = 6
_MOST_GENERATIONS = 5000
_LOG_DENSITY_SPREAD = 1e-3
_WIDE_SEARCHES, _DRAWS, _NEAR = 2, 3000, 0.15


def maximize(
    target: Target, candidates: Points, rng: np.random.Generator, *, posterior: bool = False
) -> dict[str, Array]:
    """The maximum of the likelihood, or of the posterior, as a batch of one point.

    Differential evolution starts from the best `candidates`. It calls the likelihood in batches,
    needs no gradient, and is not troubled by a maximum on the edge of a hull.
    """

    def loss(columns: Array) -> Array:
        log_prior, log_likelihood = target.log_densities(from_matrix(columns.T, target.names))
        return -(log_likelihood + log_prior if posterior else log_likelihood)

    target.require_free()
    count = len(candidates[target.names[0]])
    pool = to_matrix(select(candidates, rng.permutation(count)[:_MOST_CANDIDATES]), target.names)
    pool = np.unique(pool, axis=0)
    members = max(_MEMBERS_PER_PARAMETER * len(target.names), 40)
    result = differential_evolution(
        loss,
        _search_box(target, pool),
        init=pool[np.argsort(loss(pool.T))[:members]],
        strategy="randtobest1bin",
        recombination=0.9,
        maxiter=_MOST_GENERATIONS,
        tol=0,
        atol=_LOG_DENSITY_SPREAD,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=rng,
    )
    if not result.success:
        raise UndulaError(f"no maximum was reached in {_MOST_GENERATIONS} generations")
    return from_matrix(result.x[None], target.names)


def highest(target: Target, candidates: Points, rng: np.random.Generator) -> dict[str, Array]:
    """The likelihood's maximum, from several searches.

    It may lie where a prior leaves the posterior no weight, and one search can end at a lesser one.
    """
    starts = [candidates, *(target.prior.sample(rng, _DRAWS) for _ in range(_WIDE_SEARCHES))]
    return improved(target, [maximize(target, each, rng) for each in starts], rng)


def improved(target: Target, fits: Sequence[Points], rng: np.random.Generator) -> dict[str, Array]:
    """The best of `fits`, and of one more search that starts from their parameters, shuffled."""
    found, draws = concatenate(fits), target.prior.sample(rng, _DRAWS)
    shuffled = {name: rng.choice(found[name], _DRAWS) for name in draws}
    starts = {name: x + _NEAR * (draws[name] - x) for name, x in shuffled.items()}
    found = concatenate([found, maximize(target, starts, rng)])
    return select(found, [int(target.log_densities(found)[1].argmax())])


def _search_box(target: Target, pool: Array) -> Array:
    """The prior's bounds, with an infinite one brought in to far beyond the candidates."""
    bounds = np.array(list(target.prior.bounds.values()))
    reach = 10 * np.ptp(pool, axis=0)
    far = np.column_stack([pool.min(axis=0) - reach, pool.max(axis=0) + reach])
    return np.where(np.isfinite(bounds), bounds, far)
