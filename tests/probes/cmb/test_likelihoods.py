"""The data, against published values."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate

from undula.cosmology.cmb import BASELINE, LMAX, calibrated
from undula.cosmology.cmb_response import response
from undula.probes.cmb import lensing, low_multipoles, plik

ALL = ("TT", "TE", "EE")


@pytest.fixture(scope="module")
def baseline():
    return calibrated(response().baseline, BASELINE.A_planck)


def reference_spectra(name, rows):
    path = Path(os.environ.get("UNDULA_DATA", "data")).parent / "reference/cmb_spectra" / name
    if not path.exists():
        pytest.skip(f"needs {path}, a test spectrum from Prince & Dunkley's likelihood codes")
    ell, *columns = np.loadtxt(path).T
    spectra = np.zeros((4, LMAX + 1))
    spectra[np.ix_(rows, ell.astype(int))] = columns
    return spectra


def test_plik_lite_gives_the_published_value():
    spectra = reference_spectra("Dl_planck2015fit.dat", [0, 1, 2])
    assert -plik.bands(ALL).gaussian.chi2(spectra) / 2 == pytest.approx(-291.334812354, abs=1e-6)


@pytest.mark.parametrize("spectrum, expected", [("TT", -11.66080152), ("EE", 9.65623515)])
def test_compressed_low_multipoles_give_the_published_values(spectrum, expected):
    ell = np.arange(LMAX + 1)
    spectra = reference_spectra("example_Cl.txt", [0, 2]) * ell * (ell + 1) / (2 * np.pi)
    part = low_multipoles.compressed(spectrum)
    assert part.log_normalisation - part.chi2(spectra) / 2 == pytest.approx(expected, abs=1e-6)


def test_baseline_gives_cobayas_values(baseline):
    assert plik.bands(ALL).gaussian.chi2(baseline) == pytest.approx(584.24, abs=0.2)
    assert lensing.lensing().chi2(baseline) == pytest.approx(8.86, abs=0.05)


@pytest.mark.parametrize("spectra", [["TT"], ["TE"], ["EE"], ALL])
def test_fit_is_good_between_and_within_the_bins(baseline, spectra):
    between, within = plik.bands(spectra).gaussian, plik.within_bins(spectra)
    assert abs(between.chi2(baseline) - between.count) < 2 * np.sqrt(2 * between.count)
    assert 1.02 < within.chi2(baseline) / within.count < 1.07


@pytest.mark.parametrize("cross", [False, True])
def test_single_multipoles_do_not_count_the_bin_averages_again(baseline, cross):
    within = plik.within_bins(ALL, cross_correlations=cross)
    ripple = 1 + 0.02 * np.sin(np.arange(LMAX + 1) / 1.5)
    smooth, fast = (within.windows @ (baseline * f).ravel() for f in (0.02, ripple - 1))
    lite = plik.bands(ALL).gaussian
    in_bins = np.sum(lite.whiten(lite.windows @ (0.02 * baseline).reshape(-1, 1)) ** 2)
    assert np.sum(within.whiten(smooth[:, None]) ** 2) < 0.01 * in_bins
    assert np.sum(within.whiten(fast[:, None]) ** 2) > 0.3 * in_bins


def test_cross_correlations_whiten_the_residuals(baseline):
    """TT's and TE's residuals at one ℓ are correlated, with the sign of TE."""

    def correlation(cross):
        within = plik.within_bins(["TT", "TE"], cross_correlations=cross)
        white = within.whiten((within.measured - within.windows @ baseline.ravel())[:, None])[:, 0]
        return np.mean(white[:1000] * white[LMAX - 29 :][:1000] * np.sign(baseline[1, 30:1030]))

    assert correlation(False) > 0.25
    assert abs(correlation(True)) < 0.07


def test_low_multipoles_have_the_published_peaks_and_intervals():
    part = low_multipoles.single_temperature_multipoles()
    _, peak, below, above = plik.multipoles("TT")[:, :28]

    def mass(lower, upper):
        y = np.linspace(lower, upper, 40_001)
        return integrate.simpson(np.exp(-(part.pulls(y, part.log_peak) ** 2) / 2), x=y, axis=0)

    np.testing.assert_allclose(part.pulls(peak, part.log_peak), 0, atol=1e-12)
    shares = mass(peak - below, peak + above) / mass(part.offset, 400 * peak)
    np.testing.assert_allclose(shares, 0.6827, atol=0.003)


@pytest.mark.parametrize("multipoles", [slice(2, 16), slice(16, 30)])
def test_low_multipoles_add_up_to_the_compressed_bins(baseline, multipoles):
    factors, moments = np.linspace(0.5, 1.6, 111), []
    for part in (low_multipoles.single_temperature_multipoles(), low_multipoles.compressed("TT")):
        trials = np.tile(baseline, (len(factors), 1, 1))
        trials[:, 0, multipoles] *= factors[:, None]
        weights = np.exp(-np.array([part.chi2(trial) for trial in trials]) / 2)
        moments.append(
            (np.average(factors, weights=weights), np.cov(factors, aweights=weights) ** 0.5)
        )
    (mean, std), (binned_mean, binned_std) = moments
    assert abs(mean - binned_mean) < 0.35 * binned_std
    assert std == pytest.approx(binned_std, rel=0.15)
