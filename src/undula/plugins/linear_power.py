"""A run's own cosmology, as the forest's emulator can take it.

At the forest's redshifts the universe is matter-dominated, and the flux power depends on the
cosmology through the linear power in velocity units. So a run's is matched by the emulator's n_s
and A_s as far as they reach, and what remains is one more shape for the any-shape emulator.
"""

from functools import cache
from typing import Literal

import numpy as np
from scipy.interpolate import CubicSpline

from undula.arrays import Array, Points, batch_of_one
from undula.cosmology.background import Cosmology
from undula.cosmology.cmb import PIVOT_MPC
from undula.cosmology.linear import camb_arguments
from undula.features.base import BASELINE_H, Feature
from undula.features.table import NEEDED_HMPC
from undula.priors.parameters import Parameter, Prior

REDSHIFT = 4.6
K_MAX_MPC = 30.0
SPECIES = ("delta_nonu", "delta_nonu")
"""Gas and dark matter: neutrinos do not cluster on these scales."""

STRETCH, REMAINDER = "cosmology stretch", "cosmology remainder"
FITTED_HMPC = (1.0, 15.0)
"""Where n_s and A_s are matched: the flux power is most sensitive there."""

_K_HMPC = np.geomspace(*NEEDED_HMPC, 400)
_FITTED = (FITTED_HMPC[0] <= _K_HMPC) & (FITTED_HMPC[1] >= _K_HMPC)
_EMULATED = Cosmology()


class InCosmology(Feature):
    """A feature times what `matched` leaves over, which its points hold."""

    model: Literal["in-cosmology"] = "in-cosmology"
    feature: Feature

    @property
    def name(self) -> str:
        return f"{self.feature.name} with linear_power"

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.feature.parameters

    def prior(self) -> Prior:
        return self.feature.prior()

    def power_ratio(self, k_hmpc: Array, points: Points, h: float = BASELINE_H) -> Array:
        """Only the emulator asks, and it needs the mean."""
        (stretch,), (remainder,) = points[STRETCH], points[REMAINDER]
        smooth = np.exp(np.interp(np.log(k_hmpc), np.log(_K_HMPC), remainder))
        return smooth * self.feature.mean_power_ratio(k_hmpc * stretch, points)


def matched(k_mpc: Array, power: Array, hubble: float, box: dict[str, Array]) -> dict[str, Array]:
    """A batch of one point, from a linear power in Mpc³ and H in km/s/Mpc at `REDSHIFT`.

    n_s and A_s stay within `box`.
    """
    own_k_mpc, own_power, own_hubble = linear_power(_EMULATED)
    k, stretch = _K_HMPC * BASELINE_H, hubble / own_hubble
    log_ratio = _log_variance(k_mpc, power, k * stretch) - _log_variance(own_k_mpc, own_power, k)
    x = np.log(k / PIVOT_MPC)
    n_s = np.clip(_EMULATED.n_s + np.polyfit(x[_FITTED], log_ratio[_FITTED], 1)[0], *box["n_s"])
    log_ratio -= (n_s - _EMULATED.n_s) * x
    A_s = np.clip(_EMULATED.A_s * np.exp(log_ratio[_FITTED].mean()), *box["A_s"])
    log_ratio -= np.log(A_s / _EMULATED.A_s)
    point = batch_of_one({"n_s": n_s, "A_s": A_s, "xi": 0, STRETCH: stretch})
    return point | {REMAINDER: log_ratio[None]}


@cache
def linear_power(cosmology: Cosmology) -> tuple[Array, Array, float]:
    """The first three arguments of `matched`, for a cosmology that undula can simulate."""
    import camb

    parameters = camb.set_params(**camb_arguments(cosmology), WantCls=False, DoLensing=False)
    parameters.set_matter_power([REDSHIFT], kmax=K_MAX_MPC, silent=True)
    results = camb.get_results(parameters)
    k_mpc, _, (power,) = results.get_linear_matter_power_spectrum(
        *SPECIES, hubble_units=False, k_hunit=False
    )
    return k_mpc, power, float(results.hubble_parameter(REDSHIFT))


def _log_variance(k_mpc: Array, power: Array, at_mpc: Array) -> Array:
    """ln k³P. Beyond the last mode it goes on straight."""
    ln_k, at = np.log(k_mpc), np.log(at_mpc)
    spline, within = CubicSpline(ln_k, np.log(k_mpc**3 * power)), np.minimum(at, ln_k[-1])
    return spline(within) + spline(within, 1) * (at - within)
