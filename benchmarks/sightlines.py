"""Optical depths on one core, beside fake_spectra: `python benchmarks/sightlines.py [PYTHON]`.

PYTHON is an interpreter that has fake_spectra. It reads MP-Gadget's 2.5 Mpc/h snapshot, from
`reference/` beside the folder that UNDULA_DATA names.
"""

import os
import subprocess
import sys
from pathlib import Path
from time import process_time

from undula.kernels import threads
from undula.simulation.evolution import Evolution
from undula.simulation.initial_conditions import initial_state
from undula.simulation.settings import Settings
from undula.simulation.snapshot import Snapshot
from undula.simulation.thermal.history import ThermalHistory
from undula.spectra.sightlines import optical_depths

PEER = """
import sys, tempfile, time
import numpy as np
from fake_spectra.spectra import Spectra
places = np.zeros((4096, 3))
places[:, 1:] = (np.indices((64, 64)).reshape(2, -1).T + 0.5) * 2500 / 64
start = time.process_time()
Spectra(3, sys.argv[1], places, np.ones(4096), res=1, savedir=tempfile.gettempdir(),
        reload_file=True, quiet=True).get_tau("H", 1, 1215)
print((time.process_time() - start) / 4096)
"""


def seconds_each(box_hmpc, cells, evolved_cells):
    """A coarse run, repeated onto the finer grid, gives realistic gas without the wait."""
    settings = Settings(box_hmpc=box_hmpc, cells=evolved_cells)
    state, history = initial_state(settings), ThermalHistory(settings.cosmology, settings.heating)
    list(Evolution(settings, state, history).steps_to(4.2))
    gas, factor = state.gas, cells // evolved_cells
    for axis in (1, 2, 3):
        gas = gas.repeat(factor, axis)
    gas[1:4] *= factor
    gas[4] *= factor**2
    snapshot = Snapshot(settings.with_(cells=cells), history, 4.2, gas)
    optical_depths(Snapshot(settings.with_(sightlines=16), history, 4.2, state.gas))
    start = process_time()
    count = len(optical_depths(snapshot))
    return count, (process_time() - start) / count


with threads(1):
    for box_hmpc, cells, evolved_cells in ((2.5, 64, 64), (10, 256, 128)):
        count, seconds = seconds_each(box_hmpc, cells, evolved_cells)
        print(
            f"undula, {box_hmpc} Mpc/h at {cells}³, {count} sightlines: {1e6 * seconds:.1f} µs each"
        )
if sys.argv[1:]:
    folder = Path(os.environ["UNDULA_DATA"]).parent / "reference" / "peer_run"
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.argv[1], "-c", PEER, folder], env=environment)
    seconds = float(output.split()[-1])
    print(f"fake_spectra, 2.5 Mpc/h, 2 × 64³, 4096 sightlines: {1e6 * seconds:.0f} µs each")
