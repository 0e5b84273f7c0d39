"""T = T₀ Δ^(γ − 1), from the median temperatures at two densities."""

import numpy as np

from undula.arrays import Array
from undula.errors import UndulaError
from undula.simulation.snapshot import Snapshot

_LOW_LOG_DENSITY = -0.5
_HALF_BIN_DEX = 0.025
_FEWEST_IN_BIN = 5
_MOST_PLANES = 64


def thermal_state(snapshot: Snapshot) -> tuple[float, float]:
    """T₀ in kelvin and γ, from evenly spaced planes of cells."""
    stride = -(-snapshot.settings.cells // _MOST_PLANES)
    density, energy = (snapshot.gas[field, ::stride].ravel() for field in (0, 4))
    return temperature_density_relation(density, snapshot.temperature_k(density, energy))


def temperature_density_relation(overdensity: Array, temperature: Array) -> tuple[float, float]:
    """T₀ and γ, by the medians at log₁₀ Δ = 0 and −0.5.

    Where a bin is nearly empty, as in a very smooth model, the nearest gas takes its place.
    """
    log_density, points = np.log10(overdensity), []
    fewest = max(len(overdensity) // 1000, _FEWEST_IN_BIN)
    for centre in (_LOW_LOG_DENSITY, 0):
        distance = np.abs(log_density - centre)
        near = distance <= max(_HALF_BIN_DEX, np.partition(distance, fewest)[fewest])
        points.append([np.median(log_density[near]), np.log10(np.median(temperature[near]))])
    (low, cold), (mean, warm) = np.array(points, float)
    if mean - low < 2 * _HALF_BIN_DEX:
        raise UndulaError("the gas is too uniform to measure γ")
    slope = (warm - cold) / (mean - low)
    return float(10 ** (warm - slope * mean)), float(1 + slope)
