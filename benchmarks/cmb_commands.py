"""Wall time and memory of the sound-speed commands, as a user runs them.

python benchmarks/cmb_commands.py [first] [evaluate] [one] [four] [significance] [all]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUN = "run sound-speed --out {out}"
COMMANDS = {
    "first": RUN,
    "evaluate": "evaluate sound-speed --at tau_1=-102 u_1=-0.022 l=0.086",
    "one": RUN,
    "four": RUN + " --set feature.nodes=4",
    "significance": "significance sound-speed --out {out}",
    "all": "reconstruct sound-speed-full --out {out}",
}


def measure(name, scratch):
    """`first` has an empty cache. Downloads are left out if `UNDULA_DATA` holds the files."""
    out = scratch / name
    environment = os.environ | ({"UNDULA_CACHE": str(scratch / "cache")} if name == "first" else {})
    command = [sys.executable, "-m", "undula", *(a.format(out=out) for a in COMMANDS[name].split())]
    started = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{name} failed")
    wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    text = f"{name}: {wall:.1f} s, {cpu:.0f} CPU s"
    if (out / "summary.json").exists():
        summary = json.loads((out / "summary.json").read_text())
        text += f", {summary['effective_samples']:.0f} effective samples"
    print(f"{text}, {usage.ru_maxrss / 1e6:.2f} GB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for each in sys.argv[1:] or COMMANDS:
            measure(each, Path(folder))
