"""`undula profile`: the best fit at each value of one parameter, whatever the prior's volume."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from undula import progress
from undula.arrays import Points, point_at
from undula.errors import UndulaError
from undula.files.configuration import Configuration, Overrides
from undula.inference.maxima import improved, maximize
from undula.kernels import own_threads_only
from undula.priors.distributions import Fixed
from undula.registry import unknown
from undula.workflows.analysis import Analysis
from undula.workflows.run import refuse_unpredictable

_CANDIDATES = 3000


def profile(
    config: Configuration, name: str, values: Sequence[float], *, set: Overrides = ()
) -> dict[str, Any]:
    """The profile likelihood of the parameter `name`, at each of `values`.

    All others vary within their priors' ends. A normal prior counts as a measurement.

    Returns
    -------
    dict
        `values`, `delta` (−2 ln L, less its least value here), `chi2`, and each fit's `parameters`.
    """
    analysis = Analysis.read(config, set)
    model, rng = analysis.model(), np.random.default_rng(analysis.seed)
    if name not in (known := [each.name for each in model.parameters]):
        raise unknown("parameter", name, known)
    if not len(values) or not np.isfinite(values).all():
        raise UndulaError("a profile needs at least one value, and finite ones")
    models = [replace(model, priors={**model.priors, name: Fixed(float(x))}) for x in values]
    for each in models:
        refuse_unpredictable(each, rng)
    targets, fits = [each.measured_target(model) for each in models], list[Points]()
    with progress.task(f"Profiling {name}") as report, own_threads_only():
        for target in targets:
            fits.append(maximize(target, target.prior.sample(rng, _CANDIDATES), rng))
            report(len(fits) / len(models) / 2)
        # One search may end at a lesser maximum, so each starts again around the others' fits.
        for i, target in enumerate(targets):
            fits[i] = improved(target, fits, rng)
            report((len(fits) + i + 1) / len(models) / 2)
    pairs = list(zip(models, fits, strict=True))
    loss = np.array([-2 * each.log_likelihood(x)[0] for each, x in zip(targets, fits, strict=True)])
    return {
        "parameter": name,
        "values": [float(x) for x in values],
        "delta": (loss - loss.min()).tolist(),
        "chi2": [float(each.chi2(fit)[0]) for each, fit in pairs],
        "parameters": [point_at(each.completed(fit), 0) for each, fit in pairs],
    }
