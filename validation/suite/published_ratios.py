"""The any-shape emulator against Murgia, Iršič & Viel 2018 and Hooper et al. 2022.

Their T₀, γ, mean flux and σ₈ are matched. They reionize at z = 9, before any run of the suite, so
u₀ is that of our simulation of their history, and the timing the earliest that the suite has there.
"""

import os
from pathlib import Path

import numpy as np

from undula.arrays import batch_of_one
from undula.cosmology.background import Cosmology
from undula.emulator import timing
from undula.emulator.flux_emulator import ANY_SHAPE_EMULATOR, FluxEmulator
from undula.emulator.inputs import TIMING
from undula.emulator.training_set import TrainingSet
from undula.features.alpha_beta_gamma import AlphaBetaGamma
from undula.simulation.thermal.history import ThermalHistory
from undula.simulation.thermal.ultraviolet import Heating

REFERENCE = Path(os.environ["UNDULA_DATA"]).parent / "reference"
K_SKM = 10 ** np.linspace(-2.3, -1.1, 7)
CDM = np.loadtxt(REFERENCE / "suppressed_flux_cdm.txt")
TABLE = np.loadtxt(REFERENCE / "suppressed_flux_ratios.txt").reshape(-1, 3, 12)

emulator, suite = FluxEmulator.load(ANY_SHAPE_EMULATOR), TrainingSet.load()
history = ThermalHistory(Cosmology(), Heating(table="hm12", H_A=1.05, z_rei=9))
models = dict(zip(("alpha", "beta", "gamma", "f"), TABLE[:, 0, :4].T, strict=True))
offsets = []
for (z, mean_flux, T0, gamma, *_), published in zip(CDM, TABLE.swapaxes(0, 1), strict=True):
    i, u0 = emulator.index(z), history.cumulative_heat(z)
    early = suite.bounds["z_rei"][1] - timing.usual_z_rei(suite, i, np.array([[T0, gamma, u0]]))[0]
    gas = {"T0": T0, "gamma_gas": gamma, "u0": u0, "tau_eff": -np.log(mean_flux), TIMING: early}
    setting = batch_of_one(gas | {"n_s": 0.9649, "A_s": 2.134e-9, "xi": 0})
    points = {name: np.repeat(x, len(TABLE)) for name, x in setting.items()} | models
    ratios = emulator.predict(z, points, AlphaBetaGamma())[0] / emulator.predict(z, setting)[0]
    ours = [np.interp(K_SKM, emulator.k_skm[i], each) for each in ratios]
    offsets.append(ours / published[:, 5:] - 1)
    worst = offsets[-1].flat[np.abs(offsets[-1]).argmax()]
    within = np.sum(np.abs(offsets[-1]).max(axis=1) < 0.05)
    print(f"z = {z}: {np.sqrt(np.mean(offsets[-1] ** 2)):.1%} rms, {worst:+.1%} at worst, ", end="")
    print(f"{within} of {len(TABLE)} models within 5%")
within = np.abs(offsets) < 0.05
print(f"Within 5%: {within.mean():.1%} of values, and all of {within.all((0, 2)).sum()} models")
