"""Priors as a configuration gives them."""

from collections.abc import Iterable, Mapping
from typing import Self

from pydantic import model_validator

from undula.errors import UndulaError
from undula.options import Options
from undula.priors.distributions import (
    Distribution,
    Fixed,
    InverseUniform,
    LogUniform,
    Normal,
    Uniform,
)
from undula.priors.parameters import Parameter
from undula.registry import unknown


class PriorOptions(Options):
    """One entry under `priors`: a pair of ends, a mean and a standard deviation, or one value."""

    uniform: tuple[float, float] | None = None
    log_uniform: tuple[float, float] | None = None
    inverse_uniform: tuple[float, float] | None = None
    normal: tuple[float, float] | None = None
    fixed: float | None = None

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError(f"give one of {', '.join(type(self).model_fields)}")
        return self

    def distribution(self, parameter: Parameter) -> Distribution:
        try:
            if self.fixed is not None:
                return Fixed(self.fixed)
            if self.normal:
                return Normal(*self.normal, parameter.lower, parameter.upper)
            if self.log_uniform:
                return LogUniform(*self.log_uniform)
            if self.inverse_uniform:
                return InverseUniform(*self.inverse_uniform)
            assert self.uniform
            return Uniform(*self.uniform)
        except UndulaError as error:
            raise UndulaError(f"priors.{parameter.name}: {error}") from None


def as_distributions(
    priors: Mapping[str, PriorOptions], parameters: Iterable[Parameter]
) -> dict[str, Distribution]:
    known = {each.name: each for each in parameters}
    for name in priors.keys() - known:
        raise unknown("parameter under priors", name, known)
    return {name: each.distribution(known[name]) for name, each in priors.items()}
