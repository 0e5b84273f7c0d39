"""Sightlines through particles on one core: `python benchmarks/particle_sightlines.py PYTHON`.

PYTHON is an interpreter that has fake_spectra. Both read MP-Gadget's 2.5 Mpc/h snapshot, from
`reference/` beside the folder that UNDULA_DATA names, and use each whole kernel.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

from undula.kernels import threads
from undula.simulation.external.snapshot import ParticleSnapshot
from undula.spectra.particle_sightlines import Sightlines

FOLDER = Path(os.environ["UNDULA_DATA"]).parent / "reference" / "peer_run"
SIDE = 64
PEER = """
import sys, time
import numpy as np
from fake_spectra.spectra import Spectra

class FullKernel(Spectra):
    def _read_particle_data(self, segment, *arguments, **options):
        position, velocity, density, temperature, half, mass = super()._read_particle_data(
            segment, *arguments, **options)
        read = lambda name: self.snapshot_set.get_data(0, name, segment).astype(float)
        weight = read("Masses") / (read("Density") * (2 * half) ** 3)
        return position, velocity, density * weight, temperature, 2 * half, mass

folder, scratch, side = sys.argv[1], sys.argv[2], int(sys.argv[3])
places = np.zeros((side**2, 3))
places[:, 1:] = (np.indices((side, side)).reshape(2, -1).T + 0.5) * 2500 / side
start = time.process_time()
depth = FullKernel(3, folder, places, np.ones(side**2), res=1, savedir=scratch, reload_file=True,
                   quiet=True).get_tau("H", 1, 1215)
print(time.process_time() - start)
np.save(scratch + "/depth.npy", depth)
"""


def ours(side, pixels):
    start = process_time()
    snapshot = ParticleSnapshot(FOLDER / "snap_003.hdf5")
    box = {"box_kms": snapshot.box_kms, "box_cm": snapshot.box_cm}
    sightlines = Sightlines(side=side, axis=0, pixels=pixels, shape=snapshot.kernel, **box)
    for gas in snapshot.chunks():
        sightlines.add(gas)
    return sightlines.depth, process_time() - start


def child(*words):
    """What it prints, and its CPU time from start to exit."""
    before = sum(os.times()[2:4])
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
    printed = subprocess.check_output(list(map(str, words)), env=os.environ | one_thread)
    return printed, sum(os.times()[2:4]) - before


with TemporaryDirectory() as scratch, threads(1):
    printed, peer_total = child(sys.argv[1], "-c", PEER, FOLDER, scratch, SIDE)
    peer_depth, peer_seconds = np.load(f"{scratch}/depth.npy"), float(printed.split()[-1])
    ours(2, 16)  # compiles
    depth, seconds = ours(SIDE, peer_depth.shape[1])
    command = [sys.executable, "-m", "undula", "flux-power", FOLDER / "snap_003.hdf5"]
    child(*command, "--set=sightlines=4", "--out", f"{scratch}/compiles")
    _, total = child(*command, f"--set=sightlines={SIDE**2}", "--out", f"{scratch}/out")

print(f"{SIDE**2} sightlines, CPU s: undula, fake_spectra, ratio")
print(
    f"reading and optical depths: {seconds:.2f}, {peer_seconds:.1f}, {peer_seconds / seconds:.0f}"
)
print(f"the whole process: {total:.2f}, {peer_total:.1f}, {peer_total / total:.1f}")
error = np.abs(np.exp(-depth) - np.exp(-peer_depth))
rms, rare = np.sqrt(np.mean(error**2)), np.percentile(error, 99.9)
print(f"difference in flux: rms {rms:.4f}, 99.9% below {rare:.4f}, largest {error.max():.4f}")
