"""What separates our DAO posterior from the paper's, by changing one thing at a time.

`python validation/suite/differences.py FOLDER [NAME ...]`, on a FOLDER from archive.py.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from undula.emulator.domain import Domain
from undula.emulator.training_set import MAIN_REDSHIFTS
from undula.priors.distributions import LogUniform, Uniform
from undula.priors.parameters import complete
from undula.workflows import run as analyses
from undula.workflows.analysis import Analysis
from undula.workflows.campaign.ledger import Ledger

ANALYSIS = Analysis.read("dao", {"sampler.walkers": 64})
MODEL = ANALYSIS.model()
(PROBE,) = MODEL.probes
EMULATOR, DATA = PROBE.emulator, PROBE.data
PEER = Path(os.environ["UNDULA_DATA"]).parent / "reference" / "peer_run"


def with_emulator(**changes):
    return replace(MODEL, probes=[replace(PROBE, emulator=replace(EMULATOR, **changes))])


def shifted(changes):
    """By a change in ln P at each redshift and mode."""
    pairs = zip(EMULATOR.processes, changes, strict=True)
    return with_emulator(processes=tuple(replace(p, offset=p.offset + x) for p, x in pairs))


def with_their_errors(model):
    """None of the simulations, and the emulator's as their Figure 11 is described."""
    share = np.interp(np.log(DATA.k_skm), np.log([0.02, 0.1]), [0.2, 1])
    data = replace(DATA, covariance=DATA.covariance + np.diag((share * DATA.error_kms) ** 2))
    emulator = model.probes[0].emulator
    none = 0 * emulator.residual_covariance
    emulator = replace(emulator, residual_covariance=none, error_covariance=none)
    return replace(model, probes=[replace(PROBE, data=data, emulator=emulator)])


def with_their_u0(model):
    """From the lower end of their interval at z = 5."""
    return replace(model, priors={"u0_z5.0": Uniform(5.177, EMULATOR.domains[0].box["u0"][1])})


def at_large_scales(model):
    return replace(model, priors={**model.priors, "k_peak": LogUniform(0.2, 2)})


def with_lcdm_as_data():
    """The baseline's own flux power, without noise."""
    truth = complete(MODEL.parameters, {"f": 0, "k_peak": 1, "A": 0})
    data = replace(DATA, p1d_kms=PROBE.flux_power(truth)[0][0])
    return replace(MODEL, probes=[replace(PROBE, data=data)])


def within(k_min_skm, k_max_skm):
    data = DATA.within((0, np.inf), (k_min_skm, k_max_skm))
    return replace(MODEL, probes=[replace(PROBE, data=data)])


def lower_hull(by):
    """The emulator extrapolates, to `by` times the simulations' u₀."""
    states = [
        np.vstack([x.thermal_states, x.thermal_states * [1, 1, by]]) for x in EMULATOR.domains
    ]
    boxes = [x.box | {"u0": x.box["u0"] * [by, 1]} for x in EMULATOR.domains]
    return with_emulator(domains=tuple(map(Domain, boxes, states)))


def stock_excess(share):
    """Of fake_spectra's stock kernel over the full one, in MP-Gadget at 39 kpc/h."""
    tables = (np.loadtxt(PEER / f"p1d_z{z}.txt").T for z in MAIN_REDSHIFTS)
    return [
        np.log1p(share * (np.interp(k, table[0], table[1] / table[2]) - 1))
        for k, table in zip(EMULATOR.k_skm, tables, strict=True)
    ]


ledger = Ledger(Path(sys.argv[1]))
campaign = ledger.state()[0]
corrections = ledger.corrections(campaign)
levels = [list(corrections.redshifts).index(z) for z in MAIN_REDSHIFTS]
coarse = [
    corrections.on_grid(campaign.doubled(run))
    - corrections.at_fine_resolution(run)
    - (corrections.beyond_one_box(run) - corrections.seed - corrections.box)
    for run in campaign.doubled_runs(ledger.points())
    if run.feature and run.feature["model"] == "dao" and run.feature["f"] < 0.3
]
ALL_THEIRS = with_their_u0(with_their_errors(shifted(stock_excess(0.5))))
EXPERIMENTS = {
    "as packaged": MODEL,
    "our own box correction": shifted(corrections.residuals()["box"][0][levels]),
    "cells of 39 kpc/h": shifted(np.mean(coarse, axis=(0, 2))[levels]),
    "u0 down to 0.7 of the hull's": lower_hull(0.7),
    "their errors": with_their_errors(MODEL),
    "their u0": with_their_u0(MODEL),
    "their errors and u0": with_their_u0(with_their_errors(MODEL)),
    "half the stock kernel's excess": shifted(stock_excess(0.5)),
    "that, with their errors and u0": ALL_THEIRS,
    "k_peak < 2": at_large_scales(MODEL),
    "k_peak < 2, with all three": at_large_scales(ALL_THEIRS),
    "ΛCDM as data": with_lcdm_as_data(),
    "k_peak < 2, ΛCDM as data": at_large_scales(with_lcdm_as_data()),
    "k_peak < 2, 10% more power": at_large_scales(shifted([np.log(1.1)] * 3)),
    "k_peak < 2, above 0.02 s/km": at_large_scales(within(0.02, 1)),
    "k_peak < 2, below 0.1 s/km": at_large_scales(within(0, 0.1)),
    "k_peak < 2, below 0.04 s/km": at_large_scales(within(0, 0.04)),
}
print("| experiment | f: median, < | k_peak > | A < | median T₀(4.6) | median u₀(5.0) | mean τ₀ |")
for name in sys.argv[2:] or EXPERIMENTS:
    model = EXPERIMENTS[name]
    rng = np.random.default_rng(0)
    draws = analyses.sample(ANALYSIS, model, rng).draw(rng, 40_000)
    f, f_95 = np.quantile(draws["f"], [0.5, 0.95])
    limits = f"{np.quantile(draws['k_peak'], 0.05):.0f} | {np.quantile(draws['A'], 0.95):.2f}"
    gas = f"{np.median(draws['T0_z4.6']):.0f} | {np.median(draws['u0_z5.0']):.1f}"
    tau = np.mean([draws[f"tau0_z{z}"] for z in MAIN_REDSHIFTS])
    print(f"| {name} | {f:.2f}, {f_95:.3f} | {limits} | {gas} | {tau:.3f} |", flush=True)
