"""One likelihood call: undula beside Cobaya with CAMB, on one core. Needs `pip install cobaya`.

OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=1 python benchmarks/cmb_likelihood.py

Both see the same data and dips, at every multipole. Cobaya keeps CAMB's transfer functions between
calls, for which its lensing must be linear: with the non-linear correction it would repeat the
line-of-sight integrals at each point.
"""

import time

import numpy as np
from cobaya.likelihood import Likelihood
from cobaya.model import get_model
from cobaya.theory import Theory

from undula.arrays import batch_of_one, point_at, select
from undula.cosmology.cmb import BASELINE, LMAX, PIVOT_MPC, calibrated
from undula.cosmology.cmb_response import KERNEL_ACCURACY
from undula.workflows.analysis import Analysis

K_MPC = np.geomspace(1e-6, 10, 30_000)
PEER_CALLS = 20
BATCHES = (4000, 10, 1)  # The samplers use the first.


def posterior(nodes):
    settings = {"feature.nodes": nodes, "sampler.particles": 1000, "sampler.effective_samples": 100}
    analysis = Analysis.read("sound-speed", settings)
    model, rng = analysis.model(), np.random.default_rng(0)
    points = analysis.sampler.sample(model.target(), rng).points
    return model, select(points, rng.integers(len(points["l"]), size=BATCHES[0]))


def cobaya_model(model, all_angles):
    names = [parameter.name for parameter in model.parameters]

    class Dips(Theory):
        params = dict.fromkeys(names)

        def calculate(self, state, want_derived=True, **values):
            point = batch_of_one(values)
            n_s = model.feature.smooth_spectra(point)[0]
            smooth = BASELINE.A_s * (K_MPC / PIVOT_MPC) ** (n_s - 1)
            power = smooth * (1 + model.feature.power_change(K_MPC, point)[0])
            state["power"] = {"kmin": K_MPC[0], "kmax": K_MPC[-1], "Pk": power, "log_regular": True}

        def get_primordial_scalar_pk(self):
            return self.current_state["power"]

    class Planck(Likelihood):
        def get_requirements(self):
            return {"Cl": dict.fromkeys(("tt", "te", "ee", "pp"), LMAX)}

        def logp(self, **values):
            cls = self.provider.get_Cl(ell_factor=True)
            spectra = np.array([cls[name][: LMAX + 1] for name in ("tt", "te", "ee", "pp")])
            spectra = calibrated(spectra, BASELINE.A_planck)
            return -sum(part.chi2(spectra) for part in model.probes[0].measurements) / 2

    accuracy = KERNEL_ACCURACY | {"AccurateBB": all_angles}
    extra = {f"Accuracy.{name}": value for name, value in accuracy.items()}
    extra |= {"lens_potential_accuracy": 0, "recfast_approx_model": "planck", "nnu": 3.044}
    extra["bbn_predictor"] = "PArthENoPE_880.2_standard.dat"
    fixed = {"ombh2": BASELINE.omega_b, "omch2": BASELINE.omega_c, "tau": BASELINE.tau_reio}
    fixed |= {"cosmomc_theta": BASELINE.theta_mc / 100, "mnu": 0.06}
    return get_model(
        {
            "theory": {"dips": Dips, "camb": {"external_primordial_pk": True, "extra_args": extra}},
            "likelihood": {"planck": Planck},
            "params": fixed | {name: {"prior": {"min": -1e5, "max": 1e5}} for name in names},
            "debug": 40,
        }
    )


def seconds(work, repeats):
    work(0)
    times = []
    for repeat in range(1, repeats + 1):
        started = time.perf_counter()
        work(repeat)
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def own_times(model, points):
    """Seconds for each point, by the size of the batch."""

    def per_point(size):
        rng, repeats = np.random.default_rng(0), max(1000 // size, 20)
        batches = [select(points, rng.permutation(BATCHES[0])[:size]) for _ in range(repeats + 1)]
        return seconds(lambda row: model.log_likelihood(batches[row]), repeats) / size

    return {size: per_point(size) for size in BATCHES}


def peer_time(model, points, all_angles):
    peer = cobaya_model(model, all_angles)
    cost = seconds(
        lambda row: peer.loglike(point_at(points, row), return_derived=False), PEER_CALLS
    )
    dip = {"tau_1": -559, "u_1": -0.032, "l": 0.0095, "epsilon_1": 0, "epsilon_2": 0.034}
    both = [dip, dip | {"u_1": -1e-9}]
    theirs = 2 * np.diff([peer.loglike(each, return_derived=False) for each in both])[0]
    ours = 2 * np.diff([model.log_likelihood(batch_of_one(each))[0] for each in both])[0]
    print(
        f"Cobaya, AccurateBB={all_angles}: {1e3 * cost:.0f} ms; "
        f"Δχ² at τ = −559: {theirs:.2f}, undula {ours:.2f}"
    )
    return cost


if __name__ == "__main__":
    cases = {nodes: posterior(nodes) for nodes in (1, 4)}
    peers = [peer_time(*cases[1], all_angles) for all_angles in (True, False)]
    for nodes, case in cases.items():
        for size, cost in own_times(*case).items():
            ratios = " and ".join(f"{peer / cost:,.0f}×" for peer in peers)
            print(f"undula, {nodes} nodes, {size} at once: {1e6 * cost:.1f} µs, {ratios} faster")
