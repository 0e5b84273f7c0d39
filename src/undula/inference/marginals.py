"""One parameter's posterior in a few numbers."""

from collections.abc import Callable
from itertools import pairwise
from math import inf
from typing import Any

import numpy as np

from undula.arrays import Array
from undula.priors.parameters import End

_BINS = 20
_FEWEST = 200
# A Gaussian's density at the ends of its 95% interval, over its peak. GetDist uses the same.
_OPEN_END = 0.146
# A posterior that reaches both ends must be this much lower at one, for a limit to be quoted.
_TILT = 2 / 3


def describe(
    values: Array,
    weights: Array,
    support: tuple[float, float] = (-inf, inf),
    flattened: Callable[[Array], Array] = np.asarray,
    open_end: End | None = None,
) -> dict[str, Any]:
    """Mean, standard deviation, median and 95% limits.

    The limits have equal tails. If the posterior runs into an end of the prior's `support`, that
    side is None and the other holds the whole 5%. A flat posterior has no limit on either side.
    Both are judged where the prior is flat, which is in `flattened` values.

    An `open_end` has no limit, whatever the posterior's shape.
    """
    mean = np.average(values, weights=weights)

    def quantile(share: float) -> float:
        return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))

    ends = flattened(np.array(support))
    open_below, open_above = _open_ends(flattened(values), weights, ends)
    open_below, open_above = open_below or open_end == "lower", open_above or open_end == "upper"
    tail = 0.05 if open_below or open_above else 0.025
    return {
        "mean": float(mean),
        "std": float(np.sqrt(np.average((values - mean) ** 2, weights=weights))),
        "median": quantile(0.5),
        "lower95": None if open_below else quantile(tail),
        "upper95": None if open_above else quantile(1 - tail),
    }


def upper_limits_by(values: Array, by: Array, weights: Array, edges: Array) -> Array:
    """Rows of two ends of `by`, and the 95% upper limit on `values` between them.

    A bin with too few draws for that is left out.
    """
    rows = []
    for lower, upper in pairwise(edges):
        inside = (by >= lower) & (by <= upper)
        if inside.any() and weights[inside].sum() ** 2 >= _FEWEST * np.sum(weights[inside] ** 2):
            limit = np.quantile(
                values[inside], 0.95, weights=weights[inside], method="inverted_cdf"
            )
            rows.append((lower, upper, limit))
    return np.reshape(rows, (-1, 3))


def _open_ends(values: Array, weights: Array, support: Array) -> tuple[bool, bool]:
    span = np.quantile(values, [0.001, 0.999], weights=weights, method="inverted_cdf")
    reaches = np.abs(span - support) < np.ptp(span) / _BINS
    if not reaches.any():
        return False, False
    density = np.histogram(values, _BINS, range=tuple(span), weights=weights)[0]
    below, above = reaches * density[[0, -1]] / density.max()
    open_below = bool(below > max(_OPEN_END, _TILT * above))
    open_above = bool(above > max(_OPEN_END, _TILT * below))
    return open_below, open_above
