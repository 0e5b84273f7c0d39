"""T = T₀ Δ^(γ − 1), from the median temperatures at two densities."""

import numpy as np

from undula.arrays import Array
from undula.errors import UndulaError
from undula.simulation.snapshot import Snapshot

_LOW_DENSITY = 10**-0.5
_HALF_BIN = 10**0.025
_FEWEST_IN_BIN = 5
_MOST_PLANES = 64


def thermal_state(snapshot: Snapshot) -> tuple[float, float]:
    """T₀ in kelvin and γ, from evenly spaced planes of cells."""
    stride = -(-snapshot.settings.cells // _MOST_PLANES)
    density, energy = (snapshot.gas[field, ::stride].ravel() for field in (0, 4))
    return temperature_density_relation(density, snapshot.temperature_k(density, energy))


def temperature_density_relation(overdensity: Array, temperature: Array) -> tuple[float, float]:
    """T₀ and γ, by the medians at log₁₀ Δ = 0 and −0.5.

    If so few voids are that empty, the emptiest thousandth of the gas takes their place.
    """
    rank = max(len(overdensity) // 1000, _FEWEST_IN_BIN)
    low = _LOW_DENSITY
    if np.count_nonzero(overdensity < low) < rank:
        low = float(np.partition(overdensity, rank)[rank])
    points = []
    for centre in (low, 1):
        near = (overdensity > centre / _HALF_BIN) & (overdensity < centre * _HALF_BIN)
        if near.sum() < _FEWEST_IN_BIN or low > 1 / _HALF_BIN**2:
            raise UndulaError(f"too little gas near Δ = {centre:.2f} to measure T₀ and γ")
        points.append(np.log([np.median(overdensity[near]), np.median(temperature[near])]))
    (ln_low, ln_cold), (ln_mean, ln_warm) = np.array(points, float)
    slope = (ln_warm - ln_cold) / (ln_mean - ln_low)
    return float(np.exp(ln_warm - slope * ln_mean)), float(1 + slope)
