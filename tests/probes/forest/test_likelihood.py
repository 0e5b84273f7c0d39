from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import block_diag
from scipy.spatial import Delaunay

import undula
from undula import UndulaError
from undula.arrays import select, to_matrix
from undula.emulator.domain import Domain
from undula.emulator.flux_emulator import DAO_EMULATOR, FluxEmulator
from undula.probes.forest.likelihood import ForestProbe
from undula.probes.forest.priors import Nuisances
from undula.workflows.analysis import Analysis

DAO = {"f": 0.3, "k_peak": 10, "A": 1}
NO_NOISE = {"probes.boera2019.noise": False}


@pytest.fixture(scope="module")
def model(boera):
    return Analysis.read("dao", NO_NOISE).model()


@pytest.fixture(scope="module")
def draws(model):
    return model.prior().sample(np.random.default_rng(0), 300)


def column(result, name):
    return np.concatenate([part[name] for part in result["flux_power"]])


def test_likelihood_is_the_gaussian_that_the_printed_numbers_imply(boera, draws):
    emulator = FluxEmulator.load()
    emulator = replace(emulator, residual_covariance=0 * emulator.residual_covariance + 0.05**2)
    probe = ForestProbe(boera, emulator, emulator.feature, correlated_emulator_error=False)
    result = probe.details(select(draws, [200]))
    power, measured = column(result, "p1d_kms"), np.concatenate([p.p1d_kms for p in boera])
    covariance = block_diag(*(part.covariance for part in boera))
    covariance += np.diag(column(result, "error_kms") ** 2) + 0.05**2 * np.outer(power, power)
    expected = stats.multivariate_normal(power, covariance).logpdf(measured)
    assert probe.log_likelihood(draws)[200] == pytest.approx(expected, rel=1e-7)
    residual = power - measured
    assert probe.chi2(draws)[200] == pytest.approx(residual @ np.linalg.solve(covariance, residual))


def test_mean_flux_is_that_of_the_spectras_mean_redshift(boera):
    result = undula.evaluate("dao", DAO | {"tau0_z4.2": 1.1}, set=NO_NOISE)
    point = {k.removesuffix("_z4.2"): np.array([v]) for k, v in result["parameters"].items()}
    point["gamma_gas"], emulator = point["gamma"], FluxEmulator.load()
    modes = emulator.predict(4.2, point | {"tau_eff": np.array([1.1 * 0.0014 * 5.24**4])})[0][0]
    k = np.linspace(*boera[2].k_edges_skm.T, 2001)
    expected = np.interp(k, emulator.k_skm[2], modes).mean(axis=0)
    np.testing.assert_allclose(result["flux_power"][2]["p1d_kms"], expected, rtol=1e-4)


def test_no_feature_has_no_delta_chi2(boera):
    assert undula.evaluate("dao", DAO | {"f": 0})["delta_chi2"] == 0


def test_hotter_gas_and_a_cut_off_each_remove_small_scale_power(boera):
    def last_bin(**changes):
        return undula.evaluate("dao", DAO | {"f": 0} | changes)["flux_power"][2]["p1d_kms"][-1]

    assert last_bin(f=1, A=0) < 0.7 * last_bin()
    assert last_bin(**{"T0_z4.2": 10_000}) < 0.97 * last_bin()


def test_noise_term_adds_its_formula_at_its_redshift(boera):
    noisy = undula.evaluate("dao", DAO | {"a_n_z4.6": 2}, set={"probes.boera2019.noise": True})
    added = column(noisy, "p1d_kms") - column(undula.evaluate("dao", DAO), "p1d_kms")
    k = boera[1].k_skm
    window = np.exp(-((2.55 * k) ** 2) / 2) * np.sin(1.25 * k) / (1.25 * k)
    np.testing.assert_allclose(added, np.r_[0 * k, 2 * 0.1 / window**2, 0 * k], atol=1e-12)


def test_cut_drops_bins(boera):
    assert undula.evaluate("dao", DAO, set=["probes.boera2019.k_max_skm=0.13"])["data_points"] == 42


def test_prior_has_18_parameters_within_the_hulls(model, draws):
    assert len(draws) == 18
    model.check(draws)
    for z, (domain,) in model.probes[0].nuisances.domains.items():
        plane = Delaunay(domain.thermal_states[:, [0, 2]] / [1000, 1])
        assert plane.find_simplex(to_matrix(draws, [f"T0_z{z}", f"u0_z{z}"]) / [1000, 1]).min() >= 0
    assert draws["tau0_z4.6"].std() == pytest.approx(0.05, rel=0.15)
    assert draws["A_s"].std() == pytest.approx(2.962e-11, rel=0.15)


def test_the_gas_may_not_jump_between_redshifts(rng):
    """The suite's hull hardly reaches the limit on u₀, so this takes a wider one."""
    ends = {"T0": (1e3, 2e4), "gamma_gas": (0.5, 2), "u0": (0, 25)}
    box = FluxEmulator.load().domains[0].box | ends
    wide = Domain(box, np.array(list(product(*ends.values()))))
    draws = Nuisances(dict.fromkeys((5.0, 4.6, 4.2), (wide,)), False).prior().sample(rng, 500)
    for name, largest in (("T0", 5000), ("u0", 10)):
        jumps = np.abs(np.diff([draws[f"{name}_z{z}"] for z in (5.0, 4.6, 4.2)], axis=0))
        assert np.all(0.95 * largest < jumps.max(axis=1)) and jumps.max() <= largest


@pytest.mark.parametrize(
    ("at", "overrides", "message"),
    [
        ({"k_peak": 60}, {}, "k_peak = 60 is outside its range, 0.2 to 50"),
        ({"tau0_z5.0": 1.3}, {}, "tau0_z5.0 = 1.3 is outside"),
        ({"T0_z4.2": 14_000, "u0_z4.2": 4.2}, {}, "z = 4.2 is outside .* convex hull"),
        (
            {},
            {"feature.free_damping": True, "probes.boera2019.emulator": DAO_EMULATOR},
            r"k_damp\): its emulator knows only dao \(f, k_peak, A\)",
        ),
        ({}, {"probes.boera2019.emulator": "absent.h5"}, "no flux emulator at absent.h5"),
    ],
)
def test_what_the_emulator_has_not_learned_is_refused(boera, at, overrides, message):
    with pytest.raises(UndulaError, match=message):
        undula.evaluate("dao", DAO | at, set=overrides)
