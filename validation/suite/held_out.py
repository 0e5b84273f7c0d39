"""Direct runs of 10 Mpc/h at 512³, which no training sees, against the packaged emulators.

`python validation/suite/held_out.py FOLDER [mocks]`, with a FOLDER that archive.py has restored.
A run that is not there takes 16 CPU minutes and 10 GB. With `mocks`, each is also fitted as data.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from undula.arrays import batch_of_one, point_at, to_matrix
from undula.emulator import timing
from undula.emulator.domain import THERMAL
from undula.emulator.flux_emulator import ANY_SHAPE_EMULATOR, DAO_EMULATOR, FluxEmulator
from undula.emulator.inputs import TIMING
from undula.emulator.training_set import MAIN_REDSHIFTS, TrainingSet
from undula.files import atomic
from undula.probes.forest.binning import averaging_matrix
from undula.probes.forest.priors import at, thermal_state
from undula.probes.forest.surveys import boera2019
from undula.spectra.mean_flux import fiducial_tau_eff
from undula.workflows import run as analyses
from undula.workflows.analysis import Analysis
from undula.workflows.campaign import design
from undula.workflows.campaign.choice import predicted_states
from undula.workflows.campaign.ledger import Ledger
from undula.workflows.campaign.options import Campaign

POINTS = Path(__file__).with_suffix(".json")
OF_THE_PRIOR, OF_THE_POSTERIOR = 3, 5
CAMPAIGN, SUITE, DATA = Campaign.read("dao-suite"), TrainingSet.load(), boera2019()
MAIN = SUITE.at(MAIN_REDSHIFTS)
LEVELS = [list(SUITE.redshifts).index(z) for z in MAIN_REDSHIFTS]
AVERAGES = [averaging_matrix(k, part.k_edges_skm) for k, part in zip(MAIN.k_skm, DATA, strict=True)]
MIDDLE = 4  # of the ten mean fluxes


def choose():
    """A hypercube in the paper's ranges, then posterior draws with the nearest heating."""
    rng = np.random.default_rng(2027)
    prior = design.hypercube(design.design_spread(CAMPAIGN.family, {}, {}), OF_THE_PRIOR, rng)
    analysis = Analysis.read("dao", {"sampler.walkers": 64})
    draws = analyses.sample(analysis, analysis.model(), rng).draw(rng, 1000)
    heatings = design.hypercube({x: CAMPAIGN.spread[x] for x in design.HEATING}, 8000, rng)
    wanted = np.stack([to_matrix(thermal_state(draws, z), THERMAL) for z in MAIN_REDSHIFTS], 1)
    states = predicted_states(MAIN, heatings)
    points = [point_at(prior, i) for i in range(OF_THE_PRIOR)]
    for i in range(OF_THE_POSTERIOR):
        nearest = np.square((states - wanted[i]) / wanted.std(0)).sum(axis=(1, 2)).argmin()
        both = point_at(draws, i) | point_at(heatings, nearest)
        points.append({name: both[name] for name in prior})
    return [point | {"fidelity": 0} for point in points]


def binned(power):
    """From (z, mean fluxes, the suite's k) to (mean fluxes, the data's bins)."""
    return np.hstack([each @ average.T for each, average in zip(power, AVERAGES, strict=True)])


def emulated(path, point, snapshots, timed=True):
    """At the direct run's own thermal state and mean fluxes."""
    emulator, power = FluxEmulator.load(path), []
    known = MAIN if path == ANY_SHAPE_EMULATOR else MAIN.only(MAIN.family == 0)
    for i, each in enumerate(snapshots):
        state = [each[name] for name in THERMAL.values()]
        early = point["z_rei"] - timing.usual_z_rei(known, i, np.array([state]))[0]
        tau_eff = np.array(each["rescalings"]["tau_eff"])
        inputs = point | dict(zip(THERMAL, state, strict=True)) | {TIMING: early * timed}
        inputs = {name: np.full(len(tau_eff), x) for name, x in inputs.items()}
        inputs |= {"tau_eff": tau_eff} | emulator.feature_inputs(CAMPAIGN.family, inputs)
        power.append(np.exp(emulator.processes[emulator.index(each["z"])].predict(inputs)[0]))
    return np.array(power)


def recovered(point, snapshots, power):
    """The share of the posterior below each true value, for mock data without noise."""
    truth = dict(point)
    for part, each in zip(DATA, snapshots, strict=True):
        truth |= {at(name, part.z): each[name] for name in THERMAL.values()}
        tau_eff = each["rescalings"]["tau_eff"][MIDDLE]
        truth[at("tau0", part.z)] = tau_eff / fiducial_tau_eff(part.mean_z)
    # The mock's Planck agrees with its forest.
    planck = {"n_s": [point["n_s"], 0.004], "A_s": [point["A_s"], 2.962e-11]}
    changes = {f"priors.{name}": {"normal": x} for name, x in planck.items()}
    analysis = Analysis.read("dao", changes | {"sampler.walkers": 64})
    model, scale = analysis.model(), power / DATA.p1d_kms
    mock = replace(DATA, p1d_kms=power, covariance=DATA.covariance * np.outer(scale, scale))
    model = replace(model, probes=[replace(model.probes[0], data=mock)])
    samples = analyses.sample(analysis, model, np.random.default_rng(0))
    shares = {
        name: np.average(x < truth[name], weights=samples.weights)
        for name, x in samples.points.items()
    }
    print(f"f {point['f']:.3g}: χ² at the truth {model.chi2(batch_of_one(truth))[0]:.1f};", end=" ")
    shares = {name: x for name, x in shares.items() if name not in ("n_s", "A_s", "xi")}
    print("below it:", ", ".join(f"{name} {x:.1%}" for name, x in shares.items()), flush=True)
    return list(shares.values())


def by_scale(errors):
    low = DATA.k_skm < 0.11
    return ", ".join(f"{np.sqrt(np.mean(errors[..., bins] ** 2)):.1%}" for bins in (low, ~low))


def main(folder, *mocks):
    if not POINTS.exists():
        atomic.write_json(POINTS, choose())
    ledger = Ledger(Path(folder))
    corrections, errors, spectra = ledger.corrections(CAMPAIGN), [], []
    print("rms to 0.1 s/km and above: DAO; any shape; DAO without timing; the corrected 128³ run")
    for point in json.loads(POINTS.read_bytes()):
        run = CAMPAIGN.main_run(point)
        for each in CAMPAIGN.runs(point):
            ledger.records.result(each)
        snapshots = ledger.records.result(run.with_(cells=512, redshifts=MAIN_REDSHIFTS))
        snapshots, modes = snapshots["snapshots"], SUITE.k_skm.shape[1]
        direct = np.array([np.array(x["rescalings"]["p1d_kms"])[:, :modes] for x in snapshots])
        beyond = np.exp(corrections.beyond_one_box(run)[LEVELS])
        ours = [emulated(x, point, snapshots) / beyond for x in (DAO_EMULATOR, ANY_SHAPE_EMULATOR)]
        ours.append(emulated(DAO_EMULATOR, point, snapshots, timed=False) / beyond)
        ours.append(np.exp(corrections.at_fine_resolution(run)[LEVELS]))
        errors.append([binned(each) / binned(direct) - 1 for each in ours])
        values = ", ".join(f"{name} {point[name]:.3g}" for name in ("f", "k_peak", "A"))
        print(f"{values}:", "; ".join(map(by_scale, errors[-1])), flush=True)
        spectra.append((point, snapshots, binned(direct * beyond)[MIDDLE]))
    parts = np.array(errors), *np.split(np.array(errors), [OF_THE_PRIOR])
    for name, part in zip(("all", "of the prior", "of the posterior"), parts, strict=True):
        print(f"{name}:", "; ".join(map(by_scale, part.swapaxes(0, 1))))
    shares = [recovered(*each) for each in spectra[::-1]] if mocks else []
    for level in (0.68, 0.95) if mocks else ():
        inside = np.abs(np.array(shares) - 0.5) < level / 2
        print(f"within the central {level:.0%}: {inside.sum()} of {inside.size} true values")


if __name__ == "__main__":
    main(*sys.argv[1:])
