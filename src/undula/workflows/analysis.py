"""The configuration of an analysis: a feature, its probes, priors and a sampler."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field, NonNegativeInt, model_validator

from undula.errors import UndulaError
from undula.features.base import Feature
from undula.features.registry import parse_feature
from undula.files import configuration
from undula.files.configuration import Configuration, Overrides
from undula.inference.sampler import Sampler, parse_sampler
from undula.options import Options
from undula.priors.distributions import Distribution, LogUniform, Normal, Uniform
from undula.priors.parameters import Parameter
from undula.probes.base import ProbeOptions
from undula.probes.model import Model
from undula.probes.registry import build_probes, parse_probe
from undula.registry import unknown


class PriorOptions(Options):
    """One entry under `priors`: a pair of ends, or a mean and a standard deviation."""

    uniform: tuple[float, float] | None = None
    log_uniform: tuple[float, float] | None = None
    normal: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give one of uniform, log_uniform and normal")
        return self

    def distribution(self, parameter: Parameter) -> Distribution:
        try:
            if self.normal:
                return Normal(*self.normal, parameter.lower, parameter.upper)
            if self.log_uniform:
                return LogUniform(*self.log_uniform)
            assert self.uniform
            return Uniform(*self.uniform)
        except UndulaError as error:
            raise UndulaError(f"priors.{parameter.name}: {error}") from None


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
        sampler = parse_sampler({"method": feature.default_sampler, **keys.sampler})
        return cls(feature, probes, keys.priors, sampler, keys.seed)

    def model(self) -> Model:
        probes = build_probes(self.probes, self.feature)
        known = {each.name: each for each in Model(self.feature, probes, {}).parameters}
        for name in self.priors.keys() - known:
            raise unknown("parameter under priors", name, known)
        priors = {name: each.distribution(known[name]) for name, each in self.priors.items()}
        return Model(self.feature, probes, priors)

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
