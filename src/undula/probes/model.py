"""A feature together with the probes that test it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from undula.arrays import Array, Points
from undula.errors import UndulaError
from undula.features.base import Feature
from undula.inference.target import Target
from undula.priors.distributions import Distribution
from undula.priors.joint import Product, with_distributions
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
        """The feature's first, each within the range that every probe can predict."""
        added = (parameter for probe in self.probes for parameter in probe.parameters)
        return (*map(self._narrowed, self.feature.parameters), *added)

    @property
    def data_points(self) -> int:
        return sum(probe.data_points for probe in self.probes)

    def checksums(self) -> dict[str, str]:
        return {name: value for probe in self.probes for name, value in probe.checksums().items()}

    def prior(self) -> Prior:
        default = Product([self.feature.prior(), *(probe.prior() for probe in self.probes)])
        parameters = {parameter.name: parameter for parameter in self.parameters}
        prior = with_distributions(default, self.priors)
        for name, (lower, upper) in prior.bounds.items():
            _refuse_wider_prior(parameters[name], lower, upper)
        return prior

    def target(self, *, featureless: bool = False) -> Target:
        return Target(self.prior(), partial(self.log_likelihood, featureless=featureless))

    def check(self, points: Points) -> None:
        self.feature.check(points)
        for probe in self.probes:
            probe.check(points)

    def log_likelihood(self, points: Points, *, featureless: bool = False) -> Array:
        return np.sum([p.log_likelihood(points, featureless=featureless) for p in self.probes], 0)

    def chi2(self, points: Points, *, featureless: bool = False) -> Array:
        return np.sum([p.chi2(points, featureless=featureless) for p in self.probes], 0)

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
