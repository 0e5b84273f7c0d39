"""The CMB probe's Δχ² against direct CAMB calculations. About 6 CPU minutes and 8 GB.

python validation/cmb_accuracy.py [posterior] [tables] [nonlinear] [background]
"""

import sys
from dataclasses import fields

import camb
import numpy as np

from undula.arrays import concatenate, point_at, select
from undula.cosmology.cmb import (
    BASELINE,
    LMAX,
    PIVOT_MPC,
    CmbCosmology,
    calibrated,
    camb_parameters,
    spectra_of,
)
from undula.cosmology.cmb_response import BASELINE_ACCURACY, KERNEL_ACCURACY
from undula.workflows.analysis import Analysis

K_MPC = np.geomspace(1e-6, 100, 400_000)
# Every multipole, and lensing at every angle.
EVERYWHERE = KERNEL_ACCURACY | {"BesselBoost": 1, "AccurateBB": True}
RNG = np.random.default_rng(0)


def posterior_points(overrides, draws, modes):
    """The model, and draws from its posterior followed by its best modes."""
    analysis = Analysis.read("sound-speed-full", {"sampler.effective_samples": 500} | overrides)
    model, sampler = analysis.model(), analysis.sampler.model_copy(update={"particles": 3000})
    samples = sampler.sample(model.target(), RNG)
    drawn = select(samples.points, RNG.choice(len(samples.weights), draws, p=samples.weights))
    if not modes:
        return model, drawn
    best = select(sampler.modes(model.target(), samples, RNG), slice(modes))
    return model, concatenate([drawn, best])


def primordial(model, point, featureless, amplitude=BASELINE.A_s):
    (n_s,), _ = model.feature.smooth_spectra(point)
    change = 0 if featureless else model.feature.power_change(K_MPC, point)[0]
    power = camb.SplinedInitialPower(effective_ns_for_nonlinear=n_s)
    values = amplitude * (K_MPC / PIVOT_MPC) ** (n_s - 1) * (1 + change)
    power.set_scalar_log_regular(K_MPC[0], K_MPC[-1], values)
    return power


class Tensors:
    def __init__(self):
        parameters = camb_parameters(AccuracyBoost=2, lSampleBoost=2)
        parameters.WantScalars, parameters.WantTensors, parameters.DoLensing = False, True, False
        parameters.NonLinear = camb.model.NonLinear_none
        parameters.max_l_tensor, parameters.max_eta_k_tensor = 1500, 4000
        self.results = camb.get_transfer_functions(parameters)

    def __call__(self, point):
        r = 16 * point["epsilon_1"][0]
        power = camb.InitialPowerLaw(As=BASELINE.A_s, r=r, nt=-r / 8)
        self.results.power_spectra_from_transfer(power)
        tt, ee, _, te = self.results.get_tensor_cls(LMAX, CMB_unit="muK").T
        return np.array([tt, te, ee, 0 * tt])


def data_chi2(model, spectra, calibration=BASELINE.A_planck):
    return sum(part.chi2(calibrated(spectra, calibration)) for part in model.probes[0].measurements)


def direct(model, point, results, tensors, cosmology=BASELINE, plain=None):
    """χ² with and without the feature, from CAMB's own sums and full lensing.

    `plain` takes the place of the featureless scalar spectra, if it is more accurate.
    """
    spectra = []
    for featureless in (False, True):
        power = primordial(model, point, featureless, cosmology.A_s)
        results.power_spectra_from_transfer(power, silent=True)
        spectra.append(spectra_of(results))
    extra = tensors(point) + (0 if plain is None else plain - spectra[1])
    return np.array([data_chi2(model, each + extra, cosmology.A_planck) for each in spectra])


def ours(model, points):
    """Δχ² as `evaluate` gives it, and as the samplers see it."""
    exact = model.chi2(points) - model.chi2(points, featureless=True)
    fast = -2 * (model.log_likelihood(points) - model.log_likelihood(points, featureless=True))
    return exact, fast


def posterior(tensors):
    cases = {
        "1 node": posterior_points({}, 16, 12),
        "4 nodes": posterior_points({"feature.nodes": 4}, 14, 4),
        "2 nodes, linear": posterior_points(
            {"feature.nodes": 2, "feature.parameterization": "linear"}, 6, 3
        ),
        "1 node, wide prior": posterior_points({"feature.wide_prior": True}, 6, 3),
    }
    early = {
        "tau_1": [-5e3, -9e3, -1.5e4, -2e4],
        "u_1": [-0.05, -0.1, -0.2, -0.02],
        "l": [0.02, 0.04, 0.1, 0.007],
    }
    early |= {"epsilon_1": [0.002] * 4, "epsilon_2": [0.03] * 4}
    cases["dips at −5000 to −20000"] = (
        cases["1 node, wide prior"][0],
        {name: np.array(x) for name, x in early.items()},
    )
    results = camb.get_results(camb_parameters(AccuracyBoost=2, lAccuracyBoost=2, **EVERYWHERE))
    camb.free_global_memory()
    print("points | number | Δχ² range | n_s range | rms and largest error: integrated | tabulated")
    for name, (model, points) in cases.items():
        rows = range(len(points["l"]))
        chi2 = np.array([direct(model, select(points, [i]), results, tensors) for i in rows])
        truth, n_s = chi2[:, 0] - chi2[:, 1], model.feature.smooth_spectra(points)[0]
        errors = [
            f"{np.std(x - truth, mean=0):.3f}, {np.abs(x - truth).max():.3f}"
            for x in ours(model, points)
        ]
        ranges = f"{truth.min():.1f} to {truth.max():.1f} | {n_s.min():.3f} to {n_s.max():.3f}"
        print(name, len(rows), ranges, *errors, sep=" | ", flush=True)
        offset = model.chi2(points, featureless=True) - chi2[:, 1]
        print(f"  featureless χ² minus CAMB's: {offset.mean():.3f} ± {offset.std():.3f}")


def tables(tensors):
    """The samplers' tables against the integral that `posterior` checks, on many more draws."""
    for nodes in (1, 4):
        exact, fast = ours(*posterior_points({"feature.nodes": nodes}, 5000, 0))
        print(f"{nodes} nodes: tables minus integral, at most {np.abs(fast - exact).max():.3f}")


def nonlinear(tensors):
    """The response keeps the baseline's non-linear correction to lensing. What does that cost?"""
    model, points = posterior_points({}, 3, 2)
    frozen = camb.get_results(camb_parameters(lSampleBoost=2))
    for row in range(5):
        point, values = select(points, [row]), []
        for featureless in (False, True):
            parameters = camb_parameters(lSampleBoost=2)
            parameters.set_initial_power(primordial(model, point, featureless))
            values.append(
                data_chi2(model, spectra_of(camb.get_results(parameters)) + tensors(point))
            )
        difference = -np.diff(direct(model, point, frozen, tensors) - values)[0]
        print(f"τ = {point['tau_1'][0]:.0f}: freezing it changes Δχ² by {difference:+.4f}")


def background(tensors):
    """With ΛCDM free: posterior draws of the background, each with the best three dips."""
    model, points = posterior_points({"probes.planck.free_background": True}, 3, 3)
    dips = [{name: points[name][[row]] for name in ("tau_1", "u_1", "l")} for row in (3, 4, 5)]
    for row in range(3):
        values = point_at(points | model.feature.derived(points), row)
        cosmology = CmbCosmology(**{each.name: values[each.name] for each in fields(BASELINE)})
        plain = spectra_of(camb.get_results(camb_parameters(cosmology, **BASELINE_ACCURACY)))
        results = camb.get_results(camb_parameters(cosmology, **EVERYWHERE))
        here = concatenate([select(points, [row]) | dip for dip in dips])
        chi2 = np.array(
            [direct(model, select(here, [i]), results, tensors, cosmology, plain) for i in range(3)]
        )
        offset = model.chi2(here, featureless=True)[0] - chi2[0, 1]
        errors = ours(model, here)[1] - (chi2[:, 0] - chi2[:, 1])
        print(cosmology, f"\n  featureless χ² error {offset:+.3f}, Δχ² errors {errors.round(3)}")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (posterior, tables, nonlinear, background)}
    shared = Tensors()
    for name in sys.argv[1:] or checks:
        checks[name](shared)
