"""What every feature offers to probes, to the simulator and to samplers."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from undula.arrays import Array, Points
from undula.cosmology.background import Cosmology
from undula.options import Options
from undula.priors.distributions import Distribution
from undula.priors.joint import Independent
from undula.priors.parameters import Parameter, Prior

BASELINE_H = Cosmology().h


class Feature(Options):
    """A family of ratios to the ΛCDM spectrum. Its fields are its options in a configuration."""

    model: str

    has_narrow_modes: ClassVar[bool] = False
    """Whether its posteriors need a particle sampler, whatever the probes."""

    @property
    def name(self) -> str:
        """For messages and titles."""
        return self.model

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]:
        """The numbers that pick one member of the family."""

    @abstractmethod
    def prior(self) -> Prior:
        """The default prior on `parameters`."""

    def derived(self, points: Points) -> dict[str, Array]:
        """Quantities that follow from the parameters."""
        return {}

    def derived_labels(self) -> dict[str, str]:
        """LaTeX for the names in `derived`, without dollar signs."""
        return {}

    def derived_bounds(self) -> dict[str, tuple[float, float]]:
        """Where the prior ends, for those of `derived` whose limits may be one-sided."""
        return {}

    def check(self, points: Points) -> None:
        """Raise `UndulaError` at a point that is within each parameter's range, yet meaningless."""

    def checksums(self) -> dict[str, str]:
        """Of whatever decides the feature and is not among its options, such as a file."""
        return {}

    @abstractmethod
    def power_ratio(self, k_hmpc: Array, points: Points, h: float = BASELINE_H) -> Array:
        """The linear matter power over ΛCDM's. Shape (points, k)."""

    def mean_power_ratio(self, k_hmpc: Array, points: Points) -> Array:
        """The same, on a grid that is even in ln k, without any oscillation that it would alias."""
        return self.power_ratio(k_hmpc, points)


class LateFeature(Feature):
    """A change to how matter clusters, which leaves the primordial spectrum alone."""

    @abstractmethod
    def transfer(self, k_hmpc: Array, points: Points) -> Array:
        """T(k), whose square is the linear power over ΛCDM's. Shape (points, k)."""

    def power_ratio(self, k_hmpc: Array, points: Points, h: float = BASELINE_H) -> Array:
        return self.transfer(k_hmpc, points) ** 2


class PrimordialFeature(Feature):
    """A change to the spectrum of curvature perturbations."""

    @abstractmethod
    def power_change(self, k_mpc: Array, points: Points) -> Array:
        """ΔP/P. Shape (points, k)."""

    def power_ratio(self, k_hmpc: Array, points: Points, h: float = BASELINE_H) -> Array:
        return 1 + self.power_change(k_hmpc * h, points)


class Formula(Feature):
    """A feature with a fixed list of parameters, each with its own default prior."""

    defaults: ClassVar[Mapping[Parameter, Distribution]]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(self.defaults)

    def prior(self) -> Prior:
        return Independent({each.name: shape for each, shape in self.defaults.items()})

    def columns(self, points: Points) -> list[Array]:
        """Each parameter in order, with shape (points, 1)."""
        return [points[each.name][:, None] for each in self.defaults]
