"""Published UV backgrounds, and the four numbers that vary them."""

from functools import cache
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.special import gammainc, gammaincinv

from undula.arrays import Array
from undula.files import public_data
from undula.options import Options

REIONIZED = 0.99
"""The ionized fraction at which the published table takes over."""

_SHARPNESS = 50
_TABLES = {
    "fg20": "uvb/TREECOOL_fg20_eff_default.dat",
    "hm12": "uvb/TREECOOL_hm_2012",
    "p19": "uvb/TREECOOL_ep_2018p",
}


class Heating(Options):
    """The table's photoheating is multiplied by `H_A` Δ^`H_S`.

    Half of the hydrogen is ionized at `z_rei`, and reionization injects `T_rei` kelvin in all.
    If `z_rei` is null, the table applies throughout.
    """

    table: Literal["fg20", "hm12", "p19"] = "fg20"
    H_A: float = Field(1.0, ge=0, le=10)
    H_S: float = Field(0.0, ge=-2.5, le=1)
    z_rei: float | None = Field(7.5, ge=5.5, le=14)
    T_rei: float = Field(2e4, ge=0, le=1e5)


def ionized_fraction(z: Array, z_rei: float) -> Array:
    """Oñorbe, Hennawi & Lukić 2017."""
    since = np.maximum(z_rei - z, 0)
    # Where the argument would underflow, the function is this straight line.
    late = np.where(since < 1e-3, since * 1e3 * _filling(1e-3), _filling(since))
    return np.where(z > z_rei, np.exp(z_rei - z), 1 + late) / 2


def end_of_reionization(z_rei: float) -> float:
    return z_rei - float(gammaincinv(1 / _SHARPNESS, 2 * REIONIZED - 1)) ** (1 / _SHARPNESS)


def published_rates(table: str, z: float) -> tuple[Array, Array]:
    """Photoionization [1/s] and photoheating [erg/s] of HI, HeI and HeII."""
    log_expansion, *columns = _read(table)
    rates = np.exp([np.interp(np.log10(1 + z), log_expansion, x, right=-np.inf) for x in columns])
    return rates[:3], rates[3:]


def _filling(since: Array | float) -> Array:
    return gammainc(1 / _SHARPNESS, np.power(since, _SHARPNESS))


@cache
def _read(table: str) -> Array:
    columns = np.loadtxt(public_data.path(_TABLES[table]), unpack=True)
    return np.vstack([columns[0], np.log(np.maximum(columns[1:], 1e-40))])
