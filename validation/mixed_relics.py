"""The `wdm` model beside CLASS, and the fit of its mixed form. Needs `pip install classy`."""

from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from undula.features.wdm import MIXED_FIT, relic_transfer

K_HMPC = np.geomspace(0.5, 60, 40)
REDSHIFT, H, OMEGA_DARK = 5.0, 0.6736, 0.12
MODELS = [(m, f) for m in (1, 3) for f in (0.05, 0.2, 0.5, 0.8, 1.0)] + [(6, 0.5), (6, 1.0)]
STORED = Path("results/validation/class")


def matter_power(m_kev, f):
    path = STORED / f"{m_kev}_{f}.npy"
    if not path.exists():
        from classy import Class

        # A relic's temperature follows from its mass and its abundance.
        temperature = 0.71611 * (93.14 * f * OMEGA_DARK / (1000 * m_kev)) ** (1 / 3)
        relic = {"N_ncdm": 1, "m_ncdm": 1000 * m_kev, "T_ncdm": temperature}
        code = Class()
        code.set(
            {"h": H, "omega_b": 0.02237, "omega_cdm": max((1 - f) * OMEGA_DARK, 1e-8)}
            | {"N_ur": 3.044, "output": "mPk", "P_k_max_h/Mpc": 62, "z_pk": REDSHIFT}
            | {"k_per_decade_for_bao": 10, "ncdm_fluid_approximation": 3}
            | (relic if f else {})
        )
        code.compute()
        STORED.mkdir(parents=True, exist_ok=True)
        np.save(path, code.get_pk_all(K_HMPC * H, REDSHIFT, "linear"))
    return np.load(path)


exact = np.sqrt([matter_power(*model) / matter_power(1, 0) for model in MODELS])
m_kev, f = np.array(MODELS).T[..., None]
fit = least_squares(
    lambda x: ((relic_transfer(K_HMPC, m_kev, f, x) - exact) * (f < 1)).ravel(), MIXED_FIT
)
print("The best coefficients:", fit.x.round(3))
print("| m [keV] | f | CLASS's T at 60 h/Mpc | largest error in T |")
for (m, share), ours, theirs in zip(MODELS, relic_transfer(K_HMPC, m_kev, f), exact, strict=True):
    print(f"| {m} | {share} | {theirs[-1]:.3f} | {np.abs(ours - theirs).max():.3f} |")
