"""The errors that a campaign's corrections leave: `python validation/suite/errors.py FOLDER`."""

import sys
from pathlib import Path

import numpy as np

from undula.emulator.flux_emulator import ANY_SHAPE_EMULATOR, FluxEmulator
from undula.emulator.training_set import TrainingSet
from undula.workflows.campaign.ledger import Ledger

ledger = Ledger(Path(sys.argv[1]))
corrections = ledger.corrections(ledger.state()[0])
k_skm = corrections.k_skm
scales = {"k < 0.02": (0, 0.02), "0.02 to 0.1": (0.02, 0.1), "0.1 to 0.2 s/km": (0.1, 0.2)}
squares = {name: np.mean(x**2, axis=0) for name, x in corrections.residuals().items()}
suite, emulator = TrainingSet.load(), FluxEmulator.load(ANY_SHAPE_EMULATOR)
added = emulator.residual_covariance - suite.residual_covariance
squares["timing"] = np.einsum("zkzk->zk", added)
print("| error |", " | ".join(scales), "|")
for name, square in (squares | {"all": sum(squares.values())}).items():
    means = (square[(k_skm > low) & (k_skm <= high)].mean() for low, high in scales.values())
    print(f"| {name} |", " | ".join(f"{np.sqrt(mean):.1%}" for mean in means), "|")
