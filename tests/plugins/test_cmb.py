from functools import cache

import numpy as np
import pytest
from cobaya.theory import Theory

from undula import UndulaError
from undula.cosmology.cmb import BASELINE
from undula.cosmology.cmb_response import response
from undula.plugins.official import refuse_repeated_data
from undula.probes.cmb.options import CmbOptions
from undula.workflows.analysis import Analysis

pytestmark = pytest.mark.usefixtures("planck")

CMB = "undula.plugins.Cmb"


@cache
def baseline():
    return response().baseline


class Baseline(Theory):
    """undula's own spectra, so that only the likelihood is tested."""

    params = {"unused": 0}  # noqa: RUF012

    def get_Cl(self, ell_factor):
        return dict(zip(("tt", "te", "ee", "pp"), baseline(), strict=True))


def on_baseline(**options):
    return {"theory": {"baseline": Baseline}, "likelihood": {CMB: options}}


def test_act_and_spt_are_marginalised_as_in_undula(build, public_data):
    public_data("act_dr6", "spt3g_2018")
    probes = ["plik-lite", "planck-lowl-tt", "planck-lowl-ee", "act-dr6", "spt3g-2018"]
    own = Analysis.read({"feature": "bump", "probes": probes}).model().probes[0]
    spectra = baseline() * np.array([BASELINE.A_planck**-2] * 3 + [1])[:, None]
    inputs = [on_baseline(probes=probes, marginalise_background=x) for x in (True, False)]
    calibration = {"params": {"A_planck": BASELINE.A_planck}}
    fixed, free = (-2 * build(each, calibration).loglike({})[0] for each in inputs)
    assert fixed == pytest.approx(sum(part.chi2(spectra) for part in own.measurements))
    assert free > fixed + 0.1
    with pytest.raises(UndulaError, match="varies A_planck"):
        build(inputs[0])


def test_the_calibration_has_plancks_prior(build):
    model = build(on_baseline(probes="plik-lite"))
    assert model.logprior([1]) - model.logprior([1.0025]) == pytest.approx(0.5)
    assert -2 * model.loglike([BASELINE.A_planck])[0] == pytest.approx(584.24, abs=0.1)
    assert model.loglike([1.01])[0] < model.loglike([1])[0] - 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"probes": ["planck", "plik-lite"]}, "twice"),
        ({"probes": "boera2019"}, "belongs to the other"),
        ({"probes": {"plik-lite": {"free_background": True}}}, "drop free_background"),
        ({"probes": "plik-lite", "marginalise_background": True}, "option for act-dr6"),
    ],
)
def test_faulty_options(build, options, message):
    with pytest.raises(UndulaError, match=message):
        build(on_baseline(**options))


def test_official_likelihoods_of_the_same_sky_are_refused():
    from cobaya.likelihoods.planck_2018_highl_plik.TTTEEE_unbinned import TTTEEE_unbinned
    from cobaya.likelihoods.planck_2018_lensing import native
    from cobaya.likelihoods.planck_2018_lowl.EE import EE
    from cobaya.likelihoods.planck_2018_lowl.TT import TT

    names = {each: [each.get_qualified_class_name()] for each in (TTTEEE_unbinned, native, EE, TT)}
    refuse_repeated_data([CmbOptions(name="planck")], names[EE] + names[native])
    pairs = {"act-dr6": TTTEEE_unbinned, "planck": TT, "planck-lensing": native}
    for ours, theirs in pairs.items():
        with pytest.raises(UndulaError, match="same sky twice"):
            refuse_repeated_data([CmbOptions(name=ours)], names[theirs])
