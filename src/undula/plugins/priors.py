"""Joint priors, as Cobaya's `prior` block.

Cobaya multiplies each entry into the parameters' own priors. So an entry is the joint density over
their product: a ratio that needs no Jacobian, and that leaves the whole prior normalised.
"""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from math import inf, log
from typing import Any

import numpy as np

from undula.arrays import batch_of_one, select
from undula.emulator.inputs import COSMOLOGY
from undula.errors import UndulaError
from undula.features.base import Feature
from undula.features.registry import parse_feature
from undula.features.sound_speed.prior import SLOW_ROLL, MaximumEntropy
from undula.plugins.featureless import Featureless
from undula.plugins.parameters import cobaya_name, params_block, point_of
from undula.priors.distributions import LogUniform
from undula.priors.joint import Independent
from undula.priors.options import PriorOptions, as_distributions
from undula.priors.parameters import Parameter
from undula.probes.base import Probe
from undula.probes.forest.likelihood import ForestProbe
from undula.probes.forest.options import ForestOptions
from undula.probes.forest.priors import Nuisances
from undula.probes.model import Model

FEATURE_PRIOR, GAS_PRIOR = "undula_feature", "undula_gas"
_DRAWS, _FEWEST_PHYSICAL = 100_000, 10


def blocks(feature: Feature, probes: list[Probe], priors: Mapping[str, Any]) -> dict[str, Any]:
    """`params` for a feature and its probes, and `prior` for the feature."""
    model = _model(feature, probes, priors)
    joint, shapes, prior = feature.prior(), model.distributions, {}
    if isinstance(joint, MaximumEntropy):
        shapes = shapes | dict(_one_dimensional(joint).distributions)
        prior[FEATURE_PRIOR] = _call("sound_speed", feature.model_dump(), joint.bounds)
    return {"params": params_block(model.parameters, shapes), "prior": prior}


def forest_blocks(
    options: ForestOptions, probe: ForestProbe, feature: Feature, priors: Mapping[str, Any]
) -> dict[str, Any]:
    """The same with the hulls and largest jumps, over the share of the gas's priors within them."""
    added, shapes = blocks(feature, [probe], priors), _model(feature, [probe], priors).distributions
    own = Independent({each.name: shapes[each.name] for each in probe.parameters})
    draws = own.sample(np.random.default_rng(0), _DRAWS)
    physical = probe.nuisances.is_physical(draws)
    if physical.sum() < _FEWEST_PHYSICAL:
        raise UndulaError("the priors on the gas leave almost none of the emulator's range")
    forest = {
        "options": options.model_dump(mode="json", exclude_defaults=True),
        "feature": probe.emulator.provenance["feature"],
    }
    call = _call("gas", forest, map(cobaya_name, draws))
    added["prior"][GAS_PRIOR] = f"{call} + {abs(log(physical.mean())):.3f}"
    # The constraints are convex, so chains that start near the middle start within them.
    for name, values in select(draws, physical).items():
        if "prior" in (entry := added["params"][cobaya_name(name)]):
            entry["ref"] = [float(f"{x:.3g}") for x in (values.mean(), values.std() / 2)]
    return added


def sound_speed(feature: str, **values: float) -> float:
    """Cobaya calls this, with the feature as JSON."""
    joint, separate = _sound_speed_priors(feature)
    point = batch_of_one(values)
    density = float(joint.log_density(point)[0])
    return density if density == -inf else density - float(separate.log_density(point)[0])


def gas(forest: str, **values: float) -> float:
    """Cobaya calls this, with the forest's options as JSON."""
    nuisances, parameters = _gas(forest)
    return 0.0 if nuisances.is_physical(point_of(parameters, values))[0] else -inf


def _call(function: str, settings: Mapping[str, Any], names: Iterable[str]) -> str:
    """As text, because Cobaya stores its input, and compares it when a run resumes."""
    names = list(names)
    arguments = ", ".join([repr(json.dumps(settings)), *(f"{name}={name}" for name in names)])
    return f"lambda {', '.join(names)}: import_module({__name__!r}).{function}({arguments})"


def _model(feature: Feature, probes: list[Probe], priors: Mapping[str, Any]) -> Model:
    options = {name: PriorOptions.parse(each, f"priors.{name}") for name, each in priors.items()}
    model = Model(feature, probes, as_distributions(options, Model(feature, probes, {}).parameters))
    # NaN marks a function's parameter, whose prior may yet come from Cobaya's own `params`.
    if not np.isnan(list(model.fixed.values())).any():
        model.prior()  # Refuses priors that reach too far.
    return model


def _one_dimensional(joint: MaximumEntropy) -> Independent:
    nodes = {name: LogUniform(*ends) for name, ends in joint.nodes.bounds.items()}
    return Independent({**nodes, **SLOW_ROLL.distributions})


@cache
def _sound_speed_priors(feature: str) -> tuple[MaximumEntropy, Independent]:
    joint = parse_feature(json.loads(feature)).prior()
    assert isinstance(joint, MaximumEntropy)
    return joint, _one_dimensional(joint)


@cache
def _gas(forest: str) -> tuple[Nuisances, list[Parameter]]:
    settings = json.loads(forest)
    feature = parse_feature(settings["feature"]) if settings["feature"] else Featureless()
    probe = ForestOptions.build([ForestOptions.parse(settings["options"])], feature)
    assert isinstance(probe, ForestProbe)
    return probe.nuisances, [each for each in probe.parameters if each.name not in COSMOLOGY]
