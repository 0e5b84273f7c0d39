"""Commands that are killed, whose files are damaged, or that share an empty cache.

`python validation/faults.py [NAME ...]`. Each outcome must be the undisturbed result, or one line
that names the fault. Every path has a space in it.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep

import psutil

from undula.emulator.flux_emulator import FluxEmulator

SUITE = shlex.quote(str(Path(__file__).parents[1].resolve() / "tests/stored/1/training_set.h5"))
SNAPSHOT = Path(os.environ.get("UNDULA_DATA", ".")).parent / "reference/peer_run/snap_003.hdf5"
QUICK = "--set folds=3 --set inducing_points=16 --set joint_epochs=10 --set tuning_epochs=5"
FEW = "--set sampler.particles=2000 --set sampler.effective_samples=500"
JOBS = {
    "run": ("run dao --set sampler.walkers=48", "summary.json"),
    "significance": ("significance sound-speed --mocks 300", "significance.json"),
    "reconstruct": (
        f"reconstruct sound-speed --max-nodes 1 --mocks 50 {FEW}",
        "reconstruction.json",
    ),
    "simulate": ("simulate box --set cells=96 --set checkpoint_seconds=0.3", "result.json"),
    "flux-power": (f"flux-power {shlex.quote(str(SNAPSHOT))}", "result.json"),
    "train": (f"emulator train {SUITE} {QUICK}", "emulator.h5"),
    "validate": (f"emulator validate {SUITE} {QUICK}", "validation.json"),
    "campaign": ("campaign run tiny-campaign --set budget=27", "summary.json"),
}
ON_THE_CACHE = [
    "evaluate sound-speed --at tau_1=-102 u_1=-0.022 l=0.086",
    "evaluate wdm --at m_kev=4",
    "simulate box --set cells=32 --out OUT",
]
DAMAGES = {
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: content[: (n := len(content) // 2)] + bytes(8) + content[n + 8 :],
}


def start(command, out, **environment):
    words = [str(out) if word == "OUT" else word for word in shlex.split(command)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return psutil.Popen(
        [sys.executable, "-m", "undula", *words], env=os.environ | environment, **pipes
    )


def content(path):
    """Without its times."""
    if path.suffix == ".h5":
        return FluxEmulator.load(path).error_covariance.tolist()
    return json.loads(
        path.read_bytes(), object_hook=lambda x: {k: x[k] for k in x if not k.endswith("seconds")}
    )


def outcome(process, is_right):
    printed, complaint = process.communicate()
    if process.returncode == 0:
        return "the same result" if is_right(printed) else "A WRONG RESULT"
    clear = complaint.startswith("undula: ") and complaint.count("\n") == 1
    return complaint.strip() if clear else f"AN UNCLEAR ERROR: {complaint[-400:]}"


def disturb(name, scratch):
    command, result = f"{JOBS[name][0]} --out OUT", JOBS[name][1]
    whole, out, began = scratch / name, scratch / f"{name} disturbed", monotonic()
    start(command, whole).communicate()
    seconds, expected = monotonic() - began, content(whole / result)

    def again():
        return outcome(start(command, out), lambda _: content(out / result) == expected)

    for _ in range(2):
        process = start(command, out)
        sleep(0.4 * seconds)
        process.kill()
        process.wait()
    print(f"{name}, killed twice:", again(), flush=True)
    # One file of each kind: a campaign has hundreds of runs.
    files = (path for path in sorted(out.rglob("*.*")) if path.name[0] != ".")
    for path in {
        (x.parent, x.suffix if x.parent.name == "runs" else x.name): x for x in files
    }.values():
        for kind, damage in DAMAGES.items():
            path.write_bytes(damage(before := path.read_bytes()))
            print(f"  {path.relative_to(out)}, {kind}:", again(), flush=True)
            path.write_bytes(before)


def disturb_the_cache(scratch):
    cache = scratch / "a cache"

    def numbers(printed):
        return [line for line in printed.splitlines() if "CPU s" not in line]

    def attempt(title, copies=1, **environment):
        for command, right in zip(ON_THE_CACHE, expected, strict=True):
            outs = [scratch / f"copy {i}" for i in range(copies)]
            for process in [start(command, out, **environment) for out in outs]:
                found = outcome(process, lambda printed, right=right: numbers(printed) == right)
                print(f"{title}, {' '.join(command.split()[:2])}:", found, flush=True)
            for out in outs:
                shutil.rmtree(out, ignore_errors=True)

    expected = [numbers(start(x, scratch / "plain").communicate()[0]) for x in ON_THE_CACHE]
    attempt("two at once on an empty cache", 2, UNDULA_CACHE=str(cache))
    for kind, damage in DAMAGES.items():
        for path in [x for x in cache.rglob("*.*") if x.is_file() and x.suffix != ".sha256"]:
            path.write_bytes(damage(path.read_bytes()))
        attempt(f"every cached file {kind}", UNDULA_CACHE=str(cache))
    # Nobody can make a folder within a file, not even root.
    home = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"), f"{__file__}/home")
    attempt("a home that cannot be written", UNDULA_CACHE="", **home)
    attempt("that, with UNDULA_CACHE", UNDULA_CACHE=str(cache), **home)


if __name__ == "__main__":
    with TemporaryDirectory(prefix="some faults ") as folder:
        for each in sys.argv[1:] or [*JOBS, "cache"]:
            disturb_the_cache(Path(folder)) if each == "cache" else disturb(each, Path(folder))
