"""What T₀, γ and u₀ leave unsaid about a thermal history.

Early heat smooths the gas and late heat does not, yet u₀ counts both. So two simulations with one
thermal state differ by several per cent, unless the emulator also knows when each was reionized.
"""

import numpy as np

from undula.arrays import Array
from undula.emulator.inputs import pairs
from undula.emulator.training_set import TrainingSet
from undula.simulation.thermal.ultraviolet import Heating

_HEATING = Heating.model_fields.keys() - {"table"}
_FEWEST = 60


def of(suite: TrainingSet, i: int) -> Array:
    """Each simulation's, at redshift `i`."""
    if len(suite.T0) < _FEWEST or not all(np.ptp(suite.design.get(x, 0)) for x in _HEATING):
        return np.zeros(len(suite.T0))
    return suite.design["z_rei"] - usual_z_rei(suite, i, suite.thermal_states[:, i])


def usual_z_rei(suite: TrainingSet, i: int, states: Array) -> Array:
    """A quadratic through the suite, at rows of T₀, γ and u₀."""
    fit = np.linalg.lstsq(_quadratic(suite.thermal_states[:, i]), suite.design["z_rei"])[0]
    return _quadratic(states) @ fit


def _quadratic(states: Array) -> Array:
    T0, gamma, u0 = states.T
    return pairs(np.column_stack([np.ones(len(T0)), np.log(T0 / 1e4), gamma - 1, np.log(u0 / 5)]))
