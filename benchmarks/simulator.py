"""The simulator's speed, on an idle machine: `python benchmarks/simulator.py 128 256:1 256:2`.

Each argument is a grid, and after a colon a number of threads. Each runs `undula simulate box`
in a process of its own, beside a real FFT pair of the same grid. Last, three early steps are
timed on several grids, to show whether a power of two matters.
"""

import json
import os
import subprocess
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np
from scipy import fft

from undula.kernels import threads as thread_limit
from undula.simulation.evolution import Evolution
from undula.simulation.initial_conditions import initial_state
from undula.simulation.settings import Settings

UNTIL_FIRST_STEP = """
import os, sys
from undula.cli import main
from undula.simulation.evolution import Evolution
step = Evolution._step
Evolution._step = lambda *arguments: (step(*arguments), os._exit(0))
main(sys.argv[1:])
"""


def simulate(command, cells, threads):
    """The result, if it wrote one, with the wall time and the process's own usage."""
    with TemporaryDirectory() as folder:
        arguments = [*command, "simulate", "box", "--out", folder, "--set", f"cells={cells}"]
        environment = os.environ | {"NUMBA_NUM_THREADS": str(threads)}
        start = perf_counter()
        process = subprocess.Popen(arguments, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall, path = perf_counter() - start, Path(folder) / "result.json"
        if status:
            sys.exit(f"{cells}³ failed")
        return json.loads(path.read_bytes()) if path.exists() else None, wall, usage


def fft_pair_seconds(cells):
    grid, times = np.ones((cells,) * 3, np.float32), []
    for _ in range(2):
        start = process_time()
        fft.irfftn(fft.rfftn(grid))
        times.append(process_time() - start)
    return min(times)


simulate(["undula"], 32, 1)  # compiles, and runs CAMB
wall = simulate([sys.executable, "-c", UNTIL_FIRST_STEP], 128, 2)[1]
print(f"A new process has taken its first step at 128³ after {wall:.1f} s.")
print("| grid | threads | steps | wall s | CPU s | million cells per CPU s | FFT pairs | GB |")
for job in sys.argv[1:] or ["128:1", "256:1", "256:2"]:
    cells, threads = map(int, f"{job}:2".split(":")[:2])
    result, wall, usage = simulate(["undula"], cells, threads)
    step = result["evolve_cpu_seconds"] / result["steps"]
    print(
        f"| {cells}³ | {threads} | {result['steps']} | {wall:.1f} "
        f"| {usage.ru_utime + usage.ru_stime:.1f} | {cells**3 / step / 1e6:.1f} "
        f"| {step / fft_pair_seconds(cells):.1f} | {usage.ru_maxrss * 1024 / 1e9:.1f} |",
        flush=True,
    )
for cells in (192, 256, 384):
    settings = Settings(cells=cells)
    steps = Evolution(settings, initial_state(settings), None).steps_to(5)
    next(steps)
    with thread_limit(1):
        start = process_time()
        list(islice(steps, 3))
    print(f"{cells}³: {3 * cells**3 / (process_time() - start) / 1e6:.1f} million cells per CPU s")
