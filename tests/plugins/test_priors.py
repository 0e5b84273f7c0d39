import numpy as np
import pytest
from cobaya.input import update_info
from cobaya.parameterization import Parameterization
from cobaya.prior import Prior

from undula.arrays import point_at
from undula.features.sound_speed import SoundSpeed
from undula.workflows.analysis import Analysis


def cobaya_prior(feature):
    info = update_info({"theory": {"undula.plugins.Primordial": {"feature": feature}}})
    return Prior(Parameterization(info["params"]), info["prior"])


@pytest.mark.parametrize("options", [{"nodes": 1}, {"nodes": 2}])
def test_the_maximum_entropy_density_is_undulas(options, rng):
    prior, own = cobaya_prior({"model": "sound-speed", **options}), SoundSpeed(**options).prior()
    points = own.sample(rng, 20)
    logarithmic = [name.removeprefix("log10_") for name in prior.params if "log10" in name]
    values = points | {f"log10_{name}": np.log10(np.abs(points[name])) for name in logarithmic}
    jacobian = sum(np.log(np.log(10) * np.abs(points[name])) for name in logarithmic)
    theirs = [prior.logp(row) for row in np.column_stack([values[name] for name in prior.params])]
    assert theirs == pytest.approx(own.log_density(points) + jacobian)


def test_polychord_would_find_a_unit_evidence_without_data(rng):
    """Cobaya has it draw evenly within the bounds, and weight by the density times their volume."""
    prior = cobaya_prior({"model": "sound-speed", "nodes": 2})
    lower, upper = prior.bounds().T
    rows = rng.uniform(lower, upper, (5000, prior.d()))
    weights = np.exp([prior.logp(row) for row in rows]) * np.prod(upper - lower)
    error = weights.std() / np.sqrt(len(rows))
    assert error < 0.05
    assert weights.mean() == pytest.approx(1, abs=3 * error)


@pytest.mark.usefixtures("boera")
def test_the_forests_prior_is_undulas_and_is_normalised(converted, sampled, rng):
    config = {
        "feature": "dao",
        "probes": ["boera2019"],
        "priors": {"k_peak": {"log_uniform": [1, 50]}, "T0_z4.2": {"normal": [9000, 1000]}},
    }
    model, own = converted(config), Analysis.read(config).model()
    inside = own.prior().sample(rng, 10)
    theirs = [model.logprior(sampled(model, point_at(inside, i))) for i in range(10)]
    ours = own.prior().log_density(inside) + np.log(np.log(10) * inside["k_peak"])

    anywhere = {name: shape.sample(rng, 20_000) for name, shape in own.distributions.items()}
    allowed = own.prior().log_density(anywhere) > -np.inf
    error = 1 / np.sqrt(allowed.sum())
    assert theirs - ours == pytest.approx(-np.log(allowed.mean()), abs=3 * error)
    assert np.ptp(theirs - ours) < 1e-9
    theirs = [model.logprior(sampled(model, point_at(anywhere, i))) for i in range(100)]
    assert (np.isfinite(theirs) == allowed[:100]).all()
