"""A component's `feature` and `probes`, written as in undula's own configurations."""

from collections.abc import Mapping
from typing import Any, TypeVar

from undula.errors import UndulaError
from undula.features.base import Feature
from undula.features.registry import parse_feature
from undula.plugins.featureless import Featureless
from undula.probes.base import ProbeOptions
from undula.probes.registry import parse_probe
from undula.workflows.analysis import expand_names

_Kind = TypeVar("_Kind", bound=ProbeOptions)


def read_feature(entry: str | Mapping[str, Any] | None) -> Feature:
    if entry is None:
        return Featureless()
    return parse_feature(expand_names({"feature": entry})["feature"])


def read_probes(entries: Any, kind: type[_Kind]) -> list[_Kind]:
    """Raises at a probe that belongs to the other likelihood."""
    if not entries:
        raise UndulaError("probes: name at least one")
    probes = []
    for name, options in expand_names({"probes": entries})["probes"].items():
        if not isinstance(probe := parse_probe(name, options), kind):
            raise UndulaError(
                f"probes: {name} belongs to the other of undula.plugins.Cmb and "
                "undula.plugins.Forest"
            )
        probes.append(probe)
    return probes
