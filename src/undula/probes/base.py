"""What every probe offers to an analysis."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, TypeAlias

from undula.arrays import Array, Points
from undula.features.base import Feature
from undula.options import Options
from undula.priors.parameters import Parameter, Prior

Shared: TypeAlias = Mapping[str, Callable[[Points], Array]]
"""Quantities, such as n_s, that one part of a model decides for the others."""


class Probe(ABC):
    """A data set's likelihood for one feature. Its points hold the feature's parameters too."""

    family: ClassVar[str]
    """Such as "forest". The report finds the probe's sections by it."""

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]:
        """The parameters that the probe adds to the feature's."""

    @property
    @abstractmethod
    def data_points(self) -> int:
        """How many measurements enter `chi2`."""

    @abstractmethod
    def prior(self) -> Prior:
        """The default prior on `parameters`. It allows only points that `check` accepts."""

    @abstractmethod
    def check(self, points: Points) -> None:
        """Raise `UndulaError`, with the cause, at a point that the probe cannot predict."""

    @abstractmethod
    def log_likelihood(self, points: Points, *, featureless: bool = False) -> Array:
        """ln L. With `featureless`, of the same points with the feature taken away."""

    @abstractmethod
    def chi2(self, points: Points, *, featureless: bool = False) -> Array:
        """The goodness of fit: −2 ln L without its normalisation."""

    def details(self, point: Points) -> dict[str, Any]:
        """What `evaluate` prints beside χ², for a batch of one point."""
        return {}

    def feature_ranges(self) -> dict[str, tuple[float, float]]:
        """Where the probe can predict, for those of the feature's parameters that it limits."""
        return {}

    def caveats(self) -> Sequence[str]:
        """What must be said beside any result from these data."""
        return ()

    def offers(self) -> Shared:
        """What the probe's parameters decide for other probes."""
        return {}

    def taking(self, shared: Shared) -> Self:
        """This probe, with other probes' quantities in place of its own."""
        return self

    def constraint(self) -> Callable[[Points], Array] | None:
        """Which points it can predict, if that depends on parameters that are not its own."""
        return None

    def checksums(self) -> dict[str, str]:
        """Whatever decides the likelihood and is not in the configuration, such as an emulator."""
        return {}


class ProbeOptions(Options):
    """One entry under `probes` in a configuration."""

    name: str

    suits_particles: ClassVar[bool] = False
    """Whether it is quick enough, and adds few enough parameters, for a particle sampler."""

    @classmethod
    @abstractmethod
    def build(cls, entries: Sequence[Self], feature: Feature) -> Probe:
        """One probe for all the entries of this class, which may share parameters and work.

        Raises `UndulaError` for a feature that it cannot see, or for entries that overlap.
        """
