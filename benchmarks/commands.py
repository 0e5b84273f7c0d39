"""Every command and its function, on a small input and on one ten times as large.

`python benchmarks/commands.py [NAME ...]`, on an idle machine. Some names use the results of
earlier ones, and make those first. The peers' rows need `reference/` beside UNDULA_DATA, and
FAKE_SPECTRA, an interpreter that has it.
"""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time

import numpy as np

HERE = Path(__file__).parent
SNAPSHOT = Path(os.environ.get("UNDULA_DATA", ".")).parent / "reference/peer_run/snap_003.hdf5"
DIP = "evaluate sound-speed --set feature.nodes={} --at l=0.05 "
SURVEY = "--set 'probes={{forest-table: {{file: survey-{}.csv}}}}'"
TEMPLATE = "sound-speed --set feature=log-oscillation"
QUICK = "--set folds=4 --set inducing_points=32 --set joint_epochs=60 --set tuning_epochs=20"
TINY = "campaign/0/training_set.h5"


def dips(nodes):
    times = np.geomspace(100, 1500, nodes)
    return DIP.format(nodes) + " ".join(f"tau_{i}={-x} u_{i}=-0.01" for i, x in enumerate(times, 1))


def sizes(command, *values):
    return [command.replace("#", str(each)) for each in values]


# What grows, and the small and the large command.
JOBS = {
    "help": ("", ["--help"]),
    "examples": ("", ["examples"]),
    "data list": ("", ["data list"]),
    "data download": ("", ["data download uvb"]),
    "cobaya": ("nodes", sizes("cobaya sound-speed --set feature.nodes=#", 1, 10)),
    "evaluate, CMB": ("nodes", [dips(1), dips(10)]),
    "evaluate, forest": ("bins", sizes(f"evaluate wdm --at m_kev=4 {SURVEY.format('#')}", 16, 160)),
    "mock": ("bins", sizes(f"mock wdm --at m_kev=4 {SURVEY.format('#')} --out OUT", 16, 160)),
    "fit-dao": ("rows", sizes("fit-dao ratio-#.txt --k-units h/Mpc", 300, 3000)),
    "run dao": ("", ["run dao --out OUT"]),
    "run wdm": ("", ["run wdm --out OUT"]),
    "run axion": ("", ["run axion --out OUT"]),
    "run step": ("", ["run step --out OUT"]),
    "run, own survey": ("bins", sizes("run mock/#/analysis.yaml --out OUT", 0, 1)),
    "run sound-speed": (
        "samples",
        sizes("run sound-speed --out OUT --set sampler.effective_samples=#", 5000, 50000),
    ),
    "run, four dips": ("", ["run sound-speed --out OUT --set feature.nodes=4"]),
    "run, template": ("", [f"run {TEMPLATE} --out OUT"]),
    "profile": (
        "values",
        [f"profile dao f --values {' '.join(map(str, np.linspace(0, 0.3, n)))}" for n in (2, 20)],
    ),
    "significance": ("skies", sizes("significance sound-speed --out OUT --mocks #", 1000, 10000)),
    "significance, template": (
        "skies",
        sizes(f"significance {TEMPLATE} --out OUT --mocks #", 1000, 10000),
    ),
    "reconstruct": (
        "skies",
        sizes("reconstruct sound-speed --max-nodes 1 --out OUT --mocks #", 200, 2000),
    ),
    "simulate": ("cells", sizes("simulate box --out OUT --set cells=#", 80, 176)),
    "compare": ("", ["compare simulate/0 simulate/1"]),
    "music": ("cells", sizes("music box --out OUT --set cells=#", 128, 256)),
    "flux-power": (
        "sightlines",
        sizes(f"flux-power {shlex.quote(str(SNAPSHOT))} --out OUT --set sightlines=#", 4096, 40960),
    ),
    "campaign": ("", ["campaign run tiny-campaign --out OUT"]),
    "campaign status": ("", ["campaign status --out campaign/0"]),
    "campaign merge": ("", ["campaign merge campaign/0 --out campaign/0"]),
    "emulator train": ("points", sizes(f"emulator train # --out OUT {QUICK}", TINY, "")),
    "emulator validate": ("points", sizes(f"emulator validate # --out OUT {QUICK}", TINY, "")),
}
NEEDS = {"run, own survey": "mock", "compare": "simulate"}
NEEDS |= {name: "campaign" for name in JOBS if name.startswith(("campaign ", "emulator "))}

# A second call in the same process is what the function costs in a notebook.
CHILD = """
import json, resource, sys, time
from undula.cli import main

def call(out):
    if main([out if word == "OUT" else word for word in sys.argv[2:]]):
        sys.exit(1)
    return time.time()

first = call(sys.argv[1])
whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
peak = max(resource.getrusage(each).ru_maxrss for each in whose)
print(json.dumps([first, call(sys.argv[1] + " again") - first, peak / 1e6]))
"""


def write_inputs(folder):
    for bins in (16, 160):
        k = np.geomspace(0.007, 0.19, bins)
        rows = [(z, x, 1, 0.1 * np.sqrt(bins / 16)) for z in (5.0, 4.6, 4.2) for x in k]
        np.savetxt(folder / f"survey-{bins}.csv", rows, delimiter=",", header="z,k,P,error")
    for rows in (300, 3000):
        k = np.geomspace(0.05, 100, rows)
        ratio = (1 - 0.2 * (1 - np.cos(k) * np.exp(-k / 9)) * k**2 / (1 + k**2)) ** 2
        np.savetxt(folder / f"ratio-{rows}.txt", np.column_stack([k, ratio]))


def measure(folder, name, size, command):
    started = time()
    words = [sys.executable, "-c", CHILD, f"{name}/{size}", *shlex.split(command)]
    printed = subprocess.check_output(words, cwd=folder)
    finished, again, gigabytes = json.loads(printed.splitlines()[-1])
    return " | ".join(f"{x:.{(x < 10) + (x < 1)}f}" for x in (finished - started, again, gigabytes))


def peers():
    subprocess.run([sys.executable, HERE / "cmb_likelihood.py"], check=True)
    if python := os.environ.get("FAKE_SPECTRA"):
        for script in ("sightlines.py", "particle_sightlines.py"):
            subprocess.run([sys.executable, HERE / script, python], check=True)


def main(*names):
    wanted = {*(names or JOBS), *(NEEDS.get(name) for name in names)}
    print("| job | what grows | command, s | function, s | GB | and ten times as large |")
    with TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        for name in (name for name in JOBS if name in wanted):
            grows, commands = JOBS[name]
            cells = [measure(folder, name, *each) for each in enumerate(commands)]
            print(f"| {name} | {grows} |", " | ".join(cells), "|", flush=True)
    if "peers" in names or not names:
        peers()


if __name__ == "__main__":
    main(*sys.argv[1:])
