"""The configuration of an analysis: a feature, its probes, priors and a sampler."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field, NonNegativeInt

from undula.errors import UndulaError
from undula.features.base import Feature
from undula.features.registry import parse_feature
from undula.files import configuration
from undula.files.configuration import Configuration, Overrides
from undula.inference.sampler import Sampler, parse_sampler
from undula.options import Options
from undula.priors.options import PriorOptions, as_distributions
from undula.probes.base import ProbeOptions
from undula.probes.model import Model
from undula.probes.registry import build_probes, parse_probe


class _Keys(Options):
    feature: dict[str, Any]
    probes: dict[str, dict[str, Any]] = Field(min_length=1)
    priors: dict[str, PriorOptions] = Field(default_factory=dict)
    sampler: dict[str, Any] = Field(default_factory=dict)
    seed: NonNegativeInt = 0


@dataclass(frozen=True)
class Analysis:
    """A validated configuration. Nothing is loaded or computed until `model` is called."""

    feature: Feature
    probes: tuple[ProbeOptions, ...]
    priors: Mapping[str, PriorOptions]
    sampler: Sampler
    seed: int

    @classmethod
    def read(cls, config: Configuration, overrides: Overrides = ()) -> Self:
        content = configuration.read(config, overrides, expand=expand_names)
        if "probes" not in content:
            raise UndulaError(
                f"an analysis needs the key `probes`, and this configuration has only "
                f"{', '.join(map(str, content))}: see `undula examples dao`"
            )
        keys = _Keys.parse(content)
        feature = parse_feature(keys.feature)
        probes = tuple(parse_probe(name, options) for name, options in keys.probes.items())
        particles = feature.has_narrow_modes or all(each.suits_particles for each in probes)
        sampler = parse_sampler({"method": "smc" if particles else "emcee", **keys.sampler})
        return cls(feature, probes, keys.priors, sampler, keys.seed)

    def model(self) -> Model:
        probes = build_probes(self.probes, self.feature)
        known = Model(self.feature, probes, {}).parameters
        return Model(self.feature, probes, as_distributions(self.priors, known))

    def resolved(self) -> dict[str, Any]:
        """Every key with its value, defaults included: itself a valid configuration."""
        return {
            "feature": self.feature.model_dump(mode="json"),
            "probes": {p.name: p.model_dump(mode="json", exclude={"name"}) for p in self.probes},
            "priors": {
                name: each.model_dump(mode="json", exclude_none=True)
                for name, each in self.priors.items()
            },
            "sampler": self.sampler.model_dump(mode="json"),
            "seed": self.seed,
        }


def expand_names(content: dict[str, Any]) -> dict[str, Any]:
    """Rewrite a bare name as a mapping, wherever one may stand for it."""
    content = {key: value for key, value in content.items() if value is not None}
    for key, selector in (("feature", "model"), ("sampler", "method")):
        if isinstance(content.get(key), str):
            content[key] = {selector: content[key]}
    if "probes" in content:
        content["probes"] = _probes_by_name(content["probes"])
    return content


def _probes_by_name(probes: Any) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for entry in probes if isinstance(probes, list | tuple) else [probes]:
        if not isinstance(entry, str | Mapping):
            raise UndulaError(f"probes: expected a name, or a name with options, not {entry!r}")
        for name, options in ({entry: None} if isinstance(entry, str) else entry).items():
            if name in named:
                raise UndulaError(f"probes: {name} is listed twice, and would count twice")
            named[name] = {} if options is None else options
    return named
