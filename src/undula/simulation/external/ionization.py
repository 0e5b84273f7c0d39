"""Neutral fractions for a snapshot that holds none."""

import numpy as np
from scipy.ndimage import map_coordinates

from undula.arrays import Array
from undula.errors import UndulaError
from undula.simulation.thermal.equilibrium import TEMPERATURES, Radiation, balance
from undula.simulation.thermal.ultraviolet import published_rates

_DENSITIES_CM3 = np.geomspace(1e-10, 1e4, 141)
_WEAKEST_IONIZING_RATE = 1e-15


def equilibrium_neutral_fraction(table: str, z: float, density: Array, temperature: Array) -> Array:
    """n_HI / n_H of optically thin gas, at n_H in cm⁻³ and T in kelvin."""
    radiation = Radiation(*published_rates(table, z))
    if radiation.ionization[0] < _WEAKEST_IONIZING_RATE:
        raise UndulaError(f"the UV background {table} has not ionized the gas by z = {z:g}")
    neutral = np.log(balance(_DENSITIES_CM3, radiation, z).neutral_fraction)
    place = [
        np.interp(np.log(values), np.log(nodes), np.arange(len(nodes)))
        for values, nodes in ((density, _DENSITIES_CM3), (temperature, TEMPERATURES))
    ]
    return np.exp(map_coordinates(neutral, place, np.float32, order=1, mode="nearest"))
