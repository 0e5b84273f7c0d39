import pytest

import undula
from undula import UndulaError
from undula.workflows.analysis import Analysis


@pytest.mark.parametrize(
    "probes", ["ruler", ["ruler"], {"ruler": None}, [{"ruler": {"measured": 1}}]]
)
def test_every_form_of_probes_takes_an_override(toy, probes):
    analysis = Analysis.read({"feature": "step", "probes": probes}, ["probes.ruler.measured=2"])
    assert analysis.resolved()["probes"] == {"ruler": {"measured": 2}}
    assert Analysis.read(analysis.resolved()) == analysis


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("sed=1", "unknown key 'sed': did you mean 'seed'"),
        ("seed=-1", "seed: .* greater than or equal to 0, not -1"),
        ("feature.model=stop", "did you mean 'step'"),
        ("probes=[]", "probes: .* at least 1"),
        ("probes=[ruler, ruler]", "listed twice"),
        ("probes=[rular]", "unknown probe 'rular'"),
        ("probes.ruler.measured=.nan", "probes.ruler.measured: .* finite"),
        ("sampler.autocorrelation_times=5", "greater than or equal to 50"),
        ("priors.heigt.uniform=[0, 1]", "did you mean 'height'"),
        ("priors.height.uniform=[0, 30]", "outside the range that can be predicted, 0 to 20"),
        ("priors.height.log_uniform=[0, 1]", "priors.height: .* one side of zero"),
        ("priors.height={}", "give one of"),
    ],
)
def test_bad_configuration_is_one_clear_line(toy, override, message):
    with pytest.raises(UndulaError, match=message) as error:
        Analysis.read(toy, [override]).model().prior()
    assert "\n" not in str(error.value)


def test_normal_prior_is_cut_to_where_the_model_is_defined(toy):
    prior = Analysis.read(toy, ["priors.height.normal=[1, 5]"]).model().prior()
    assert prior.bounds == {"height": (0, 20), "offset_z4.2": (-10, 10)}


def test_evaluate_fills_baselines_and_needs_no_prior(toy):
    result = undula.evaluate(toy, {"height": 12}, set={"probes.ruler.measured": 2})
    assert (result["chi2"], result["delta_chi2"]) == (101, 96)
    assert result["derived"] == {"double_height": 24}


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ([], "a value is needed for height"),
        (["height=21"], "height = 21 is outside its range, 0 to 20"),
        (["height=.nan"], "outside its range"),
        (["height=tall"], "must be a number"),
        (["height=1", "height=2"], "height is given twice"),
        (["height=1", "offset=1"], "did you mean 'offset_z4.2'"),
        (["height=1", "offset_z4.2=101"], "too short"),
    ],
)
def test_evaluate_refuses(toy, at, message):
    with pytest.raises(UndulaError, match=message):
        undula.evaluate(toy, at)
