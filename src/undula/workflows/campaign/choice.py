"""The next batch: simulation inputs whose gas falls where the posterior is."""

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from undula.arrays import Array, Points, concatenate, select, to_matrix
from undula.emulator.domain import THERMAL
from undula.emulator.training_set import TrainingSet
from undula.inference.acquisition import Uncertainty, choose_batch
from undula.inference.target import Samples
from undula.probes.forest.likelihood import ForestProbe
from undula.probes.forest.priors import thermal_state
from undula.probes.model import Model
from undula.workflows.campaign.design import HEATING, hypercube, uniform

_DRAWS = 600
_HEATINGS = 8000
# Candidates are spread wider than the posterior, so that a hull that cuts it can grow.
_WIDENING = 1.3
_TRIED, _TEMPERATURE = 60, 4


def next_points(
    suite: TrainingSet, model: Model, samples: Samples, size: int, rng: np.random.Generator
) -> dict[str, Array]:
    """The emulator sees T₀, γ and u₀, so each candidate gets the heating that comes nearest."""
    draws = max(_DRAWS, 3 * size)
    posterior, wide = (
        model.completed(concatenate([some, _near_misses(model, samples, draws // 2, rng)]))
        for some in (samples.draw(rng, draws // 2), _widened(samples.draw(rng, draws // 2)))
    )
    candidates = {
        name: _reflected(wide[name], *ends)
        for name, ends in suite.bounds.items()
        if name not in HEATING
    }
    (probe,) = model.probes
    assert isinstance(probe, ForestProbe)
    heatings = hypercube(uniform({name: suite.bounds[name] for name in HEATING}), _HEATINGS, rng)
    states = predicted_states(suite.at([part.z for part in probe.data]), heatings)
    nearest = []
    for i, part in enumerate(probe.data):
        wanted = to_matrix(thermal_state(wide, part.z), THERMAL)
        nearest.append(KDTree(states[:, i] / wanted.std(0)).query(wanted / wanted.std(0))[1])
    # One history cannot meet three redshifts at once, so they take turns.
    count = len(candidates["n_s"])
    matched = np.array(nearest)[np.arange(count) % len(nearest), np.arange(count)]

    uncertainties = []
    for i, process in enumerate(probe.processes):
        targets = probe.emulator_inputs(posterior, i)
        gas = dict(zip(THERMAL, states[matched, i].T, strict=True))
        offered = probe.shared_inputs(candidates) | gas
        offered |= {"tau_eff": np.full(count, targets["tau_eff"].mean())}
        among = process.covariance(offered, offered)
        noise = process.predict(offered)[1] ** 2 - np.diag(among)
        # However unsure the emulator is of a near miss, it counts no more than a posterior draw.
        sure, unsure = np.split(process.predict(targets)[1], 2)
        weights = np.append(np.ones(len(sure)), np.minimum(np.median(sure) / unsure, 1))
        with_targets = weights[:, None] * process.covariance(targets, offered)
        uncertainties.append(Uncertainty(with_targets, among, noise))
    return select(candidates | select(heatings, matched), choose_batch(uncertainties, size))


def _widened(points: Points, factor: float = _WIDENING) -> dict[str, Array]:
    return {name: x.mean() + factor * (x - x.mean()) for name, x in points.items()}


def _near_misses(model: Model, samples: Samples, size: int, rng: np.random.Generator) -> Points:
    """Points that fit somewhat worse. A limit rests on them, and they may owe that to an error."""
    target, tried = model.target(), _TRIED * size
    features = target.prior.sample(rng, tried)
    points = _widened(samples.draw(rng, tried), _WIDENING**2)
    points |= {p.name: features[p.name] for p in model.feature.parameters if p.name in features}
    log_likelihood = target.log_densities(points)[1]
    return select(
        points, np.argsort(-log_likelihood / _TEMPERATURE - rng.gumbel(size=tried))[:size]
    )


def predicted_states(suite: TrainingSet, heatings: Points) -> Array:
    """T₀, γ and u₀, of shape (heatings, redshifts, 3), by a spline through the suite."""
    varied = [name for name in HEATING if np.ptp(suite.bounds[name])]

    def scaled(points: Points) -> Array:
        return to_matrix(points, varied) / [np.ptp(suite.bounds[name]) for name in varied]

    known = suite.thermal_states
    # The feature and the cosmology move the gas a little too, which the smoothing absorbs.
    states = RBFInterpolator(scaled(suite.design), known, smoothing=0.01)(scaled(heatings))
    return np.maximum(states, known.min(axis=0) / 2)


def _reflected(values: Array, lower: float, upper: float) -> Array:
    return np.clip(upper - np.abs(upper - lower - np.abs(values - lower)), lower, upper)
