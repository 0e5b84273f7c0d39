"""How far a set of equally weighted points can be reweighted."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from undula.arrays import Array


def next_power(log_weights: Array, power: float, kept_share: float) -> float:
    """The highest, up to one, to which a step from `power` keeps that share of effective points."""
    possible = log_weights[log_weights > -np.inf]

    def excess(log_step: float) -> float:
        weights = softmax(np.exp(log_step) * possible)
        return float(1 / (len(possible) * weights @ weights) - kept_share)

    rest = np.log(1 - power)
    if excess(rest) >= 0:
        return 1.0
    return power + float(np.exp(brentq(excess, -700, rest, xtol=1e-3)))
