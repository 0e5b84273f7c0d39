"""What every feature offers to probes, to the simulator and to samplers."""

from abc import abstractmethod
from typing import ClassVar

from undula.arrays import Array, Points
from undula.options import Options
from undula.priors.parameters import Parameter, Prior


class Feature(Options):
    """A family of ratios to the ΛCDM spectrum. Its fields are its options in a configuration."""

    model: str

    default_sampler: ClassVar[str] = "emcee"
    """The method that suits the family's posteriors, unless a configuration names another."""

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


class LateFeature(Feature):
    """A change to how matter clusters, which leaves the primordial spectrum alone."""

    @abstractmethod
    def transfer(self, k_hmpc: Array, points: Points) -> Array:
        """T(k), whose square is the linear power over ΛCDM's. Shape (points, k)."""


class PrimordialFeature(Feature):
    """A change to the spectrum of curvature perturbations."""

    @abstractmethod
    def power_change(self, k_mpc: Array, points: Points) -> Array:
        """ΔP/P. Shape (points, k)."""
