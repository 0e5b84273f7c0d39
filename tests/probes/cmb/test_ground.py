"""ACT DR6 and SPT-3G 2018, alone and with Planck."""

from dataclasses import replace
from types import SimpleNamespace

import camb
import numpy as np
import pytest
from scipy import sparse, stats
from scipy.linalg import block_diag

from undula.arrays import batch_of_one, select
from undula.cosmology.cmb import BASELINE, LMAX, calibrated, camb_parameters, spectra_of
from undula.cosmology.cmb_response import response
from undula.errors import UndulaError
from undula.files import public_data as files
from undula.probes.cmb import ground, plik, shared_sky
from undula.probes.cmb.bands import Bands
from undula.probes.cmb.combination import Combination
from undula.probes.cmb.ground import ACT, SPT
from undula.probes.cmb.measurements import window_rows
from undula.probes.cmb.probe import SKY
from undula.report.cmb import sections
from undula.workflows.analysis import Analysis

ALL = ("TT", "TE", "EE")
JOINT = "probes=[plik-lite, planck-lowl-tt, act-dr6, spt3g-2018]"
SLOW_ROLL = {"epsilon_1": 0.0, "epsilon_2": 1 - BASELINE.n_s}
DIPS = [
    {"tau_1": -101.2, "u_1": -0.0222, "l": 0.0916} | SLOW_ROLL,
    {"tau_1": -200.8, "u_1": -0.0239, "l": 0.0493} | SLOW_ROLL,
    {"tau_1": -378.3, "u_1": -0.0395, "l": 0.0118} | SLOW_ROLL,
]


@pytest.fixture(scope="module", autouse=True)
def ground_data(public_data):
    public_data("act_dr6", "spt3g_2018")


@pytest.fixture(scope="module")
def baseline():
    return calibrated(response().baseline, BASELINE.A_planck)


def published_chi2(release, file, temperature, polarization):
    """With every band, at given calibrations."""
    spectra = np.pad(np.loadtxt(files.path(file)).T[1:4], ((0, 0), (2, 0)))
    gains = temperature**2, temperature * polarization, polarization**2
    rows = zip(release.windows.values(), spectra, gains, strict=True)
    residuals = release.measured - np.concatenate([w @ d[: w.shape[1]] / g for w, d, g in rows])
    return residuals @ np.linalg.solve(release.covariance, residuals)


def test_act_gives_candls_test_value():
    release, file = ground.release(ACT), "act_dr6/ACT_DR6_TTTEEE_test_spec.txt"
    assert published_chi2(release, file, 1.01, 1.01 * 0.95) == pytest.approx(695.587041, abs=1e-5)


def test_spt_gives_candls_test_value_only_with_aberration():
    release, file = ground.release(SPT), "spt3g_2018/SPT3G_2018_TTTEEE_lite_test_spec.txt"
    assert published_chi2(release, file, 1.001, 1.001) == pytest.approx(141.740049, abs=1e-3)
    at_rest = release._replace(windows=ground._windows("spt3g_2018"))
    assert abs(published_chi2(at_rest, file, 1.001, 1.001) - 141.740049) > 0.1


@pytest.mark.parametrize(
    "experiment, plain, expected",
    [(ACT, 108.554, [10.120, 3.811, 3.213]), (SPT, 123.629, [2.581, -3.741, -0.116])],
)
def test_chi2_is_that_of_candl_on_cambs_spectra(model, baseline, experiment, plain, expected):
    """Those are from validation/cmb_ground_accuracy.py, which fits the calibrations exactly."""
    bands, probe = ground.bands(experiment), model(JOINT).probes[0]
    gaussian = Combination([bands], [], shifts_background=False).gaussian
    found = np.array([gaussian.chi2(probe.spectra(batch_of_one(dip))[0]) for dip in DIPS])
    assert gaussian.chi2(baseline) == pytest.approx(plain, abs=0.1)
    np.testing.assert_allclose(found - gaussian.chi2(baseline), expected, atol=0.05)
    assert bands.gaussian.chi2(baseline) != pytest.approx(plain, abs=0.1)


def test_smooth_change_of_cosmology_does_not_pass_for_a_dip(model, baseline):
    other = replace(BASELINE, omega_b=0.0220, omega_c=0.1225, theta_mc=1.0404)
    one, two = (spectra_of(camb.get_results(camb_parameters(c))) for c in (BASELINE, other))
    probe = model(JOINT).probes[0]
    dip = probe.spectra(batch_of_one(DIPS[0] | {"tau_1": -140}))[0] - baseline

    def significance_and_signal(combination):
        columns = combination.gaussian.windows @ np.array([two - one, dip]).reshape(2, -1).T
        sky, signal = combination.gaussian.whiten(columns).T
        return abs(sky @ signal) / np.linalg.norm(signal), signal @ signal

    default = Analysis.read("sound-speed-ground").model().probes[0].selection.combination
    faked, signal = significance_and_signal(default)
    faked_if_fixed, whole = significance_and_signal(replace(default, shifts_background=False))
    assert faked < 0.05 < faked_if_fixed / 5
    assert signal > whole / 2


def test_background_that_is_sampled_is_not_marginalised_too(model):
    assert model("probes=act-dr6").probes[0].selection.combination.shifts_background
    free = model("probes={act-dr6: {free_background: true}}").probes[0]
    assert not free.selection.combination.shifts_background
    assert "omega_b" in [parameter.name for parameter in free.parameters]


@pytest.mark.parametrize(
    "probes, last",
    [
        ("[planck, act-dr6]", (1000, 600, 600)),
        ("[plik-lite, act-dr6, spt3g-2018]", (1000, 600, 600)),
        ("[planck, {act-dr6: {spectra: EE}}]", (2508, 1996, 600)),
        ("[planck, spt3g-2018]", (2508, 1996, 1996)),
    ],
)
def test_planck_ends_where_act_takes_over(model, probes, last):
    combination = model(f"probes={probes}").probes[0].selection.combination
    planck = next(each for each in combination.experiments if each.experiment == plik.PLANCK)
    for part in (planck, *combination.others):
        seen = abs(part.windows).sum(axis=0).reshape(4, -1)
        for row, limit in zip(seen, last, strict=False):
            assert limit - 9 < np.flatnonzero(row).max() <= limit


def test_cut_multipoles_still_leave_the_bin_averages_to_plik_lite(baseline):
    within = plik.within_bins(ALL, shared_sky.LAST_PLANCK_MULTIPOLES, cross_correlations=True)
    bands = plik.bands(ALL, shared_sky.LAST_PLANCK_MULTIPOLES)
    assert within.count + len(bands.measured) == len(within.measured)
    assert within.chi2(baseline) / within.count == pytest.approx(1.05, abs=0.07)


def test_shared_cosmic_variance_is_that_of_random_skies(rng):
    ell, skies, tt, te, ee = 20, 20_000, 4.0, 1.2, 1.0
    t, e = rng.multivariate_normal([0, 0], [[tt, te], [te, ee]], (skies, 2 * ell + 1)).T
    expected = np.cov(np.mean([t * t, t * e, e * e], axis=1))
    windows = sparse.vstack([window_rows(name, np.eye(1, LMAX + 1, ell)) for name in ALL]).tocsr()
    one = Bands(ACT, np.array(ALL), windows, np.zeros(3), np.eye(3), np.zeros((3, 0)))
    spectra = np.outer([tt, te, ee, 0], np.ones(LMAX + 1))
    found = shared_sky.joint_covariance([one, replace(one, experiment=plik.PLANCK)], spectra)
    np.testing.assert_allclose(0.6 * found[:3, 3:], expected, rtol=0.06)
    np.testing.assert_array_equal(found[:3, :3], np.eye(3))


def test_same_sky_twice_tells_less_than_two_skies(baseline):
    """Uncut, so this also shows that every selection has a positive definite covariance."""
    experiments = [plik.bands(ALL), ground.bands(ACT), ground.bands(SPT)]
    ripple = (baseline * np.sin(np.arange(LMAX + 1) / 40) * (np.arange(LMAX + 1) < 1200)).ravel()

    def information(*chosen):
        gaussian = Combination(chosen, [], shifts_background=False).gaussian
        return np.sum(gaussian.whiten(gaussian.windows @ ripple[:, None]) ** 2)

    apart = [information(each) for each in experiments]
    assert apart[0] < information(*experiments) < apart[0] + 0.7 * sum(apart[1:])


def test_tables_and_compression_keep_the_chi2_of_the_spectra(model, rng):
    probe = model(JOINT).probes[0]
    points = probe.feature.prior().sample(rng, 4) | select(batch_of_one(SLOW_ROLL), [0] * 4)
    expected = [sum(part.chi2(s) for part in probe.measurements) for s in probe.spectra(points)]
    np.testing.assert_allclose(probe.chi2(points), expected, rtol=1e-6, atol=0.005)
    np.testing.assert_allclose(
        np.diff(-2 * probe.log_likelihood(points)), np.diff(expected), rtol=1e-3, atol=0.03
    )


def test_mock_skies_scatter_as_real_ones_with_unknown_calibrations(model, baseline, rng):
    """Band powers drawn with their covariance and calibrations, against the probe's own mocks."""
    probe, count = model(JOINT).probes[0], 1000
    combination, points = probe.selection.combination, select(batch_of_one(DIPS[0]), [0] * count)
    gaussian, experiments = combination.gaussian, combination.experiments
    covariance = shared_sky.joint_covariance(experiments, baseline)
    noise = np.linalg.cholesky(covariance) @ rng.standard_normal((len(covariance), count))
    calibration = block_diag(*(each.calibration for each in experiments))
    gains = calibration @ rng.standard_normal((calibration.shape[1], count))
    noise += gains * (gaussian.windows @ baseline.ravel())[:, None]
    signal = gaussian.windows @ (probe.spectra(select(points, [0]))[0] - baseline).reshape(-1, 1)
    real = np.sum(gaussian.whiten(noise - signal) ** 2 - gaussian.whiten(noise) ** 2, axis=0)
    mock, points = probe.mock(points, rng, featureless=True), points | {SKY: np.arange(count)}
    mocked = mock.chi2(points) - mock.chi2(points, featureless=True)
    assert stats.ks_2samp(real, mocked).pvalue > 0.001
    assert stats.ks_2samp(real, 1.5 * mocked).pvalue < 0.001


def test_residuals_shown_are_free_of_a_calibration_error(baseline):
    bands = ground.bands(ACT)
    dimmer = baseline * np.array([[1], [0.97], [0.94], [1]])
    bands = replace(bands, measured=bands.windows @ dimmer.ravel())
    (residuals,) = Combination([bands], [], shifts_background=True).residuals(baseline)
    errors = np.sqrt(np.diag(bands.covariance))
    assert np.abs(residuals / errors).max() < 0.1
    assert np.abs((bands.measured - bands.windows @ baseline.ravel()) / errors).max() > 3


def test_report_draws_each_experiment(model):
    fit = {"parameters": DIPS[0]}
    findings = SimpleNamespace(model=model(JOINT), summary={"featureless": fit, "modes": [fit]})
    captions = [plot.caption[:6] for plot in sections(findings)[0].blocks]
    assert captions == ["ACT DR", "Planck", "SPT-3G"]


def test_data_points_and_options(model):
    assert model("probes=act-dr6").data_points == 99
    assert model("probes={spt3g-2018: {spectra: [TE, EE]}}").data_points == 76
    assert Analysis.read("sound-speed-ground").model().data_points == 2344
    with pytest.raises(UndulaError, match="only planck"):
        model("probes={act-dr6: {cross_correlations: true}}")
    with pytest.raises(UndulaError, match="twice"):
        model("probes=[planck, plik-lite, act-dr6]")
