"""The parts of summary.json."""

from functools import partial
from math import hypot
from typing import Any

import numpy as np

from undula.arrays import Points, point_at, select
from undula.inference.marginals import describe
from undula.inference.maxima import highest, maximize
from undula.inference.sampler import Sampler
from undula.inference.target import Samples
from undula.priors.parameters import Parameter
from undula.probes.model import Model
from undula.report import wording

FORMAT_VERSION = 1
_NOTABLE_DELTA_CHI2 = -3


def posterior(model: Model, sampler: Sampler, samples: Samples, notable: bool) -> dict[str, Any]:
    """The marginal limits, and the evidence that the sampler converged.

    Unless the feature is `notable`, no interval excludes ΛCDM: that would read as a detection, in
    one featureless data set of twenty.
    """
    bounds = model.prior().bounds
    supports = model.feature.derived_bounds() | bounds
    known = {parameter.name: parameter for parameter in model.parameters}
    flat = {name: shape.flattened for name, shape in model.distributions.items()}
    parameters, caveats = {}, [text for probe in model.probes for text in probe.caveats()]
    for name, values in samples.points.items():
        own, support = known.get(name, Parameter(name, name)), supports.get(name, (-np.inf, np.inf))
        marginal = partial(describe, values, samples.weights, support, flat.get(name, np.asarray))
        quoted = marginal(None if notable else own.plain_end)
        if own.plain_end and (central := marginal()) != quoted:
            caveats.append(
                f"The posterior of {name} peaks away from ΛCDM, and by its shape alone would give "
                f"{wording.interval(central)}. That is no detection, so ΛCDM's side is left open."
            )
        parameters[name] = quoted | {"unit": own.unit, "derived": name not in bounds}
    return {
        "format_version": FORMAT_VERSION,
        "parameters": parameters,
        "fixed": model.fixed,
        "caveats": caveats,
        # A sampler that has not converged raises.
        "converged": True,
        "effective_samples": samples.effective_samples,
        "sampler": {"method": sampler.method, **samples.diagnostics},
    }


def fits(
    model: Model, sampler: Sampler, samples: Samples, rng: np.random.Generator
) -> dict[str, Any]:
    """The likelihood's maxima and the posterior's, each against the best fit with no feature."""
    target = model.target()
    plain = highest(model.target(featureless=True), samples.points, rng)
    featureless = _fit(model, plain, featureless=True)

    def compared(point: Points) -> dict[str, Any]:
        fit = _fit(model, point)
        return fit | {
            "derived": point_at(model.feature.derived(model.completed(point)), 0),
            "delta_chi2": fit["chi2"] - featureless["chi2"],
        }

    maxima = sampler.modes(target, samples, rng)
    best, *others = (compared(select(maxima, [i])) for i in range(len(maxima[target.names[0]])))
    return {
        "data_points": model.data_points,
        "modes": [best, *(mode for mode in others if mode["delta_chi2"] < _NOTABLE_DELTA_CHI2)],
        "maximum_posterior": compared(maximize(target, samples.points, rng, posterior=True)),
        "featureless": featureless,
        "delta_chi2_with_priors": _delta_with_priors(model, samples, rng),
    }


def evidence(
    model: Model, sampler: Sampler, samples: Samples, rng: np.random.Generator
) -> dict[str, float | None]:
    """The Bayes factor against no feature, if the sampler measures evidence."""
    if samples.log_evidence is None or samples.log_evidence_error is None:
        return {"log_bayes_factor": None, "log_bayes_factor_error": None}
    reference, error = sampler.reference_evidence(model.target(featureless=True), rng)
    return {
        "log_evidence": samples.log_evidence,
        "log_bayes_factor": samples.log_evidence - reference,
        "log_bayes_factor_error": hypot(samples.log_evidence_error, error),
    }


def _delta_with_priors(model: Model, samples: Samples, rng: np.random.Generator) -> float | None:
    """A best fit may owe its χ² to a mean flux or a tilt that other measurements exclude."""
    if not model.measured.keys() - {each.name for each in model.feature.parameters}:
        return None
    targets = (model.measured_target(featureless=plain) for plain in (False, True))
    best, plain = (each.log_likelihood(maximize(each, samples.points, rng))[0] for each in targets)
    return float(2 * (plain - best))


def _fit(model: Model, point: Points, *, featureless: bool = False) -> dict[str, Any]:
    return {
        "parameters": point_at(model.completed(point), 0),
        "chi2": float(model.chi2(point, featureless=featureless)[0]),
        "log_likelihood": float(model.log_likelihood(point, featureless=featureless)[0]),
    }
