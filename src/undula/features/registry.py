"""Features by the names that a configuration gives them."""

from collections.abc import Mapping
from typing import Any

from undula import registry
from undula.features.base import Feature

FEATURES = {
    "alpha-beta-gamma": "undula.features.alpha_beta_gamma:AlphaBetaGamma",
    "dao": "undula.features.dao:DarkAcousticOscillations",
    "sound-speed": "undula.features.sound_speed:SoundSpeed",
}


def feature_class(name: object) -> type[Feature]:
    return registry.load("feature.model", name, FEATURES)


def parse_feature(options: Mapping[str, Any]) -> Feature:
    """The feature that the key `model` names, with the other keys as its options."""
    return feature_class(options.get("model")).parse(options, "feature")
