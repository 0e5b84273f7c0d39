"""Where to simulate next, and when to stop."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from undula.arrays import Array, Points

STATISTICS = ("mean", "68% limits", "95% limits")
_QUANTILES = ndtr([-1, 1, -1.96, 1.96])
_QUIET_ROUNDS, _QUIET_GROWTH = 2, 1.3


class Uncertainty(NamedTuple):
    """What a Gaussian process does not yet know.

    Attributes
    ----------
    with_posterior
        The covariance between draws from the posterior, in rows, and the candidates.
    among
        The covariance between the candidates.
    noise
        The variance of a simulation at each candidate, about the process.
    """

    with_posterior: Array
    among: Array
    noise: Array


def choose_batch(processes: Sequence[Uncertainty], size: int) -> list[int]:
    """The candidates that remove the most variance, averaged over the posterior.

    Like the acquisition of Rogers et al. 2019, this favours points that are both probable and
    uncertain, but it has no weight to tune. Each choice counts as simulated before the next is
    made, which needs no result and spreads the batch out.
    """
    chosen: list[int] = []
    for _ in range(size):
        gain = np.sum([_gain(each) for each in processes], axis=0)
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
        processes = [_after(each, chosen[-1]) for each in processes]
    return chosen


def _gain(process: Uncertainty) -> Array:
    return np.mean(process.with_posterior**2, axis=0) / (np.diag(process.among) + process.noise)


def _after(process: Uncertainty, simulated: int) -> Uncertainty:
    with_posterior, among, noise = process
    pull = among[simulated] / (among[simulated, simulated] + noise[simulated])
    with_posterior, among = (x - np.outer(x[:, simulated], pull) for x in (with_posterior, among))
    return Uncertainty(with_posterior, among, noise)


def landmarks(points: Points, weights: Array) -> dict[str, list[float]]:
    """Each parameter's standard deviation, mean, and central 68% and 95% limits."""
    found = {}
    for name, values in points.items():
        limits = np.quantile(values, _QUANTILES, weights=weights, method="inverted_cdf")
        deviation = np.sqrt(np.cov(values, aweights=weights))
        found[name] = [float(x) for x in (deviation, np.average(values, weights=weights), *limits)]
    return found


def shifts(history: Sequence[Mapping[str, Sequence[float]]]) -> Array:
    """How far `STATISTICS` moved, in standard deviations. Shape (steps, parameters, 3)."""
    table = np.array([[each[name] for name in history[0]] for each in history])
    moved = np.abs(np.diff(table[..., 1:], axis=0)) / table[1:, :, :1]
    return np.maximum(moved[..., [0, 1, 3]], moved[..., [0, 2, 4]])


def has_settled(
    history: Sequence[Mapping[str, Sequence[float]]], sizes: Sequence[int], tolerance: float
) -> bool:
    """The rule of Yuan et al. 2026, Figure 9. `sizes` counts each posterior's simulations.

    A small batch moves little, however far there is to go. So the last posterior must agree
    with all those since the suite was much smaller.
    """
    small = [
        i for i, size in enumerate(sizes[:-_QUIET_ROUNDS]) if _QUIET_GROWTH * size <= sizes[-1]
    ]
    return bool(small) and all(
        shifts([earlier, history[-1]]).max() < tolerance for earlier in history[small[-1] : -1]
    )
