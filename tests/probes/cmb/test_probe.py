import camb
import numpy as np
import pytest
from scipy import stats

import undula
from undula.arrays import batch_of_one, select
from undula.cosmology import cmb_templates
from undula.cosmology.cmb import BASELINE, PIVOT_MPC, calibrated, camb_parameters, spectra_of
from undula.cosmology.cmb_response import response
from undula.errors import UndulaError
from undula.features.base import PrimordialFeature
from undula.priors.distributions import Uniform
from undula.priors.joint import Independent
from undula.priors.parameters import Parameter
from undula.probes.cmb import probe as probe_module
from undula.probes.cmb import smooth
from undula.probes.cmb.probe import SKY
from undula.probes.registry import build_probes, parse_probe

DIP = {"tau_1": -102, "u_1": -0.022, "l": 0.086}
SLOW_ROLL = {"epsilon_1": 0.0, "epsilon_2": 1 - BASELINE.n_s}


def delta_chi2(probe, points):
    return probe.chi2(points) - probe.chi2(points, featureless=True)


def tabulated_delta_chi2(probe, points):
    return -2 * (probe.log_likelihood(points) - probe.log_likelihood(points, featureless=True))


@pytest.mark.parametrize(
    "at, lite, joined",
    [
        (DIP, -11.82, -12.35),
        ({"tau_1": -200, "u_1": -0.024, "l": 0.05}, -8.62, -8.55),
        ({"tau_1": -801, "u_1": -0.06, "l": 0.03}, -11.41, -7.83),
        ({"tau_1": -102, "tau_2": -200, "u_1": -0.02, "u_2": -0.02, "l": 0.06}, -17.57, -17.97),
    ],
)
def test_values_of_an_independent_implementation(model, at, lite, joined):
    """It had CAMB's usual accuracy and lensing, and nothing below ℓ = 30."""
    nodes, point = f"feature.nodes={len(at) // 2}", batch_of_one(at | SLOW_ROLL)
    assert delta_chi2(model(nodes, "probes=plik-lite"), point) == pytest.approx(lite, abs=0.15)
    probe = model(nodes).probes[0]
    low = [
        probe.measurements[-1].chi2(probe.spectra(point, featureless=f)[0]) for f in (True, False)
    ]
    assert delta_chi2(probe, point) - np.diff(low) == pytest.approx(joined, abs=0.15)


def test_delta_chi2_matches_camb_with_a_tilt(model):
    """CAMB interpolates in ℓ here, so the dips are late. Validation has the early ones."""
    probe, k = model().probes[0], np.geomspace(1e-6, 100, 100_000)
    results = camb.get_results(camb_parameters(lSampleBoost=4, AccurateBB=True))

    def spectra(n_s, change):
        power = camb.SplinedInitialPower(effective_ns_for_nonlinear=n_s)
        values = BASELINE.A_s * (k / PIVOT_MPC) ** (n_s - 1) * (1 + change)
        power.set_scalar_log_regular(k[0], k[-1], values)
        results.power_spectra_from_transfer(power, silent=True)
        return spectra_of(results)

    correction = response().baseline - spectra(BASELINE.n_s, 0)
    for dip, n_s in ((DIP, 0.95), ({"tau_1": -200, "u_1": -0.05, "l": 0.03}, 0.98)):
        point = batch_of_one(dip | {"epsilon_1": 0, "epsilon_2": 1 - n_s})
        both = [spectra(n_s, f) + correction for f in (0, probe.feature.power_change(k, point)[0])]
        chi2 = [
            sum(m.chi2(calibrated(s, BASELINE.A_planck)) for m in probe.measurements) for s in both
        ]
        assert delta_chi2(probe, point) == pytest.approx(np.diff(chi2), abs=0.05)
        untilted = delta_chi2(probe, batch_of_one(dip | SLOW_ROLL))
        assert abs(untilted - np.diff(chi2)) > 0.2


@pytest.mark.parametrize(
    "probes", ["planck", "[planck-lowl-tt, planck-lowl-ee, planck-lensing]", "planck-lowl-ee"]
)
def test_compression_keeps_the_chi2_of_the_spectra(model, probes, rng):
    probe = model(f"probes={probes}").probes[0]
    points = probe.feature.prior().sample(rng, 4)
    expected = [
        sum(part.chi2(each) for part in probe.measurements) for each in probe.spectra(points)
    ]
    np.testing.assert_allclose(probe.chi2(points), expected, rtol=1e-6, atol=0.005)


@pytest.mark.parametrize(
    "setting", ["nodes=1", "nodes=4", "parameterization=linear", "wide_prior=true"]
)
def test_tables_match_direct_integration_across_the_prior(model, setting, rng):
    probe = model(f"feature.{setting}").probes[0]
    points = probe.feature.prior().sample(rng, 300)
    points["epsilon_1"] /= 5
    points["epsilon_2"] = rng.normal(0.034, 0.006, 300) - 2 * points["epsilon_1"]
    expected = delta_chi2(probe, points)
    np.testing.assert_allclose(tabulated_delta_chi2(probe, points), expected, rtol=1e-3, atol=0.03)


def test_tables_keep_their_precision_for_a_deep_wide_dip_on_a_fine_grid(model):
    """The close late nodes overshoot, which sends the whole profile to that grid."""
    probe = model("feature.nodes=3").probes[0]
    taus = {"tau_1": -116, "tau_2": -128, "tau_3": -959}
    point = batch_of_one(taus | {"u_1": -0.0054, "u_2": -7e-4, "u_3": -0.4, "l": 0.19} | SLOW_ROLL)
    assert tabulated_delta_chi2(probe, point) == pytest.approx(delta_chi2(probe, point), abs=0.03)


def test_points_beyond_the_tables_are_integrated(model):
    probe = model().probes[0]
    points = {"tau_1": np.array([-12_000.0, -102]), "u_1": np.full(2, -0.05), "l": np.full(2, 0.02)}
    points |= select(batch_of_one(SLOW_ROLL), [0, 0])
    assert list(probe.feature.expansion().coefficients(points).covered) == [False, True]
    np.testing.assert_allclose(
        tabulated_delta_chi2(probe, points), delta_chi2(probe, points), atol=0.01
    )


class Ripple(PrimordialFeature):
    """A feature that offers nothing but ΔP/P."""

    model: str = "ripple"

    @property
    def parameters(self):
        return Parameter("size", "a"), Parameter("frequency", "w")

    def prior(self):
        return Independent({"size": Uniform(0, 0.1), "frequency": Uniform(0, 1000)})

    def power_change(self, k_mpc, points):
        return points["size"][:, None] * np.cos(np.outer(points["frequency"], k_mpc))


def ripple_probe(name="planck", **options):
    return build_probes([parse_probe(name, options)], Ripple())[0]


def test_any_feature_works_and_a_constant_one_scales_the_spectra():
    probe = ripple_probe()
    assert [parameter.name for parameter in probe.parameters] == ["n_s"]
    point = batch_of_one({"size": 0.01, "frequency": 0, "n_s": 0.96})
    probe.check(point)
    ratio = probe.spectra(point)[0, :, 2:900] / probe.spectra(point, featureless=True)[0, :, 2:900]
    np.testing.assert_allclose(ratio[[0, 3]], 1.01, atol=6e-4)  # More lensing smooths the peaks.
    assert tabulated_delta_chi2(probe, point) == pytest.approx(delta_chi2(probe, point))
    assert delta_chi2(probe, point) > 25  # Planck knows the amplitude to a fifth of this.


@pytest.mark.parametrize(
    "values, cause",
    [
        ({"frequency": 25_000}, "too fast"),
        ({"frequency": 47_427.4}, "too fast"),
        ({"frequency": 3e6}, "too fast"),
        ({"size": 1.5}, "negative"),
        ({"size": np.nan}, "not finite"),
        ({"n_s": 0.7}, "n_s = 0.7"),
    ],
)
def test_what_cannot_be_predicted_is_refused(values, cause):
    probe, allowed = ripple_probe(), {"size": 0.05, "frequency": 15_000, "n_s": 0.96}
    probe.check(batch_of_one(allowed))
    with pytest.raises(UndulaError, match=cause):
        probe.check(batch_of_one(allowed | values))


def test_dip_too_early_and_narrow_is_refused():
    with pytest.raises(UndulaError, match="too fast"):
        undula.evaluate("sound-speed", {"tau_1": -24_000, "u_1": -0.05, "l": 0.0005})


@pytest.mark.parametrize(
    "setting, cause",
    [
        ("probes=[planck, plik-lite]", "twice"),
        ("probes=[planck, planck-lowl-tt]", "both count"),
        ("probes={planck-lensing: {spectra: TT}}", "option of planck"),
        ("probes={plik-lite: {low_multipoles: true}}", "only planck"),
        ("probes.planck.spectra=BB", "spectra"),
        ("feature={model: dao}", "primordial"),
    ],
)
def test_bad_selections_are_refused(model, setting, cause):
    with pytest.raises(UndulaError, match=cause):
        model(setting)


def test_spectra_can_be_used_alone(model):
    assert model("probes={plik-lite: {spectra: TE}}").data_points == 199
    assert model("probes.planck.spectra=TT").data_points == 2508 - 1
    assert model("probes.planck.spectra=EE").data_points == 1996 - 29


def test_mock_noise_is_that_of_the_likelihood(model, rng):
    """On featureless skies a fixed dip has Δχ² ~ N(ρ², 2ρ), and on its own skies N(−ρ², 2ρ)."""
    probe = model().probes[0]
    points = select(batch_of_one(DIP | SLOW_ROLL), [0] * 400)
    signal = probe.signal_chi2(points)[0]
    for featureless, sign in ((True, 1), (False, -1)):
        mock = probe.mock(points, rng, featureless=featureless)
        values = tabulated_delta_chi2(mock, points | {SKY: np.arange(400)})
        assert stats.kstest(values, stats.norm(sign * signal, 2 * signal**0.5).cdf).pvalue > 0.001
    np.testing.assert_allclose(delta_chi2(mock, points | {SKY: np.arange(400)}), values, atol=0.01)


def test_matched_filter_agrees_with_the_likelihood_on_every_sky(model, rng):
    probe = model().probes[0]
    points = probe.feature.prior().sample(rng, 30) | select(batch_of_one(SLOW_ROLL), [0] * 30)
    mock = probe.mock(select(points, slice(3)), rng, featureless=True)
    expected = np.array([mock.chi2(points | {SKY: np.full(30, sky)}) for sky in range(3)]).T
    found = mock.chi2_on_every_sky(points)
    np.testing.assert_allclose(found - found[0], expected - expected[0], rtol=1e-3, atol=0.05)


def test_free_background_moves_the_spectra_and_the_feature(model, monkeypatch):
    """With a stand-in for CAMB's 28 runs, in which ω_c only changes the distance."""
    baseline = response().baseline

    def scaled(cosmology):
        size = np.exp(
            cosmology.log_A_s - BASELINE.log_A_s - 2 * (cosmology.tau_reio - BASELINE.tau_reio)
        )
        return size * baseline, np.exp(-cosmology.omega_c)

    arrays = cmb_templates.expand(scaled)
    monkeypatch.setattr(smooth, "Background", lambda: cmb_templates.Background(arrays))
    monkeypatch.setattr(probe_module, "stored", lambda name, compute: compute())
    probe = model("probes={plik-lite: {free_background: true}}").probes[0]
    centre = {each.name: each.baseline for each in probe.parameters} | SLOW_ROLL
    fixed = model("probes=plik-lite").chi2(batch_of_one(DIP | SLOW_ROLL))
    # A nearer last scattering surface shows a later dip's oscillation at the same multipoles.
    moved = {"omega_c": BASELINE.omega_c + 0.008, "tau_1": -102 * np.exp(-0.008)}
    assert probe.chi2(batch_of_one(centre | DIP | moved)) == pytest.approx(fixed, abs=0.01)
    brighter = {"log_A_s": BASELINE.log_A_s + 0.01, "A_planck": BASELINE.A_planck * np.exp(0.005)}
    point = batch_of_one(centre | DIP | moved | brighter)
    assert probe.chi2(point) == pytest.approx(fixed, abs=0.03)
    assert tabulated_delta_chi2(probe, point) == pytest.approx(delta_chi2(probe, point), abs=0.01)
