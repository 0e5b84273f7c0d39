"""χ² through Cobaya and CAMB, beside undula's own. About 3 CPU minutes.

python validation/cobaya_agreement.py [dips] [others] [boosted] [priors] [forest]
"""

import sys
from time import process_time

import numpy as np
from cobaya.model import get_model

import undula
from undula.arrays import point_at, select
from undula.plugins.parameters import cobaya_name
from undula.priors.parameters import complete
from undula.workflows.analysis import Analysis

THEORY, FOREST = "undula.plugins.Primordial", "undula.plugins.Forest"
PLANCK = ["planck", "planck-lowl-ee", "planck-lensing"]
SLOW_ROLL = {"epsilon_1": 0.002, "epsilon_2": 0.03}
DIPS = [(-102, -0.022, 0.086), (-200, -0.024, 0.05), (-559, -0.032, 0.0095), (-801, -0.06, 0.03)]
NAMES = {"ns": "n_s", "ombh2": "omega_b", "omch2": "omega_c", "theta_MC_100": "theta_mc"}
NAMES |= {"tau": "tau_reio", "logA": "log_A_s"}
SHIFTED = {"omega_c": 0.1215, "log_A_s": 3.05, "tau_reio": 0.057, "A_planck": 1.001}
FREE = {"probes.planck.free_background": True}


def dip(tau, u, width):
    return {"tau_1": tau, "u_1": u, "l": width} | SLOW_ROLL


def models(feature, probes=PLANCK, settings=(), **camb):
    config = {"feature": feature, "probes": probes}
    info = undula.cobaya_input(config, set=settings)
    info["theory"]["camb"]["extra_args"] |= camb
    del info["sampler"]
    return get_model(info | {"debug": 40}), Analysis.read(config, settings).model()


def sampled(model, point):
    values = {cobaya_name(name): x for name, x in point_at(point, 0).items()}
    values |= {f"log10_{name}": np.log10(abs(x)) for name, x in values.items() if x}
    return {name: values[NAMES.get(name, name)] for name in model.prior.params}


def compare(title, pair, *points):
    """The points must differ only in their feature."""
    theirs, ours = pair
    points = [complete(ours.parameters, each) for each in points]
    faint = {name: x * 1e-9 for name, x in points[0].items() if name == "A" or name[:2] == "u_"}
    plain = -2 * theirs.loglike(sampled(theirs, points[0] | faint))[0]
    own_plain = ours.chi2(points[0], featureless=True)[0]
    print(f"{title}: featureless χ² {plain:.2f}, undula's {own_plain:.2f}")
    for point in points:
        started = process_time()
        change = -2 * theirs.loglike(sampled(theirs, point))[0] - plain
        seconds, own = process_time() - started, ours.chi2(point)[0] - own_plain
        first = list(point_at(point, 0).values())[:3]
        print(f"  {first}: Δχ² {change:.3f}, undula's {own:.3f}, in {seconds:.2f} s", flush=True)


def dips():
    points = [dip(*each) for each in DIPS]
    compare("one node", models("sound-speed"), *points)
    pair = models("sound-speed")
    camb = pair[0].theory["camb"]
    camb.extra_args = {key: x for key, x in camb.extra_args.items() if "Accuracy." not in key}
    compare("the same at CAMB's default accuracy", pair, *points)


def others():
    compare("log-oscillation", models("log-oscillation"), {"A": 0.03, "omega": 100, "phase": 1})
    fast = {"A": 0.03, "omega": 1900, "phase": 1}
    compare("linear-oscillation", models("linear-oscillation"), fast)
    compare("ACT and SPT", models("sound-speed", [*PLANCK, "act-dr6", "spt3g-2018"]), dip(*DIPS[1]))
    compare("free ΛCDM", models("sound-speed", settings=FREE), dip(*DIPS[3]) | SHIFTED)


def boosted():
    pair = models("sound-speed", settings=FREE, AccuracyBoost=2, lAccuracyBoost=2)
    compare("AccuracyBoost and lAccuracyBoost of 2", pair, dip(*DIPS[2]))
    compare("the same with free ΛCDM", pair, dip(*DIPS[3]) | SHIFTED)


def priors():
    """The accuracy is chosen from a few draws. Is it enough for many more?"""
    features = [
        {"nodes": 4},
        {"nodes": 2, "parameterization": "linear"},
        {"nodes": 3, "wide_prior": True},
    ]
    features = [{"model": "sound-speed"} | each for each in features]
    for feature in [*features, "log-oscillation", "linear-oscillation", "bump"]:
        theirs, ours = models(feature, ["planck-lowl-ee"])
        sampling, refused = theirs.theory[THEORY]._sampling, 0
        points = ours.prior().sample(np.random.default_rng(1), 2000)
        for row in range(2000):
            try:
                sampling.require_resolved(ours.feature, select(points, [row]))
            except undula.UndulaError:
                refused += 1
        print(f"{feature}: IntkAccuracyBoost {sampling.boost:g}, {refused} of 2000 unresolved")


def forest():
    """With the CMB, at a fixed and at a free background."""
    for settings in ({}, FREE):
        theirs, ours = models("sound-speed", [*PLANCK, "boera2019"], settings)
        gas = point_at(ours.probes[1].prior().sample(np.random.default_rng(0), 1), 0)
        point = complete(ours.parameters, dip(*DIPS[0]) | gas)
        found = theirs.loglikes(sampled(theirs, point), as_dict=True)[0]
        cmb_chi2, own = ours.probes[0].chi2(point)[0], ours.probes[1].log_likelihood(point)[0]
        likelihood = theirs.likelihood[FOREST]
        values, started = likelihood.current_state["params"], process_time()
        for _ in range(20):
            likelihood.logp(**values)
        print(
            f"linear_power {likelihood.linear_power}: the forest's ln L {found[FOREST]:.3f},",
            f"undula's {own:.3f}, in {50 * (process_time() - started):.1f} ms;",
            f"the CMB's χ² {-2 * found['undula.plugins.Cmb']:.2f}, undula's {cmb_chi2:.2f}",
        )
        given = likelihood._cosmology(point, values)
        print(f"  the emulator is given n_s = {given['n_s'][0]:.4f}, A_s = {given['A_s'][0]:.4g}")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (dips, others, boosted, priors, forest)}
    for name in sys.argv[1:] or checks:
        checks[name]()
