"""Collision coefficients of hydrogen and helium.

Each is a row of three, for the steps HI ↔ HII, HeI ↔ HeII and HeII ↔ HeIII, on a last axis.
"""

from typing import NamedTuple

import numpy as np

from undula.arrays import Array
from undula.simulation.constants import BOLTZMANN, ELECTRON_VOLT

_IONIZATION_ENERGY = np.array([13.6, 24.6, 54.4]) * ELECTRON_VOLT


class AtomicRates(NamedTuple):
    """Rates in cm³/s. Losses, in erg cm³/s, are per electron and per lower or upper ion."""

    temperature: Array
    ionization: Array
    recombination: Array
    lower_loss: Array
    upper_loss: Array


def atomic_rates(temperature: Array) -> AtomicRates:
    T = temperature[:, None]
    ionization, radiative = _collisional_ionization(T), _radiative_recombination(T)
    # Dielectronic recombination of HeII: Aldrovandi & Péquignot 1973. It radiates 40.7 eV.
    dielectronic = T**-1.5 * np.exp(-4.7e5 / T) * (1 + 0.3 * np.exp(-9.4e4 / T)) * [0, 1.9e-3, 0]
    lower_loss = _IONIZATION_ENERGY * ionization + _excitation_loss(T)
    upper_loss = 0.75 * BOLTZMANN * T * radiative + 40.7 * ELECTRON_VOLT * dielectronic
    upper_loss += _free_free_loss(T)
    return AtomicRates(temperature, ionization, radiative + dielectronic, lower_loss, upper_loss)


def _radiative_recombination(T: Array) -> Array:
    """Case A, from Verner & Ferland 1996."""
    a, b = np.array([7.982e-11, 3.294e-11, 1.891e-10]), np.array([0.7480, 0.6910, 0.7524])
    low, high = np.sqrt(T / [3.148, 15.54, 9.370]), np.sqrt(T / [7.036e5, 3.676e7, 2.774e6])
    return a / (low * (1 + low) ** (1 - b) * (1 + high) ** (1 + b))


def _collisional_ionization(T: Array) -> Array:
    """Voronov 1997."""
    offset = np.array([0.232, 0.180, 0.265])
    u = _IONIZATION_ENERGY / (BOLTZMANN * T)
    shape = (1 + np.sqrt(u) * [0, 0, 1]) * u ** [0.39, 0.35, 0.25] / (u + offset)
    return [2.91e-8, 1.75e-8, 2.05e-9] * shape * np.exp(-u)


def _excitation_loss(T: Array) -> Array:
    """Cen 1992."""
    excited = np.exp(-np.array([118348.0, 0, 473638.0]) / T) / (1 + np.sqrt(T / 1e5))
    return [7.5e-19, 0, 5.54e-17] * T ** np.array([0, 0, -0.397]) * excited


def _free_free_loss(T: Array) -> Array:
    """Katz, Weinberg & Hernquist 1996."""
    gaunt = 1.1 + 0.34 * np.exp(-((5.5 - np.log10(T)) ** 2) / 3)
    return 1.42e-27 * gaunt * np.sqrt(T) * [1, 1, 4]
