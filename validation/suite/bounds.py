"""The forest's bounds under each choice: `python validation/suite/bounds.py FOLDER [NAME ...]`."""

import sys
from pathlib import Path

import undula
from undula.report import wording

BOERA = "probes.boera2019"
CASES = {
    "dao": ("dao", {}),
    "dao-noise": ("dao", {f"{BOERA}.noise": True}),
    "dao-cut": ("dao", {f"{BOERA}.k_max_skm": 0.13}),
    "dao-patchy": ("dao", {f"{BOERA}.patchy": True}),
    "dao-both": ("dao", {f"{BOERA}.noise": True, f"{BOERA}.patchy": True}),
    "dao-any-shape": ("dao", {f"{BOERA}.emulator": "any-shape", "priors.f": {"uniform": [0, 0.6]}}),
    "wdm": ("wdm", {}),
    "wdm-no-noise": ("wdm", {f"{BOERA}.noise": False}),
    "wdm-cut": ("wdm", {f"{BOERA}.noise": False, f"{BOERA}.k_max_skm": 0.1}),
    "wdm-patchy": ("wdm", {f"{BOERA}.patchy": True}),
    "wdm-mixed": ("wdm", {"priors.f": {"uniform": [0, 1]}}),
    "wdm-karacayli": ("wdm", {"probes": "karacayli2022"}),
    "wdm-irsic": ("wdm", {"probes": "irsic2017"}),
    "axion": ("axion", {}),
    "axion-no-noise": ("axion", {f"{BOERA}.noise": False}),
    "axion-cut": ("axion", {f"{BOERA}.noise": False, f"{BOERA}.k_max_skm": 0.1}),
}

for name in sys.argv[2:] or CASES:
    example, changes = CASES[name]
    summary = undula.run(example, Path(sys.argv[1]) / name, set=changes)
    own = {k: x for k, x in summary["parameters"].items() if k in ("f", "k_peak", "A") or "m_" in k}
    best = summary["modes"][0]
    print(
        f"{name}: {', '.join(f'{key} {wording.interval(x)}' for key, x in own.items())};",
        f"χ² {best['chi2']:.1f} in {summary['data_points']}, Δχ² {best['delta_chi2']:.1f};",
        f"{summary['wall_seconds']:.0f} s",
        flush=True,
    )
