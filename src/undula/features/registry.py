"""Features by the names that a configuration gives them."""

from collections.abc import Mapping
from typing import Any

from undula import registry
from undula.arrays import Points
from undula.features.base import Feature
from undula.priors.parameters import complete

FEATURES = {
    "alpha-beta-gamma": "undula.features.alpha_beta_gamma:AlphaBetaGamma",
    "axion": "undula.features.axion:Axion",
    "bump": "undula.features.bump:Bump",
    "dao": "undula.features.dao:DarkAcousticOscillations",
    "linear-oscillation": "undula.features.oscillations:LinearOscillation",
    "log-oscillation": "undula.features.oscillations:LogOscillation",
    "sound-speed": "undula.features.sound_speed:SoundSpeed",
    "spline": "undula.features.spline:Spline",
    "step": "undula.features.step:Step",
    "table": "undula.features.table:Table",
    "wdm": "undula.features.wdm:WarmDarkMatter",
}


def parse_feature(options: Mapping[str, Any]) -> Feature:
    """The feature that the key `model` names, with the other keys as its options."""
    return _class_for(options).parse(options, "feature")


def feature_with_values(entry: Mapping[str, Any]) -> tuple[Feature, Points]:
    """From a model's name, its options and its parameters' values, all in one mapping."""
    options = {key: x for key, x in entry.items() if key in _class_for(entry).model_fields}
    feature = parse_feature(options)
    point = complete(feature.parameters, {k: x for k, x in entry.items() if k not in options})
    feature.check(point)
    return feature, point


def _class_for(options: Mapping[str, Any]) -> type[Feature]:
    model = options.get("model")
    if callable(model) or (isinstance(model, str) and ":" in model):
        from undula.features.function import class_for

        return class_for(options.get("returns"))
    return registry.load("feature.model", model, FEATURES)
