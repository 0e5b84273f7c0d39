"""A thermal history's UV background as a TREECOOL table."""

from pathlib import Path

import numpy as np

from undula.arrays import Array
from undula.simulation.thermal.history import FIRST_LIGHT, ThermalHistory

NAME = "TREECOOL"
_ROWS = 240  # GIZMO reads at most 249, and says nothing about the rest.
_FAINTEST = 1e-40  # The codes take logarithms.


def write_treecool(folder: Path, history: ThermalHistory, last_z: float) -> None:
    """Reionization and H_A are in the rates. There is no comment, at which GIZMO would stop."""
    log_expansion = _nodes(history, last_z)
    radiation = (history.radiation(10**x - 1, np.ones(1)) for x in log_expansion)
    rates = np.maximum([[*each.ionization, *each.heating[0]] for each in radiation], _FAINTEST)
    np.savetxt(folder / NAME, np.column_stack([log_expansion, rates]), ["%.7f", *["%.6e"] * 6])


def rows(folder: Path) -> int:
    return len((folder / NAME).read_bytes().splitlines())


def _nodes(history: ThermalHistory, last_z: float) -> Array:
    """GIZMO interpolates to the row after next, so the jump in the rates has rows to spare."""
    ends = np.log10([last_z + 0.9, 1 + FIRST_LIGHT])
    jump = np.log10(1 + history.reionized_at) + np.array([-2e-5, -1e-5, 1e-5])
    jump = jump[(jump > ends[0]) & (jump < ends[1])]
    even = np.linspace(ends[0], ends[1], _ROWS - 1 - len(jump))
    return np.unique(np.round([0, *even, *jump], 7))
