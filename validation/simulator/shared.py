"""What the simulator's checks have in common. Run each from the repository's root."""

import os
from pathlib import Path

import numpy as np

from undula.files import atomic
from undula.simulation.evolution import Evolution
from undula.simulation.settings import Settings
from undula.simulation.snapshot import Snapshot
from undula.simulation.thermal.history import ThermalHistory
from undula.workflows.comparison import in_bins
from undula.workflows.records import Records

RECORDS = Records(Path("results/validation/runs"))
DATA_K_SKM = 10 ** np.linspace(-2.2, -0.7, 16)


def reference(name):
    """Other codes' results lie in `reference/`, beside the folder that UNDULA_DATA names."""
    return Path(os.environ["UNDULA_DATA"]).parent / "reference" / name


def relic(alpha):
    return {"model": "alpha-beta-gamma", "alpha": alpha, "beta": 2.24, "gamma": -4.464, "f": 1}


def snapshots(**keys):
    """Results are kept, so a check that is stopped loses only the run in progress."""
    return RECORDS.result(Settings.parse(keys))["snapshots"]


def evolved(settings, state):
    """Each snapshot in turn, from any initial state."""
    history = ThermalHistory(settings.cosmology, settings.heating)
    evolution = Evolution(settings, state, history)
    for z in settings.redshifts:
        list(evolution.steps_to(z))
        yield Snapshot(settings, history, z, state.gas)


def binned(snapshot, k_skm):
    """The flux power within 0.05 dex of each k."""
    return in_bins(snapshot, np.outer(k_skm, [10**-0.05, 10**0.05]))


def save(figure, name):
    with atomic.replacing(Path("docs/figures") / f"{name}.png") as path:
        figure.savefig(path, dpi=90)
