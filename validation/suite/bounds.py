"""The forest's bounds under each choice: `python validation/suite/bounds.py FOLDER [NAME ...]`."""

import sys
from pathlib import Path

import numpy as np

import undula
from undula.report import wording

BOERA = "probes.boera2019"
LOG_K = {"priors.k_peak": {"log_uniform": [0.2, 50]}}
BELOW = {f"{BOERA}.k_max_skm": 0.1}
FLAT_GAS = {
    f"priors.{name}_z{z}": {"uniform": ends}
    for name, ends in (("T0", [6000, 15000]), ("gamma", [0.9, 1.8]))
    for z in (4.2, 4.0)
}
CASES = {
    "dao": ("dao", {}),
    "dao-noise": ("dao", {f"{BOERA}.noise": True}),
    "dao-cut": ("dao", {f"{BOERA}.k_max_skm": 0.13}),
    "dao-patchy": ("dao", {f"{BOERA}.patchy": True}),
    "dao-log-k": ("dao", LOG_K),
    "dao-log-both": ("dao", LOG_K | {"priors.f": {"log_uniform": [0.001, 1]}}),
    "dao-large-scales": ("dao", {"priors.k_peak": {"log_uniform": [0.2, 30]}}),
    "dao-below-0.1": ("dao", BELOW),
    "dao-below-0.1-log-k": ("dao", BELOW | LOG_K),
    "dao-any-shape": ("dao", {f"{BOERA}.emulator": "any-shape"}),
    "wdm": ("wdm", {}),
    "wdm-no-noise": ("wdm", {f"{BOERA}.noise": False}),
    "wdm-cut": ("wdm", BELOW | {f"{BOERA}.noise": False}),
    "wdm-mixed": ("wdm", {"priors.f": {"uniform": [0, 1]}}),
    "wdm-karacayli": ("wdm", {"probes": "karacayli2022"}),
    "wdm-irsic": ("wdm", {"probes": "irsic2017"}),
    "wdm-irsic-wide": ("wdm", {"probes": "irsic2017"} | FLAT_GAS),
    "axion": ("axion", {}),
    "axion-no-noise": ("axion", {f"{BOERA}.noise": False}),
    "step": ("step", {}),
}


def main(folder, *names):
    for name in names or CASES:
        example, changes = CASES[name]
        summary = undula.run(example, Path(folder) / name, set=changes)
        own = {
            key: f"{wording.interval(x)} (median {np.format_float_positional(x['median'], 3)})"
            for key, x in summary["parameters"].items()
            if key in ("f", "k_peak", "A", "k_c") or key.startswith(("m_", "log10_m"))
        }
        best = summary["modes"][0]
        print(
            f"{name}: {', '.join(f'{key} {text}' for key, text in own.items())};",
            f"χ² {best['chi2']:.1f} in {summary['data_points']}, Δχ² {best['delta_chi2']:.1f};",
            f"with priors {summary['delta_chi2_with_priors']:.1f};",
            f"{summary['wall_seconds']:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
