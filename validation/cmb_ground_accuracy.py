"""ACT's and SPT's Δχ² against CAMB and candl, which share no code with the probe. 3 CPU minutes.

Needs `pip install candl-like==1.8.2`.

python validation/cmb_ground_accuracy.py
"""

import sys
from pathlib import Path

import camb
import numpy as np
from cmb_accuracy import primordial
from cmb_ground import DIPS, point
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import least_squares

from undula.cosmology.cmb import BASELINE, camb_parameters
from undula.probes.cmb import ground
from undula.probes.cmb.combination import Combination
from undula.workflows.analysis import Analysis

LAST = 6500
# The dips that bands of Δℓ = 50 can see, and one of the prior's latest, which peaks beyond them.
CASES = [*DIPS[:3], (-70, -0.02, 0.02)]
LIKELIHOODS = [
    (ground.ACT, "ACT_DR6_CMB_only_v0/ACT_DR6_CMB_only.yaml"),
    (ground.SPT, "SPT3G_2018_TTTEEE_v0/SPT3G_2018_TTTEEE_lite.yaml"),
    (ground.SPT, "SPT3G_2018_TTTEEE_v0/SPT3G_2018_TTTEEE.yaml"),
]


def direct_spectra(model):
    """Without a dip and then with each, with the accurate lensing that these multipoles need."""
    parameters = camb_parameters(lSampleBoost=6, lAccuracyBoost=2, AccurateBB=True)
    parameters.set_for_lmax(LAST, lens_potential_accuracy=8, lens_output_margin=1000)
    results, spectra = camb.get_results(parameters), []
    for index, dip in enumerate([CASES[0], *CASES]):
        results.power_spectra_from_transfer(primordial(model, point(dip), not index), silent=True)
        tt, ee, _, te = results.get_lensed_scalar_cls(LAST, CMB_unit="muK").T
        spectra.append(np.pad([tt, te, ee], ((0, 0), (0, 2001))) / BASELINE.A_planck**2)
    return spectra


class Peer:
    """candl's model, minimised over all its nuisance parameters with their priors."""

    def __init__(self, file):
        sys.modules["jax"] = None  # candl 1.8.2 fails with JAX 0.10, and does without it.
        import candl

        del sys.modules["jax"]
        self.like = like = candl.Like(
            str(Path(candl.__file__).parent / "data" / file), feedback=False
        )
        self.priors = [prior for prior in like.priors if "tau" not in prior.par_names]
        self.start = dict.fromkeys(like.required_nuisance_parameters, 1.0)
        for prior in self.priors:
            self.start |= zip(prior.par_names, np.ravel(prior.central_value), strict=True)

    def bands(self, spectra, values):
        powers = dict(zip(("TT", "TE", "EE"), spectra[:, self.like.ells], strict=True))
        return np.array(
            self.like.bin_model_specs(self.like.get_model_specs(values | {"Dl": powers}))
        )

    def chi2(self, spectra, plain, kept, measured=None):
        measured = np.array(self.like.data_bandpowers) if measured is None else measured
        covariance = np.array(self.like.covariance)
        if self.like.beam_correlation is not None:
            fiducial = self.bands(plain, self.start)
            covariance += np.array(self.like.beam_correlation) * np.outer(fiducial, fiducial)
        root = cholesky(covariance[np.ix_(kept, kept)], lower=True)

        def pulls(x):
            values = dict(zip(self.start, x, strict=True))
            residuals = (measured - self.bands(spectra, values))[kept]
            rows = [solve_triangular(root, residuals, lower=True)]
            for prior in self.priors:
                shifts = np.array([values[n] - self.start[n] for n in prior.par_names])
                rows.append(np.linalg.solve(np.linalg.cholesky(prior.prior_covariance), shifts))
            return np.concatenate(rows)

        return 2 * least_squares(pulls, list(self.start.values()), x_scale="jac", ftol=1e-7).cost


def main():
    model = Analysis.read("sound-speed").model()
    probe = model.probes[0]
    ours = [probe.spectra(point(CASES[0]), featureless=True)[0]]
    ours += [probe.spectra(point(dip))[0] for dip in CASES]
    theirs = direct_spectra(model)
    plain = theirs[0]
    print("featureless χ², then Δχ² at τ =", *(dip[0] for dip in CASES), "with ΛCDM fixed")
    for name, file in LIKELIHOODS:
        peer, bands = Peer(file), ground.bands(name)
        gaussian = Combination([bands], [], shifts_background=False).gaussian
        used = np.array(peer.like.effective_ells) < bands.centres.max() + 20
        padded = [np.hstack([a[:3], b[:, a.shape[1] :]]) for a, b in zip(ours, theirs, strict=True)]
        rows = {
            "undula": [gaussian.chi2(each) for each in ours],
            "candl, on undula's spectra": [peer.chi2(each, plain, used) for each in padded],
            "candl, on CAMB's": [peer.chi2(each, plain, used) for each in theirs],
            "the same, with every band": [peer.chi2(each, plain, used | True) for each in theirs],
        }
        print(file)
        for label, chi2 in rows.items():
            print(f"  {label}: {chi2[0]:.3f} |", np.round(np.subtract(chi2[1:], chi2[0]), 3))
        noiseless = peer.bands(plain, peer.start)
        within, whole = (
            np.array([peer.chi2(each, plain, kept, noiseless) for each in theirs[1:]])
            for kept in (used, used | True)
        )
        print(
            "  (S/N)²:",
            whole.round(2),
            "share in the bands left out:",
            (1 - within / whole).round(4),
        )


if __name__ == "__main__":
    main()
