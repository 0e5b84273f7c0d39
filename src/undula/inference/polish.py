"""Many bounded local maximisations at once, without gradients."""

from collections.abc import Callable

import numpy as np

from undula.arrays import Array

Objective = Callable[[Array, Array], Array]
"""From points, and the number of the start that each belongs to, to values or minus infinity."""

_TRIAL_STEPS = 0.1 * 0.25 ** np.arange(7)
_TRIAL_DROP = 0.5
_LEARNING_RATE = 0.6


def polish(
    objective: Objective,
    starts: Array,
    box: Array,
    rng: np.random.Generator,
    *,
    tolerance: float = 1e-3,
    generations: int = 400,
) -> tuple[Array, Array]:
    """Each start's maximum within `box`, and the value there. Coordinates are of order one.

    This is the evolution strategy xNES (Glasmachers et al. 2010), with all the starts in one
    batch. It uses only ranks, so it can settle on an edge beyond which the objective is zero.
    """
    count, dimensions = starts.shape
    best, highest = starts.copy(), objective(starts, np.arange(count))
    means, shapes = starts.copy(), _first_shapes(objective, starts, highest)
    weights = _rank_weights(4 * dimensions + 4)
    active = np.arange(count)
    for _ in range(generations):
        white = rng.standard_normal((len(active), len(weights), dimensions))
        trials = means[active, None] + white @ shapes[active]
        inside = np.clip(trials, *box)
        values = _for_each(objective, inside, active)
        rows, winners = np.arange(len(active)), values.argmax(axis=1)
        better = values[rows, winners] > highest[active]
        best[active[better]] = inside[rows, winners][better]
        highest[active[better]] = values[rows, winners][better]
        # A trial beyond the box counts as its nearest point within, less a little for the distance.
        overshoot = np.sum((trials - inside) ** 2 / _variances(shapes[active]), axis=2)
        order = np.argsort(tolerance * overshoot - values, axis=1)
        means[active], shapes[active] = _adapted(
            means[active], shapes[active], white[rows[:, None], order], weights
        )
        middle = values[rows, order[:, len(weights) // 3]]
        active = active[middle < values[rows, winners] - tolerance]
        if not len(active):
            break
    return best, highest


def _adapted(means: Array, shapes: Array, ranked: Array, weights: Array) -> tuple[Array, Array]:
    """One step up the natural gradient. `ranked` holds the whitened trials, best first."""
    stretch = (ranked.mT * (weights - weights.mean())) @ ranked * _LEARNING_RATE / 2
    exponential = np.eye(means.shape[1]) + stretch + stretch @ stretch / 2
    return means + np.vecmat(weights @ ranked, shapes), exponential @ shapes


def _first_shapes(objective: Objective, starts: Array, values: Array) -> Array:
    """Along each axis, the longest trial step that loses little on at least one side."""
    count, dimensions = starts.shape
    steps = np.multiply.outer(np.outer(_TRIAL_STEPS, [1, -1]), np.eye(dimensions))
    tried = _for_each(objective, starts[:, None] + steps.reshape(-1, dimensions), np.arange(count))
    close = tried.reshape(count, *steps.shape[:3]) > values[:, None, None, None] - _TRIAL_DROP
    fine = np.logical_and.accumulate(np.flip(close.any(axis=2), axis=1), axis=1).sum(axis=1)
    return _TRIAL_STEPS[::-1][np.maximum(fine - 1, 0)][:, :, None] * np.eye(dimensions)


def _for_each(objective: Objective, trials: Array, starts: Array) -> Array:
    flat = trials.reshape(-1, trials.shape[2])
    return objective(flat, np.repeat(starts, trials.shape[1])).reshape(trials.shape[:2])


def _variances(shapes: Array) -> Array:
    return np.sum(shapes**2, axis=1, keepdims=True)


def _rank_weights(size: int) -> Array:
    weights = np.maximum(np.log(size / 2 + 1) - np.log(np.arange(1, size + 1)), 0)
    return weights / weights.sum()
