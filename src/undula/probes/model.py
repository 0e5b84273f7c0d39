"""A feature together with the probes that test it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from undula.arrays import Array, Points, with_constants
from undula.errors import UndulaError
from undula.features.base import Feature
from undula.inference.target import Target
from undula.priors import joint
from undula.priors.distributions import Distribution, Fixed, Normal
from undula.priors.parameters import Parameter, Prior
from undula.probes.base import Probe


@dataclass(frozen=True)
class Model:
    """The joint likelihood of independent probes, with the user's changes to the priors."""

    feature: Feature
    probes: Sequence[Probe]
    priors: Mapping[str, Distribution]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """The feature's first, each within the range that every probe can predict.

        One that the priors fix has that value as its baseline.
        """
        added = [parameter for probe in self.probes for parameter in probe.parameters]
        for name in {p.name for p in self.feature.parameters} & {p.name for p in added}:
            raise UndulaError(f"{self.feature.name} has a parameter {name}, and so has a probe")
        return tuple(
            replace(each, baseline=shape.value)
            if isinstance(shape := self.priors.get(each.name), Fixed)
            else each
            for each in (*map(self._narrowed, self.feature.parameters), *added)
        )

    @cached_property
    def distributions(self) -> dict[str, Distribution]:
        """Of the parameters that have a prior of their own."""
        return joint.distributions(self._whole_prior)

    @cached_property
    def fixed(self) -> dict[str, float]:
        return {name: x.value for name, x in self.distributions.items() if isinstance(x, Fixed)}

    @cached_property
    def measured(self) -> dict[str, Normal]:
        return {name: x for name, x in self.distributions.items() if isinstance(x, Normal)}

    @property
    def data_points(self) -> int:
        return sum(probe.data_points for probe in self.probes)

    def checksums(self) -> dict[str, str]:
        parts = [self.feature.checksums(), *(probe.checksums() for probe in self.probes)]
        return {name: value for part in parts for name, value in part.items()}

    def prior(self) -> Prior:
        """On the parameters that are not fixed."""
        if missing := [name for name, value in self.fixed.items() if np.isnan(value)]:
            raise UndulaError(
                f"priors: give one for {', '.join(missing)}, such as {missing[0]}: "
                "{uniform: [0, 1]}"
            )
        prior, parameters = self._whole_prior, {each.name: each for each in self.parameters}
        for name, (lower, upper) in prior.bounds.items():
            _refuse_wider_prior(parameters[name], lower, upper)
        for constraint in filter(None, (probe.constraint() for probe in self.probes)):
            prior = joint.Constrained(prior, constraint)
        return joint.Free(prior, self.fixed) if self.fixed else prior

    def target(self, *, featureless: bool = False) -> Target:
        return Target(self.prior(), partial(self.log_likelihood, featureless=featureless))

    def measured_target(self, whole: "Model | None" = None, *, featureless: bool = False) -> Target:
        """Its likelihood counts the normal priors as measurements: its own, or those of `whole`."""

        def log_likelihood(points: Points) -> Array:
            points = self.completed(points)
            measured = (x.log_density(points[name]) for name, x in (whole or self).measured.items())
            return self.log_likelihood(points, featureless=featureless) + sum(measured)

        return Target(self.prior(), log_likelihood)

    def completed(self, points: Points) -> Points:
        """With the fixed parameters."""
        return with_constants(points, self.fixed)

    def check(self, points: Points) -> None:
        points = self.completed(points)
        self.feature.check(points)
        for probe in self.probes:
            probe.check(points)

    def log_likelihood(self, points: Points, *, featureless: bool = False) -> Array:
        points = self.completed(points)
        return np.sum([p.log_likelihood(points, featureless=featureless) for p in self.probes], 0)

    def chi2(self, points: Points, *, featureless: bool = False) -> Array:
        points = self.completed(points)
        return np.sum([p.chi2(points, featureless=featureless) for p in self.probes], 0)

    @cached_property
    def _whole_prior(self) -> Prior:
        default = joint.Product([self.feature.prior(), *(probe.prior() for probe in self.probes)])
        return joint.with_distributions(default, self.priors)

    def _narrowed(self, parameter: Parameter) -> Parameter:
        for probe in self.probes:
            if ends := probe.feature_ranges().get(parameter.name):
                lower, upper = max(parameter.lower, ends[0]), min(parameter.upper, ends[1])
                parameter = replace(parameter, lower=lower, upper=upper)
        return parameter


def _refuse_wider_prior(parameter: Parameter, lower: float, upper: float) -> None:
    if lower < parameter.lower or upper > parameter.upper:
        raise UndulaError(
            f"the prior on {parameter.name}, {lower:g} to {upper:g}, reaches outside the range "
            f"that can be predicted, {parameter.lower:g} to {parameter.upper:g}"
        )
