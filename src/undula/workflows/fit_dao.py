"""`undula fit-dao`: the DAO form that best matches a table, as in Appendix A of Yuan et al."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import differential_evolution

from undula.arrays import Array, from_matrix, point_at
from undula.errors import UndulaError
from undula.features.dao import DarkAcousticOscillations
from undula.features.table import Table

_NAMES = ("f", "k_peak", "A", "k_damp")
_LOWEST_HMPC = 0.05
_SAMPLES = 500
_WORST_RMS = 0.1
# A DAO with f = 1 and A = 1.5 reaches 2.25.
_LARGEST_RATIO = 3.0


def fit_dao(
    file: str | Path,
    reference: str | Path | None = None,
    *,
    k_max_hmpc: float | None = None,
    **options: Any,
) -> dict[str, Any]:
    """The best `parameters`, the `rms` error in the power ratio, and the range `k_hmpc` fitted.

    `options` are those of the model `table`, such as `k_units`. Every octave counts alike.
    """
    table = Table.parse({"file": file, "reference": reference, **options})
    known, ratio = table.rows
    lowest, highest = max(known[0], _LOWEST_HMPC), k_max_hmpc or known[-1]
    if not 2 * lowest < highest < np.inf:
        raise UndulaError(f"k_max_hmpc must be above {2 * lowest:.3g}")
    table.require(lowest, highest)
    for k in known[(ratio > _LARGEST_RATIO) & (known <= highest)][:1]:
        raise UndulaError(
            f"from {k:.3g} h/Mpc the ratio to ΛCDM exceeds {_LARGEST_RATIO:g}, which no DAO does. "
            "If that is numerical noise, set k_max_hmpc below where it starts"
        )
    k_hmpc = np.geomspace(lowest, highest, _SAMPLES)
    wanted, form = table.power_ratio(k_hmpc, {})[0], DarkAcousticOscillations(free_damping=True)

    def points(columns: Array) -> dict[str, Array]:
        f, ln_k_peak, amplitude, ln_damping = np.reshape(columns, (4, -1))
        rows = [f, np.exp(ln_k_peak), amplitude, np.exp(ln_k_peak + ln_damping)]
        return from_matrix(np.transpose(rows), _NAMES)

    def rms(columns: Array) -> Array:
        return np.sqrt(np.mean((form.power_ratio(k_hmpc, points(columns)) - wanted) ** 2, axis=1))

    # The fit has a minimum for each way of matching peaks, so the search is global.
    ends = [(0, 1), np.log([2 * lowest, 4 * highest]), (0, 1.5), np.log([0.2, 30])]
    search = {"strategy": "rand1bin", "popsize": 30, "tol": 1e-4, "atol": 1e-6, "polish": False}
    best = differential_evolution(rms, ends, vectorized=True, updating="deferred", rng=0, **search)
    if best.fun > _WORST_RMS:
        raise UndulaError(
            f"no DAO fits {file} from {lowest:.3g} to {highest:.3g} h/Mpc: the best is off by "
            f"{best.fun:.2f} rms. If it ends in numerical noise, set k_max_hmpc below that"
        )
    return {
        "parameters": point_at(points(best.x), 0),
        "rms": float(best.fun),
        "k_hmpc": [float(lowest), float(highest)],
    }
