"""The likelihood at one point."""

from typing import Any

from undula.arrays import point_at
from undula.files.configuration import Configuration, Overrides, assignments
from undula.priors.parameters import complete
from undula.workflows.analysis import Analysis


def evaluate(config: Configuration, at: Overrides = (), *, set: Overrides = ()) -> dict[str, Any]:
    """χ² and the probes' predictions at one point, which need not lie within the prior.

    Parameters
    ----------
    config
        A YAML file, the name of a packaged example, or a mapping.
    at
        Values by name. Any but the feature's own that is left out takes its baseline.
    set
        Changes to the configuration, such as {"feature.nodes": 2}.

    Returns
    -------
    dict
        `parameters`, `chi2`, `delta_chi2` (against no feature, all else equal), `log_likelihood`,
        `derived`, and what each probe adds.
    """
    given = assignments(at)
    model = Analysis.read(config, set).model()
    point = complete(model.parameters, given)
    model.check(point)
    chi2 = float(model.chi2(point)[0])
    return {
        "parameters": point_at(point, 0),
        "chi2": chi2,
        "delta_chi2": chi2 - float(model.chi2(point, featureless=True)[0]),
        "log_likelihood": float(model.log_likelihood(point)[0]),
        "data_points": model.data_points,
        "derived": point_at(model.feature.derived(point), 0),
        **{key: value for probe in model.probes for key, value in probe.details(point).items()},
    }
