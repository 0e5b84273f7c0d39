"""What cheap simulations add: `python validation/fidelities.py FOLDER`, of a DAO campaign at 128³.

A point's uncorrected 78 kpc/h run stands for the cheap fidelity. A quarter of the points is held
out, and those of them with f up to 0.3 are predicted at the best fidelity.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from undula.emulator.fitting import Recipe, fit_process
from undula.emulator.training import spectra_inputs
from undula.workflows.campaign.ledger import Ledger

ledger = Ledger(Path(sys.argv[1]))
campaign, points = ledger.state()[0], ledger.points()
suite = ledger.training_set(campaign)
corrections = ledger.corrections(campaign)
best = np.log(suite.p1d_kms)
cheap = np.array(
    [corrections.corrected(campaign.main_run(point), resolution=False) for point in points]
)
quarter = np.arange(len(points)) % 4
held_out, expensive = quarter == 0, quarter == 1
judged = held_out & (suite.design["f"] <= 0.3)
seen = suite.k_skm[2] < 0.2

cases = {
    "best alone": (expensive, np.zeros(len(points), int)),
    "best and cheap": (~held_out, (quarter > 1) * 1),
    "all at the best": (~held_out, np.zeros(len(points), int)),
}
bias = (cheap - best)[judged, 2][..., seen]
print(f"The cheap fidelity is off by {np.sqrt(np.mean(bias**2)):.1%} rms.")
for name, (used, fidelity) in cases.items():
    inputs = spectra_inputs(replace(suite, fidelity=fidelity), 2)
    log_power = np.where(fidelity[:, None, None], cheap[:, 2], best[:, 2])
    predicted = fit_process(suite.feature, inputs, log_power, used, Recipe()).predict(inputs)[0]
    error = (predicted.reshape(log_power.shape) - best[:, 2])[judged][..., seen]
    counts = np.bincount(fidelity[used]).tolist()
    print(f"{name}, {counts} points: {np.sqrt(np.mean(error**2)):.1%} rms at z = 4.2")
