"""What ACT DR6 and SPT-3G 2018 say about the paper's five dips. Under a CPU minute.

python validation/cmb_ground.py
"""

from dataclasses import replace
from unittest.mock import patch

import camb
import numpy as np
from scipy import stats

from undula.arrays import batch_of_one
from undula.cosmology.cmb import BASELINE, camb_parameters, spectra_of
from undula.cosmology.cmb_response import response
from undula.probes.cmb import ground, lensing, plik, shared_sky
from undula.probes.cmb.combination import Combination
from undula.workflows.analysis import Analysis

ALL = ("TT", "TE", "EE")
# τ, u and l of these modes of `undula run sound-speed-full`.
DIPS = [
    (-101.2, -0.0222, 0.0916),
    (-200.8, -0.0239, 0.0493),
    (-378.3, -0.0395, 0.0118),
    (-799.0, -0.0629, 0.0303),
    (-994.0, -0.0277, 0.0083),
]


def point(dip, n_s=BASELINE.n_s):
    values = dict(zip(("tau_1", "u_1", "l"), dip, strict=True))
    return batch_of_one(values | {"epsilon_1": 0, "epsilon_2": 1 - n_s})


def columns():
    """The baseline spectra, their change with n_s, and their change with each dip."""
    probe = Analysis.read("sound-speed").model().probes[0]
    plain, tilted = (
        probe.spectra(point(DIPS[0], BASELINE.n_s + shift), featureless=True) for shift in (0, 0.01)
    )
    changes = [tilted - plain, *(probe.spectra(point(dip)) - plain for dip in DIPS)]
    return np.column_stack([each.ravel() for each in (plain, *changes)])


def products(combination, spectra):
    """Each dip's product with the data, and with itself, once n_s is fitted.

    With the dip's depth times a, Δχ² = a² own − 2a with_data.
    """
    gaussian = combination.gaussian
    rows = gaussian.windows @ spectra
    rows[:, 0] = gaussian.measured - rows[:, 0]
    rows[:, [0, 1]] = rows[:, [1, 0]]
    data, *dips = without_first(gaussian.whiten(rows))
    return np.array([np.dot(dips, data), np.vecdot(dips, dips)])


def without_first(white):
    """The other columns as rows, with the first projected out."""
    first, others = white[:, 0] / np.linalg.norm(white[:, 0]), white[:, 1:].T
    return others - np.outer(others @ first, first)


def show(title, with_data, own):
    print(f"\n{title}\nτ | Δχ² | if real | depth over Planck's | below 1 by | above zero by")
    for (tau, *_), x, signal in zip(DIPS, with_data, own, strict=True):
        ratio = np.sqrt(signal)
        print(
            f"{tau:.0f} | {signal - 2 * x:+.1f} | {-signal:.1f} ± {2 * ratio:.1f} | "
            f"{x / signal:.2f} ± {1 / ratio:.2f} | {(signal - x) / ratio:.1f}σ | {x / ratio:.1f}σ"
        )


def overlap_amplitude(planck, experiments, baseline):
    """The factor on the shared cosmic variance that the residuals themselves prefer."""
    factors, values = np.linspace(-0.5, 1.3, 19), []
    for factor in factors:
        with scaled_overlaps(factor):
            gaussian = Combination([planck, *experiments], [], shifts_background=True).gaussian
            volume = np.linalg.slogdet(gaussian.whiten(np.eye(gaussian.count)))[1]
            values.append(gaussian.chi2(baseline) - 2 * volume)
    print("\nFactor on the overlaps: −2 ln L, from its least")
    print(*(f"{f:.1f}: {x - min(values):.1f}" for f, x in zip(factors, values, strict=True)))


def faked_dips(experiments):
    """The best single dip, n_s fitted, on noiseless skies two of Planck's errors from its fit."""
    feature, reply = Analysis.read("sound-speed").feature, response()
    tau, width = np.meshgrid(-np.geomspace(63, 500, 150), np.geomspace(0.01, 0.3, 8))
    bank = {"tau_1": tau.ravel(), "u_1": np.full(tau.size, -0.01), "l": width.ravel()}
    changes = np.vstack([np.log(reply.k_mpc), feature.power_change(reply.k_mpc, bank)])
    signals = reply.kernel.reshape(-1, len(reply.k_mpc)) @ changes.T.astype(np.float32)
    shifts = {"omega_b": 3e-4, "omega_c": 2.4e-3, "theta_mc": 6e-4, "log_A_s": 0.012}
    others = [
        replace(BASELINE, **{name: getattr(BASELINE, name) + sign * shift})
        for name, shift in shifts.items()
        for sign in (1, -1)
    ]
    plain, *skies = (spectra_of(camb.get_results(camb_parameters(c))) for c in [BASELINE, *others])
    columns = np.column_stack([signals, *((sky - plain).ravel() for sky in skies)])
    print("\nΔχ² faked by a shift up, then down, in", *shifts)
    for marginalised in (False, True):
        gaussian = Combination(experiments, [], marginalised).gaussian
        white = without_first(gaussian.whiten(gaussian.windows @ columns))
        dips, data = white[: tau.size], white[tau.size :]
        best = np.max(data @ dips.T / np.linalg.norm(dips, axis=1), axis=1).clip(0)
        print("marginalised" if marginalised else "fixed", np.round(-(best**2), 3))


def scaled_overlaps(factor):
    overlaps = shared_sky.OVERLAPS
    return patch.dict(overlaps, {pair: factor * value for pair, value in overlaps.items()})


def main():
    spectra = columns()
    act, spt = ground.bands(ground.ACT), ground.bands(ground.SPT)
    planck = Combination([plik.bands(ALL)], [plik.within_bins(ALL), lensing.lensing()], True)
    alone = products(planck, spectra)
    show("Planck from ℓ = 30", *alone)

    def given_planck(*experiments):
        """By the chain rule, what the joint likelihood adds is independent of all Planck's data."""
        joint = replace(planck, experiments=[*planck.experiments, *experiments])
        return products(joint, spectra) - alone

    show("ACT, given Planck", *given_planck(act))
    show("SPT, given Planck", *given_planck(spt))
    show("Both, given Planck", *given_planck(act, spt))
    for factor in (0, 1.3):
        with scaled_overlaps(factor):
            show(f"Both, given Planck, with the overlaps times {factor}", *given_planck(act, spt))
    show("Both, without Planck", *products(Combination([act, spt], [], True), spectra))
    for bands in (act, spt):
        chi2 = Combination([bands], [], True).gaussian.chi2(spectra[:, 0])
        count = len(bands.measured)
        print(
            f"{bands.experiment}: χ² = {chi2:.1f} for {count}, p = {stats.chi2.sf(chi2, count):.2f}"
        )
    overlap_amplitude(planck.experiments[0], [act, spt], spectra[:, 0])
    faked_dips([plik.bands(ALL, shared_sky.LAST_PLANCK_MULTIPOLES), act, spt])


if __name__ == "__main__":
    main()
